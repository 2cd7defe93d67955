/* Reads and checks the hivefs.load.* properties and settings. */
#include "catalog/load/options_internal.h"

#include "codec/base/nearest.h"
#include "codec/serde/charset.h"
#include "codec/value/parse.h"

const char *const date_order_names[] = {"auto", "ymd", "dmy", "mdy"};

static const char *const option_names[] = {
    ENCODING_OPTION,        HEADER_OPTION,     NULL_TEXTS_OPTION,   DECIMAL_MARK_OPTION,
    UNITS_OPTION,           DATE_ORDER_OPTION, DATE_FORMATS_OPTION, UNKNOWN_COLUMNS_OPTION,
    MISSING_COLUMNS_OPTION, SHORT_ROWS_OPTION, MAX_BAD_ROWS_OPTION, FIRST_YEAR_OPTION,
};

/* A misspelt option would otherwise be a promise that nothing keeps. */
static int check_name(struct arena *arena, const char *name, struct error *err) {
    struct nearest_name nearest = {.wanted = slice_of(name)};
    for (size_t i = 0; i < COUNT_OF(option_names); i++) {
        if (strcmp(name, option_names[i]) == 0)
            return 0;
        nearest_name_offer(&nearest, option_names[i]);
    }
    return fail(err, EINVAL, "there is no option %s%s", name, nearest_name_hint(arena, &nearest));
}

static int gather(struct arena *arena, const struct properties *from, struct properties *given, struct error *err) {
    for (size_t i = 0; from && i < from->count; i++) {
        const struct property *property = &from->items[i];
        if (!slice_starts_with(slice_of(property->name), SLICE(OPTION_PREFIX)) || property->value.size == 0)
            continue;
        TRY(check_name(arena, property->name, err));
        properties_set(arena, given, property->name, property->value);
    }
    return 0;
}

/* Gives the position of the option's value among the words, of which the first is the default. */
static int choose(struct arena *arena, const struct properties *given, const char *name, const char *const *words,
                  size_t count, size_t *chosen, struct error *err) {
    const char *value = properties_get(given, name, words[0]);
    struct buffer *list = buffer_in(arena);
    for (*chosen = 0; *chosen < count; ++*chosen) {
        if (strcasecmp(value, words[*chosen]) == 0)
            return 0;
        buffer_printf(list, "%s\"%s\"", *chosen == 0 ? "" : *chosen + 1 < count ? ", " : " or ", words[*chosen]);
    }
    return fail(err, EINVAL, "%s must be %.*s, not \"%s\"", name, SLICE_ARGS(buffer_slice(list)), value);
}

static int read_refusal(struct arena *arena, const struct properties *given, const char *name, const char *usual,
                        bool *refuses, struct error *err) {
    size_t chosen;
    TRY(choose(arena, given, name, (const char *const[]){usual, "error"}, 2, &chosen, err));
    *refuses = chosen;
    return 0;
}

static int read_first_year(const struct properties *given, int32_t *out, struct error *err) {
    const char *text = properties_get(given, FIRST_YEAR_OPTION, "auto");
    int64_t year = 0;
    if (strcasecmp(text, "auto") != 0 && (!parse_integer(slice_of(text), &year) || year < 1000 || year > 9900))
        return fail(err, EINVAL, FIRST_YEAR_OPTION " must be \"auto\" or a year such as 1930, not \"%s\"", text);
    *out = (int32_t)year;
    return 0;
}

static int compile_date_formats(struct arena *arena, struct slice list, struct load_options *options,
                                struct error *err) {
    TRY(timestamp_formats_compile(arena, list, options->first_year ?: FIRST_SHORT_YEAR, &options->date_formats, err));
    return options->first_year
               ? 0
               : timestamp_formats_compile(arena, list, FIRST_DOUBTFUL_YEAR, &options->earlier_formats, err);
}

static struct text_list split_at_commas(struct arena *arena, const struct slice *text) {
    struct text_list list = {0};
    for (struct slice rest = text ? *text : (struct slice){0}, item; slice_next_piece(&rest, ',', &item);)
        LIST_PUSH(arena, &list, slice_trim(item));
    return list;
}

static int read_notation(struct arena *arena, const struct properties *given, struct load_options *options,
                         struct error *err) {
    static const char *const marks[] = {"auto", ".", ","}, *const headers[] = {"auto", "true", "false"};
    size_t chosen;
    TRY(choose(arena, given, HEADER_OPTION, headers, COUNT_OF(headers), &chosen, err));
    options->header = (enum header_option)chosen;
    TRY(choose(arena, given, DECIMAL_MARK_OPTION, marks, COUNT_OF(marks), &chosen, err));
    options->decimal_mark = chosen ? marks[chosen][0] : 0;
    TRY(choose(arena, given, DATE_ORDER_OPTION, date_order_names, DATE_ORDER_COUNT, &chosen, err));
    options->date_order = (enum date_order)chosen;
    TRY(read_first_year(given, &options->first_year, err));
    options->null_texts = split_at_commas(arena, properties_find(given, NULL_TEXTS_OPTION));
    options->units = split_at_commas(arena, properties_find(given, UNITS_OPTION));

    const char *encoding = properties_get(given, ENCODING_OPTION, NULL);
    options->names_encoding = encoding;
    if (encoding && !charset_find(arena, encoding, &options->encoding))
        return fail(err, EINVAL, ENCODING_OPTION " \"%s\" is not a known character set", encoding);
    const struct slice *formats = properties_find(given, DATE_FORMATS_OPTION);
    if (formats && compile_date_formats(arena, *formats, options, err))
        return fail_within(err, DATE_FORMATS_OPTION);
    return 0;
}

int load_options_read(struct arena *arena, const struct properties *settings, const struct properties *of_table,
                      struct load_options *options, struct error *err) {
    struct properties given = {0};
    *options = (struct load_options){0};
    TRY(gather(arena, of_table, &given, err));
    TRY(gather(arena, settings, &given, err));
    TRY(read_notation(arena, &given, options, err));
    TRY(read_refusal(arena, &given, UNKNOWN_COLUMNS_OPTION, "drop", &options->refuses_unknown_columns, err));
    TRY(read_refusal(arena, &given, MISSING_COLUMNS_OPTION, "null", &options->refuses_missing_columns, err));
    TRY(read_refusal(arena, &given, SHORT_ROWS_OPTION, "null", &options->refuses_short_rows, err));
    return properties_get_count(&given, MAX_BAD_ROWS_OPTION, &options->max_bad_rows, err);
}
