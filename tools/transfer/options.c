#include "tools/transfer/options.h"

#include "codec/base/io.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { IMPORT = TRANSFER_IMPORT, EXPORT = TRANSFER_EXPORT, BOTH = IMPORT | EXPORT, SWITCH = 4, SECRET = 8 };

#define MEMBER(name) offsetof(struct transfer_options, name)

static const struct flag {
    const char *name, *other_name;
    size_t member;
    unsigned traits;
} flags[] = {
    {"--warehouse", "-w", MEMBER(warehouse), BOTH},
    {"--connect", NULL, MEMBER(connect), BOTH | SECRET},
    {"--username", NULL, MEMBER(username), BOTH},
    {"--password", NULL, MEMBER(password), BOTH | SECRET},
    {"-P", NULL, MEMBER(password_prompt), BOTH | SWITCH},
    {"--password-file", NULL, MEMBER(password_file), BOTH},
    {"--table", NULL, MEMBER(table), BOTH},
    {"--columns", NULL, MEMBER(columns), BOTH},
    {"--where", NULL, MEMBER(where), BOTH},
    {"--query", "-e", MEMBER(query), IMPORT},
    {"--split-by", NULL, MEMBER(split_by), IMPORT},
    {"--num-mappers", "-m", MEMBER(mappers), BOTH},
    {"--m", NULL, MEMBER(mappers), BOTH},
    {"--hive-import", NULL, MEMBER(hive_import), IMPORT | SWITCH},
    {"--hive-table", NULL, MEMBER(hive_table), BOTH},
    {"--hive-database", NULL, MEMBER(hive_database), BOTH},
    {"--hive-overwrite", NULL, MEMBER(hive_overwrite), IMPORT | SWITCH},
    {"--create-hive-table", NULL, MEMBER(create_hive_table), IMPORT | SWITCH},
    {"--hive-partition-key", NULL, MEMBER(partition_key), BOTH},
    {"--hive-partition-value", NULL, MEMBER(partition_value), BOTH},
    {"--map-column-hive", NULL, MEMBER(map_column_hive), IMPORT},
    {"--as-sequencefile", NULL, MEMBER(as_sequencefile), IMPORT | SWITCH},
    {"--compress", "-z", MEMBER(compress), IMPORT | SWITCH},
    {"--null-string", "--input-null-string", MEMBER(null_string), BOTH},
    {"--null-non-string", "--input-null-non-string", MEMBER(null_non_string), BOTH},
    {"--fields-terminated-by", "--input-fields-terminated-by", MEMBER(field_delimiter), BOTH},
    {"--lines-terminated-by", "--input-lines-terminated-by", MEMBER(line_delimiter), BOTH},
    {"--escaped-by", "--input-escaped-by", MEMBER(escape), BOTH},
    {"--hive-drop-import-delims", NULL, MEMBER(drop_delimiters), IMPORT | SWITCH},
    {"--hive-delims-replacement", NULL, MEMBER(delimiter_replacement), IMPORT},
    {"--incremental", NULL, MEMBER(incremental), IMPORT},
    {"--check-column", NULL, MEMBER(check_column), IMPORT},
    {"--last-value", NULL, MEMBER(last_value), IMPORT},
    {"--merge-key", NULL, MEMBER(merge_key), IMPORT},
    {"--update-key", NULL, MEMBER(update_key), EXPORT},
    {"--update-mode", NULL, MEMBER(update_mode), EXPORT},
};

static const struct flag *find_flag(struct slice name, enum transfer_direction direction) {
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
        if ((flag->traits & direction) && (slice_equal(name, slice_of(flag->name)) ||
                                           (flag->other_name && slice_equal(name, slice_of(flag->other_name)))))
            return flag;
    return NULL;
}

/* No message quotes a value, as a misplaced one may be a password. */
static int take_flag(struct arena *arena, enum transfer_direction direction, char **argv, int *next,
                     struct transfer_options *options, struct error *err) {
    char *argument = argv[(*next)++];
    if (argument[0] != '-')
        return fail(err, EINVAL, "argument %d follows no option; see \"hivefs %s --help\"", *next - 1, argv[0]);
    struct slice name = {argument, argument[1] == '-' ? strcspn(argument, "=") : strnlen(argument, 2)};
    char *value = argument[name.size] ? argument + name.size + (argument[name.size] == '=') : NULL;
    const struct flag *flag = find_flag(name, direction);
    if (!flag)
        return fail(err, EINVAL, "option %.*s is not supported; see \"hivefs %s --help\"", SLICE_ARGS(name), argv[0]);
    if (flag->traits & SWITCH ? value != NULL : !value && !(value = argv[(*next)++]))
        return fail(err, EINVAL, "option %.*s %s value", SLICE_ARGS(name), value ? "takes no" : "needs a");
    *(const char **)((char *)options + flag->member) = value ? arena_string(arena, slice_of(value)) : "";
    if (value && flag->traits & SECRET) /* so that ps does not show it */
        memset(value, 'x', strlen(value));
    return 0;
}

