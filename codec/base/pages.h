/* Large pieces of zeroed memory straight from the kernel, on huge pages whenever those are the quicker to get. */
#pragma once

#include "codec/base/common.h"

enum { HUGE_PAGE = 2 * MIB };

/* Addresses that are mapped, and get their memory a huge page's worth at a time. Mapping waits for every thread that is
 * touching pages, so it is best done seldom. */
struct page_range {
    char *next, *end;
    bool is_huge;
};

/* Sizes are rounded up to huge pages. None of these fails (see memory.h). */
struct page_range pages_reserve(size_t size);
/* Takes HUGE_PAGE bytes off the front of the range, for pages_touch. */
struct page_range pages_take(struct page_range *range);
void pages_touch(struct page_range taken);
/* All three at once. */
void *pages_map(size_t size) __attribute__((returns_nonnull));
void pages_unmap(void *pages, size_t size);

/* Has the kernel use the quicker kind of page within any allocation, whose contents are lost. */
void pages_choose_kind(void *bytes, size_t size);
/* Gives memory at once to the whole pages of any allocation that is about to be used. A fault for each costs twice as
 * much. */
void pages_fill(void *bytes, size_t size);
