/* Private to catalog/load: finds the columns of a table that is to be made for a CSV or JSON file, by reading all of
 * it. */
#pragma once

#include "catalog/load/detect/survey.h"
#include "catalog/load/input/text_source.h"

#define AWAITS_TYPES_PROPERTY "hivefs.awaits.types"

struct new_columns {
    struct column_list columns;
    struct notation *notations; /* for each */
    bool is_json;
    struct header header; /* unless it is JSON */
    bool has_evident_header, has_rows, joins_files;
    struct string_list remarks;
};

/* Reads the first lines, and finds the header or that they are JSON. */
MUST_CHECK int new_columns_start(struct arena *arena, const struct load_request *request,
                                 const struct load_options *options, const struct text_source *source,
                                 struct new_columns *found, struct error *err);
/* Reads every row, and gives each column a type. */
MUST_CHECK int new_columns_survey(struct arena *arena, const struct load_request *request,
                                  const struct properties *properties, const struct text_source *source,
                                  struct new_columns *found, struct error *err);
/* Completes the profiles of a survey that finds types, and gives the notation of each of its `count` fields. */
struct notation *new_columns_settle(struct arena *arena, struct survey *survey, const struct load_options *options,
                                    size_t count, char separator);
