/* Sqoop's flags, as import and export take them. */
#pragma once

#include "codec/base/error.h"
#include "codec/base/list.h"

enum transfer_direction { TRANSFER_IMPORT = 1, TRANSFER_EXPORT = 2 };

/* Each is NULL if it was not given. A flag that takes no value is "". */
struct transfer_options {
    const char *warehouse;
    const char *connect, *username, *password, *password_prompt, *password_file;
    const char *table, *columns, *where, *query, *split_by, *mappers;
    const char *hive_import, *hive_table, *hive_database, *hive_overwrite, *create_hive_table;
    const char *partition_key, *partition_value, *map_column_hive;
    const char *as_sequencefile, *compress;
    const char *null_string, *null_non_string, *field_delimiter, *line_delimiter, *escape;
    const char *drop_delimiters, *delimiter_replacement;
    const char *incremental, *check_column, *last_value, *merge_key;
    const char *update_key, *update_mode;
};

/* Leaves in `password` the one that any of the three flags gives, and blanks what was secret in argv. Undoes the
 * escapes in the null and delimiter flags. */
MUST_CHECK int transfer_options_parse(struct arena *arena, enum transfer_direction direction, int argc, char **argv,
                                      struct transfer_options *options, struct error *err);
/* The items of a comma-separated list, trimmed. A comma inside parentheses separates nothing. Accepts NULL. */
struct string_list option_items(struct arena *arena, const char *list);
