/* A row of totals has a label such as "Total", and either gaps where a sum makes no sense, or a sum. */
#include "catalog/load/convert/totals.h"

#include "catalog/load/convert/number_text.h"
#include "codec/serde/printer.h"
#include "codec/value/parse.h"

#include <math.h>

/* A piece may hold only the last of the rows that were added up. */
enum totals_verdict { TOTALS_NONE, TOTALS_IF_ROWS_PRECEDE, TOTALS_FOUND };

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

static enum totals_verdict judge_sums(struct arena *arena, const struct text_dialect *dialect, struct slice rows,
                                      const struct csv_record *last) {
    const double rounding = 0.001;
    double *sums = ARENA_ARRAY(arena, double, last->count);
    bool *has_negative = ARENA_ARRAY(arena, bool, last->count), any_exceeds = false;
    size_t count = 0;
    for (struct csv_record record = {0}; rows.size; count++) {
        csv_next(arena, arena, dialect->csv, &rows, &record);
        for (size_t field = 1; field < last->count; field++) {
            double number = number_in(dialect, &record, field);
            sums[field] += number;
            has_negative[field] |= number < 0;
        }
    }
    for (size_t field = 1; field < last->count; field++) {
        double total = number_in(dialect, last, field);
        if (count > 1 && total && fabs(total - sums[field]) <= rounding * fabs(total))
            return TOTALS_FOUND;
        any_exceeds |= !has_negative[field] && total > sums[field];
    }
    return any_exceeds ? TOTALS_IF_ROWS_PRECEDE : TOTALS_NONE;
}

/* pandas calls its totals "All", as much data calls a category, so that word needs the very sum. */
static enum totals_verdict judge_row(struct arena *arena, const struct text_dialect *dialect, struct slice rows,
                                     struct slice line) {
    const char *separator = memchr(line.data, dialect->csv.separator, line.size);
    struct slice label = slice_trim(separator ? slice_between(line.data, separator) : line);
    if (!text_labels_totals(label))
        return TOTALS_NONE;
    struct csv_record last = {0};
    csv_next(arena, arena, dialect->csv, &line, &last);
    bool is_all = slice_is_word(label, "all");
    if (!is_all && csv_filled_fields(&last) < dialect->places.count)
        return TOTALS_FOUND;
    enum totals_verdict verdict = judge_sums(arena, dialect, rows, &last);
    return is_all && verdict != TOTALS_FOUND ? TOTALS_NONE : verdict;
}

void totals_find(const struct text_dialect *dialect, struct slice text, struct load_statistics *stats) {
    for (uint64_t line = stats->lines; text.size; line--) {
        const char *previous = memrchr(text.data, '\n', text.size - 1);
        struct slice last = slice_between(previous ? previous + 1 : text.data, text.data + text.size);
        text.size -= last.size;
        if (line_is_blank(slice_trim(last), dialect->csv.separator))
            continue;
        struct arena arena = {0};
        enum totals_verdict verdict = judge_row(&arena, dialect, text, last);
        arena_free(&arena);
        stats->totals_line = verdict == TOTALS_NONE ? 0 : line;
        stats->totals_need_earlier_rows = verdict == TOTALS_IF_ROWS_PRECEDE;
        return;
    }
}
