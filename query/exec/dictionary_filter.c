/* Decides when a dictionary is worth testing, and keeps the verdicts on its entries. */
#include "query/exec/dictionary_filter.h"

/* A dictionary is tested once the rows that use it number this share of its entries, which bounds the wasted work. */
enum { ENTRIES_PER_ROW = 4 };

struct dictionary_filter dictionary_filter_new(struct arena *arena, const struct type *type) {
    return (struct dictionary_filter){.values = vector_new(arena, type), .verdicts = buffer_in(arena)};
}

/* An entry that makes the test fail may be in no row that gets this far, so the failure is left for the rows to find.
 */
static bool test_entries(struct dictionary_filter *test, const struct dictionary_codes *column, value_test *passes,
                         void *context) {
    size_t total = column->entry_count + 1, width = layout_width(test->values.type->layout);
    uint8_t *verdicts = memset(buffer_reserve(test->verdicts, total), 0, total);
    for (size_t first = 0; first < total; first += BATCH_ROWS) {
        size_t count = MIN(total - first, BATCH_ROWS), entries = MIN(count, column->entry_count - first), kept_count;
        test->values.has_nulls = test->values.constant = false;
        if (entries)
            memcpy(test->values.data, (const char *)column->entries + first * width, entries * width);
        if (entries < count)
            vector_set_null(&test->values, entries);
        row_index kept[BATCH_ROWS];
        if (passes(context, &test->values, count, kept, &kept_count, &(struct error){0}))
            return false;
        for (size_t i = 0; i < kept_count; i++)
            verdicts[first + kept[i]] = 1;
    }
    return true;
}

bool dictionary_filter_apply(struct dictionary_filter *test, const struct dictionary_codes *column, size_t rows,
                             value_test *passes, void *context, row_index *kept, size_t *kept_count) {
    if (column->serial != test->serial) {
        test->serial = column->serial;
        test->rows_met = 0;
        test->state = VERDICTS_NOT_YET;
    }
    test->rows_met += rows;
    if (test->state == VERDICTS_NOT_YET && test->rows_met * ENTRIES_PER_ROW >= column->entry_count)
        test->state = test_entries(test, column, passes, context) ? VERDICTS_READY : VERDICTS_IMPOSSIBLE;
    if (test->state != VERDICTS_READY)
        return false;
    const uint8_t *verdicts = (const uint8_t *)test->verdicts->data;
    const uint32_t *codes = column->codes;
    uint8_t flags[BATCH_ROWS];
#pragma GCC unroll 8
    for (size_t row = 0; row < rows; row++)
        flags[row] = verdicts[codes[row]];
    *kept_count = select_flagged(flags, rows, kept);
    return true;
}
