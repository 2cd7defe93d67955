/* Times each kind of page as it is mapped, and takes the cheaper. A huge page usually costs a tenth of its small ones.
 * But it costs several times more than they do when the kernel must first compact memory, or when a virtual machine has
 * given its large free ranges back to the host. */
#include "codec/base/pages.h"

#include "codec/base/clock.h"
#include "codec/base/memory.h"
#include "codec/base/poison.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    SMALL_PAGE = 4 * KIB,
    USUAL_SMALL_COST = 800 * 1000,
    FORGETTING = 16, /* the kind that is passed over seems this fraction cheaper each time, so that it is tried again */
};

/* The nanoseconds that HUGE_PAGE bytes last took. */
static _Atomic int64_t huge_cost, small_cost = USUAL_SMALL_COST;

static int64_t thread_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return time_of(now);
}

static char *map_aligned(size_t size) {
    char *mapped = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        memory_exhausted(size);
    size_t gap = -(uintptr_t)mapped % HUGE_PAGE;
    if (gap)
        munmap(mapped, gap);
    munmap(mapped + gap + size, HUGE_PAGE - gap);
    return mapped + gap;
}

static void advise(struct page_range *range, bool is_huge) {
    range->is_huge = is_huge;
    madvise(range->next, (size_t)(range->end - range->next), is_huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

struct page_range pages_reserve(size_t size) {
    size = roundup(size, HUGE_PAGE);
    char *pages = map_aligned(size);
    struct page_range range = {.next = pages, .end = pages + size};
    advise(&range, huge_cost <= small_cost);
    return range;
}

struct page_range pages_take(struct page_range *range) {
    if (range->is_huge != (huge_cost <= small_cost))
        advise(range, !range->is_huge);
    range->next += HUGE_PAGE;
    return (struct page_range){.next = range->next - HUGE_PAGE, .end = range->next, .is_huge = range->is_huge};
}

void pages_touch(struct page_range taken) {
    int64_t began = thread_time();
    if (madvise(taken.next, HUGE_PAGE, MADV_POPULATE_WRITE) != 0) /* before Linux 5.14 */
        for (size_t at = 0; at < HUGE_PAGE; at += SMALL_PAGE)
            taken.next[at] = 0;
    *(taken.is_huge ? &huge_cost : &small_cost) = thread_time() - began;
    if (!taken.is_huge)
        huge_cost -= huge_cost / FORGETTING;
    else if (small_cost > USUAL_SMALL_COST)
        small_cost -= small_cost / FORGETTING;
}

void *pages_map(size_t size) {
    struct page_range range = pages_reserve(size);
    char *pages = range.next;
    while (range.next < range.end)
        pages_touch(pages_take(&range));
    return pages;
}

void pages_unmap(void *pages, size_t size) {
    UNPOISON(pages, size);
    munmap(pages, roundup(size, HUGE_PAGE));
}

void pages_choose_kind(void *bytes, size_t size) {
    struct page_range range = {.next = (char *)bytes + -(uintptr_t)bytes % HUGE_PAGE};
    range.end = range.next + (size / HUGE_PAGE - 1) * HUGE_PAGE;
    if (!huge_cost) {
        advise(&range, true);
        pages_touch(pages_take(&range));
    }
    advise(&range, huge_cost <= small_cost);
}

void pages_fill(void *bytes, size_t size) {
    size_t gap = -(uintptr_t)bytes % SMALL_PAGE;
    if (size >= gap + SMALL_PAGE)
        madvise((char *)bytes + gap, (size - gap) / SMALL_PAGE * SMALL_PAGE, MADV_POPULATE_WRITE);
}
