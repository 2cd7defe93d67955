/* Turns --connect, which is an ODBC connection string or a JDBC URL, and the credentials into what ODBC takes. */
#pragma once

#include "tools/transfer/dialect.h"
#include "tools/transfer/options.h"

struct address {
    const struct dialect *dialect; /* NULL for an ODBC string, which names its own driver */
    const char *attributes;        /* "Server=db;UID=me;" */
    struct string_list secrets;    /* to keep out of messages */
    bool zero_dates_are_null;      /* MySQL's zeroDateTimeBehavior=convertToNull */
};

MUST_CHECK int address_parse(struct arena *arena, const struct transfer_options *options, struct address *address,
                             struct error *err);
