/* Checks the catalog against itself and against the files. Commits wait while names and sizes are compared, but not
 * while contents are decoded. A repair never deletes a file: what is in the way goes to ".hivefs/found". */
#pragma once

#include "catalog/txn/warehouse.h"

enum finding { FINDING_NOTE, FINDING_REPAIRED, FINDING_DAMAGE, FINDING_COUNT };

struct check {
    bool repair;
    bool decode; /* also read every compressed file and SequenceFile through */
    void (*report)(enum finding finding, const char *text);

    /* Counted by the check. */
    uint64_t findings[FINDING_COUNT];
    uint64_t tables, files;
};

/* Fails only if the check could not be made. */
MUST_CHECK int warehouse_check(struct warehouse *warehouse, struct check *check, struct error *err);
