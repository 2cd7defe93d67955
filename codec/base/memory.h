/* Allocation for sizes that the program chose. If one fails the process ends with a message, which the commit
 * protocol makes harmless. A size that came from input is checked against a limit, then taken with
 * buffer_try_reserve, which reports failure instead. */
#pragma once

#include "codec/base/common.h"

#include <stdlib.h>

_Noreturn void memory_exhausted(size_t wanted);
void *memory_zeroed(size_t size) __attribute__((malloc, returns_nonnull));
void *memory_resize(void *block, size_t size) __attribute__((returns_nonnull));
/* Lets each thread keep up to so many freed bytes, rather than give them back and have the kernel clear them again. */
void memory_keep_freed(size_t bytes);
/* Where the budget is ample, memory is spent freely to spare page faults, which are a fifth of a short query's time. */
void memory_set_budget(size_t bytes_for_each_core);
/* Until the budget is next set, keeps to small pages: a few huge ones would cost more than they save. */
void memory_expect_little_work(void);
/* For a thread that is about to work: if the budget is ample, its next megabytes from malloc come on huge pages,
 * unless those have proved slow to get. */
void memory_prefer_huge_pages(void);
