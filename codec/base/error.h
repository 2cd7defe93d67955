/* A function that can fail returns 0 or a positive errno, and describes the failure once, where the cause is known. */
#pragma once

#include "codec/base/common.h"

struct error {
    int code;           /* errno value */
    int64_t offset;     /* byte in the statement's text, for the caret; -1 if none applies */
    char message[1024]; /* inline, so reporting ENOMEM allocates nothing */
};

/* Each fills err and returns the code. */
int fail(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3, 4);
int fail_at(struct error *err, int code, int64_t offset, const char *format, ...) PRINTF_LIKE(4, 5);
/* Takes the code from errno, and ends the message with its description. */
int fail_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts "context: " before the message that err already holds. */
int fail_within(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        int try_code_ = (call);                                                                                        \
        if (UNLIKELY(try_code_))                                                                                       \
            return try_code_;                                                                                          \
    } while (0)
