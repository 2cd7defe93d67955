/* The bounds that writers record, against plain comparisons. */
#include "codec/format/encoding/bounds.h"

#include <criterion/criterion.h>

Test(bounds, texts_that_share_their_starts) {
    enum { COUNT = 300, LONGEST = 48 };
    static char bytes[COUNT][LONGEST];
    unsigned seed = 1;
    for (size_t round = 0; round < 3000; round++) {
        struct slice texts[COUNT], min = {0}, max = {0};
        size_t shared = round % 40, least_size = round % 3 ? shared : 0;
        for (size_t i = 0; i < COUNT; i++) {
            for (size_t at = 0; at < LONGEST; at++)
                bytes[i][at] = "a\0\x7f\x80\xff"[at < shared ? 0 : rand_r(&seed) % 5];
            texts[i] = (struct slice){bytes[i], least_size + (size_t)rand_r(&seed) % (LONGEST - least_size)};
            min = !i || slice_compare(texts[i], min) < 0 ? texts[i] : min;
            max = !i || slice_compare(texts[i], max) > 0 ? texts[i] : max;
        }
        struct value_bounds bounds = {0};
        value_bounds_add(&bounds, LAYOUT_TEXT, texts, COUNT);
        cr_assert(slice_equal(bounds.min.text, min) && slice_equal(bounds.max.text, max), "round %zu", round);
    }
}
