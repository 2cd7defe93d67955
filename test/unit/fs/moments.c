/* The order of moments decides which job's result a shell reads. */
#include "fs/tree/caller.h"

#include <criterion/criterion.h>

static void assert_earlier(struct process_moment earlier, struct process_moment later) {
    cr_assert_lt(process_moment_compare(earlier, later), 0);
    cr_assert_gt(process_moment_compare(later, earlier), 0);
}

Test(moments, keep_their_order_when_process_ids_wrap_around) {
    struct process_moment last_id = {.ticks = 7, .order = 65534};
    assert_earlier((struct process_moment){.ticks = 7, .order = 65533}, last_id);
    assert_earlier(last_id, (struct process_moment){.ticks = 7, .order = 600});
    assert_earlier(last_id, (struct process_moment){.ticks = 8, .order = 65533});
    cr_assert_eq(process_moment_compare(last_id, last_id), 0);
}