static int read_password(struct arena *arena, struct transfer_options *options, struct error *err) {
    if (!!options->password + !!options->password_prompt + !!options->password_file > 1)
        return fail(err, EINVAL, "give only one of --password, -P and --password-file");
    if (options->password_prompt) {
        const char *typed = getpass("Enter password: ");
        if (!typed)
            return fail_errno(err, "could not read the password");
        options->password = arena_string(arena, slice_of(typed));
    } else if (options->password_file) {
        const char *path = options->password_file;
        struct buffer *text = buffer_in(arena);
        int fd;
        TRY(io_open(arena, strncmp(path, "file:/", 6) == 0 ? path + 5 : path, O_RDONLY, &fd, err));
        TRY(io_read_all(fd, text, 64 * KIB, path, err));
        text->size -= slice_ends_with(buffer_slice(text), SLICE("\n"));
        text->size -= slice_ends_with(buffer_slice(text), SLICE("\r"));
        options->password = arena_string(arena, buffer_slice(text));
    }
    return 0;
}

/* Sqoop's spellings: the character itself, \t and the like, \0 and octal digits, or \0x and hexadecimal ones. */
static int unescape_delimiter(struct arena *arena, const char *flag, const char **value, struct error *err) {
    static const char letters[] = "btnr\"'\\", meanings[] = "\b\t\n\r\"'\\";
    const char *text = *value;
    if (!text || strlen(text) == 1)
        return 0;
    char *end = NULL;
    unsigned long byte = 0;
    if (text[0] == '\\' && text[1] == '0')
        byte = strtoul(text + 1, &end, 0);
    else if (text[0] == '\\' && text[2] == '\0' && strchr(letters, text[1]))
        byte = (unsigned char)meanings[strchr(letters, text[1]) - letters];
    if (byte == 0 || byte > INT8_MAX || (end && *end))
        return fail(err, EINVAL, "%s takes one ASCII character, such as , or \\t or \\001", flag);
    *value = arena_printf(arena, "%c", (int)byte);
    return 0;
}

/* Sqoop pastes the text into Java source, so scripts spell Hive's \N as \\N. */
static const char *unescape_null(struct arena *arena, const char *text) {
    if (!text)
        return NULL;
    char *plain = arena_string(arena, slice_of(text)), *to = plain;
    for (; *text; text += text[0] == '\\' && text[1] == '\\' ? 2 : 1)
        *to++ = *text;
    *to = '\0';
    return plain;
}

static int check_text_format(struct arena *arena, struct transfer_options *options, struct error *err) {
    TRY(unescape_delimiter(arena, "--fields-terminated-by", &options->field_delimiter, err));
    TRY(unescape_delimiter(arena, "--lines-terminated-by", &options->line_delimiter, err));
    TRY(unescape_delimiter(arena, "--escaped-by", &options->escape, err));
    if (options->line_delimiter && strcmp(options->line_delimiter, "\n") != 0)
        return fail(err, EINVAL, "--lines-terminated-by can only be \\n, as in Hive");
    const char *string = unescape_null(arena, options->null_string);
    const char *other = unescape_null(arena, options->null_non_string);
    if (string && other && strcmp(string, other) != 0)
        return fail(err, EINVAL, "--null-string and --null-non-string differ, but a Hive table has one text for NULL");
    options->null_string = options->null_non_string = string ? string : other;
    return 0;
}

int transfer_options_parse(struct arena *arena, enum transfer_direction direction, int argc, char **argv,
                           struct transfer_options *options, struct error *err) {
    *options = (struct transfer_options){0};
    for (int next = 1; next < argc;)
        TRY(take_flag(arena, direction, argv, &next, options, err));
    if (!options->connect)
        return fail(err, EINVAL, "--connect is required; see \"hivefs %s --help\"", argv[0]);
    if (options->partition_value && !options->partition_key)
        return fail(err, EINVAL, "--hive-partition-value needs --hive-partition-key");
    TRY(check_text_format(arena, options, err));
    return read_password(arena, options, err);
}

struct string_list option_items(struct arena *arena, const char *list) {
    struct string_list items = {0};
    for (const char *end = list; list; list = *end ? ++end : NULL) {
        for (int depth = 0; *end && (*end != ',' || depth > 0); end++)
            depth += (*end == '(') - (*end == ')');
        LIST_PUSH(arena, &items, arena_string(arena, slice_trim(slice_between(list, end))));
    }
    return items;
}
