/* A row of totals has a label such as "Total", and either gaps where a sum makes no sense, or a sum. */
#include "catalog/load/convert/totals.h"

#include "catalog/load/convert/number_text.h"
#include "codec/value/parse.h"

#include <math.h>

static bool has_label(struct slice first_field) {
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum"};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (slice_is_word(first_field, labels[i]))
            return true;
    return false;
}

/* 0 if the field holds none. */
static double number_in(const struct text_dialect *dialect, const struct csv_record *record, size_t field) {
    size_t place = field < MIN(record->count, dialect->places.count) ? dialect->places.items[field] : FIELD_DROPPED;
    struct plain_spelling plain;
    double number;
    return place != FIELD_DROPPED &&
                   number_respell(slice_trim(record->items[field].text), dialect->notations[place].decimal_mark ?: '.',
                                  (struct text_list){0}, &plain) &&
                   parse_double(plain_spelling_text(&plain), &number)
               ? number
               : 0;
}

/* The rows may be only the last of those that were added up, so a larger number passes too, unless `exactly`. */
static bool holds_a_sum(struct arena *arena, const struct text_dialect *dialect, struct slice rows,
                        const struct csv_record *last, bool exactly) {
    const double rounding = 0.001;
    double *sums = ARENA_ARRAY(arena, double, last->count);
    size_t count = 0;
    for (struct csv_record record = {0}; rows.size; count++) {
        csv_next(arena, arena, dialect->csv, &rows, &record);
        for (size_t field = 1; field < last->count; field++)
            sums[field] += number_in(dialect, &record, field);
    }
    for (size_t field = 1; count > 1 && field < last->count; field++) {
        double share = sums[field] ? number_in(dialect, last, field) / sums[field] : 0;
        if (share > 1 - rounding && (!exactly || share < 1 + rounding))
            return true;
    }
    return false;
}

/* pandas calls its totals "All", as much data calls a category. */
static bool is_totals_row(struct arena *arena, const struct text_dialect *dialect, struct slice rows,
                          struct slice line) {
    const char *separator = memchr(line.data, dialect->csv.separator, line.size);
    struct slice label = slice_trim(separator ? slice_between(line.data, separator) : line);
    bool is_all = slice_equal(label, SLICE("All"));
    if (!is_all && !has_label(label))
        return false;
    struct csv_record last = {0};
    csv_next(arena, arena, dialect->csv, &line, &last);
    return (!is_all && csv_filled_fields(&last) < dialect->places.count) ||
           holds_a_sum(arena, dialect, rows, &last, is_all);
}

uint64_t totals_find(const struct text_dialect *dialect, struct slice text, uint64_t lines) {
    for (; text.size; lines--) {
        const char *previous = memrchr(text.data, '\n', text.size - 1);
        struct slice last = slice_between(previous ? previous + 1 : text.data, text.data + text.size);
        text.size -= last.size;
        if (line_is_blank(slice_trim(last), dialect->csv.separator))
            continue;
        struct arena arena = {0};
        bool is_totals = is_totals_row(&arena, dialect, text, last);
        arena_free(&arena);
        return is_totals ? lines : 0;
    }
    return 0;
}
