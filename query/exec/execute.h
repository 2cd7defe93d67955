/* Runs plans. README.md in this folder explains how. */
#pragma once

#include "catalog/table/sink.h"
#include "query/plan/plan.h"

struct execute_options {
    /* The engine reads hivefs.threads, hivefs.batch.rows and hivefs.memory.budget from these. */
    const struct properties *settings;
    const char *spill_directory;  /* on a disk; files there have no names */
    const char *script_directory; /* where a TRANSFORM script runs, or NULL */
    bool script_directory_on_path;
    struct monitor *monitor;
};

/* Checks the settings that the engine reads, so that SET can refuse a bad value. */
MUST_CHECK int execute_check_settings(const struct properties *settings, struct error *err);
/* The bytes that a statement may hold: what the settings say, else a share of the machine's memory. */
size_t execute_memory_budget(const struct properties *settings);

struct execute_job {
    const struct plan *plan;
    struct row_sink *sink; /* gets the plan's outputs, and is flushed */
    uint64_t rows;         /* set to their number */
};

/* Runs the jobs in turn. They see the same rows of any SHARED input that they have in common. */
MUST_CHECK int execute_jobs(struct execute_job *jobs, size_t count, const struct execute_options *options,
                            struct error *err);
