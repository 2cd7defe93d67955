#include "tools/import/target.h"

#include "catalog/meta/names.h"
#include "catalog/table/storage.h"
#include "codec/value/cast.h"

struct storage lossless_storage(struct arena *arena) {
    struct storage storage = {FORMAT_TEXT, SERDE_DELIMITED};
    properties_set(arena, &storage.serde_properties, "escape.delim", SLICE("\\"));
    properties_set(arena, &storage.serde_properties, "serialization.escape.crlf", SLICE("true"));
    return storage;
}

static struct storage choose_storage(struct arena *arena, const struct transfer_options *options) {
    struct storage storage = lossless_storage(arena);
    const char *chosen[][2] = {{"field.delim", options->field_delimiter},
                               {"escape.delim", options->escape},
                               {"serialization.null.format", options->null_string}};
    for (size_t i = 0; i < COUNT_OF(chosen); i++) {
        struct slice value = slice_of(chosen[i][1] ? chosen[i][1] : "");
        if (i < 2 && value.size && value.data[0] >= '0' &&
            value.data[0] <= '9') /* Hive reads digits as a byte's code */
            value = slice_of(arena_printf(arena, "%d", value.data[0]));
        if (chosen[i][1])
            properties_set(arena, &storage.serde_properties, chosen[i][0], value);
    }
    storage.format = options->as_sequencefile ? FORMAT_SEQUENCE : FORMAT_TEXT;
    return storage;
}

/* Sets the types that --map-column-hive gives. Sqoop has users write DECIMAL(10%2C2). */
static int map_types(struct transfer *transfer, const struct source *source, const struct type **types,
                     struct error *err) {
    struct string_list mappings = option_items(transfer->arena, transfer->options.map_column_hive);
    LIST_EACH (mapping, &mappings) {
        char *name = arena_string(transfer->arena, slice_of(*mapping)), *type = strchr(name, '=');
        if (!type)
            return fail(err, EINVAL, "--map-column-hive takes COLUMN=TYPE, not \"%s\"", name);
        *type++ = '\0';
        for (char *comma; (comma = strcasestr(type, "%2C"));)
            memcpy(comma, ",  ", 3);
        size_t index;
        TRY(remote_find_column(&source->imported, name, "--map-column-hive", &index, err));
        if (type_parse(transfer->arena, slice_of(type), &types[index], err))
            return fail_within(err, "--map-column-hive");
    }
    return 0;
}

/* A partition key without a value is an imported column. */
static int define_table(struct transfer *transfer, const struct source *source, struct string_list names,
                        const struct type **types, struct table *table, struct error *err) {
    struct arena *arena = transfer->arena;
    *table = (struct table){transfer->table.database, transfer->table.name,
                            .storage = choose_storage(arena, &transfer->options)};
    for (size_t i = 0; i < names.count; i++) {
        if (name_place(names, names.items[i]) != i)
            return fail(err, EINVAL, "two columns go by the name \"%s\"; rename one with --query", names.items[i]);
        types[i] = types[i] ? types[i] : source->imported.items[i].type;
        if (name_place(transfer->partition_keys, names.items[i]) == transfer->partition_keys.count)
            LIST_PUSH(arena, &table->columns, (struct column){names.items[i], types[i]});
    }
    for (size_t i = 0; i < transfer->partition_keys.count; i++) {
        const char *key = transfer->partition_keys.items[i];
        size_t column = name_place(names, key);
        const struct type *type = column < names.count ? types[column] : type_of(TYPE_STRING);
        LIST_PUSH(arena, &table->partition_keys, (struct column){key, type});
    }
    TRY(name_check("table", table->name, err));
    return file_layout_open(arena, table, &table->storage, &(struct file_layout){0}, err);
}

static int fix_partition(struct transfer *transfer, struct string_list names, struct target *target,
                         struct error *err) {
    struct arena *arena = transfer->arena;
    const struct column_list *keys = &target->table->partition_keys;
    target->static_values = ARENA_ARRAY(arena, struct value, transfer->partition_values.count);
    for (size_t i = 0; i < transfer->partition_keys.count; i++) {
        const char *key = transfer->partition_keys.items[i];
        if (i >= keys->count || strcmp(keys->items[i].name, key) != 0)
            return fail(err, EINVAL, "\"%s\" is not partition key %zu of %s", key, i + 1, target->table->name);
        if (i >= transfer->partition_values.count)
            continue;
        if (name_place(names, key) < names.count)
            return fail(err, EINVAL,
                        "partition key \"%s\" is also an imported column; leave out its value or the column", key);
        const char **text = &transfer->partition_values.items[i];
        struct value spelled;
        TRY(cast_value(arena, type_of(TYPE_STRING), (struct value){.text = slice_of(*text)}, keys->items[i].type,
                       CAST_CHECKED, &target->static_values[i], err));
        TRY(cast_value(arena, keys->items[i].type, target->static_values[i], type_of(TYPE_STRING), CAST_LENIENT,
                       &spelled, err));
        *text = arena_string(arena, spelled.text); /* as its directory has it: 7, not 07 */
    }
    return 0;
}

static int place_columns(struct transfer *transfer, struct string_list names, struct target *target,
                         struct error *err) {
    struct arena *arena = transfer->arena;
    const struct table *table = target->table;
    struct string_list own_names = {0};
    LIST_EACH (column, &table->columns)
        LIST_PUSH(arena, &target->columns, *column);
    for (size_t i = transfer->partition_values.count; i < table->partition_keys.count; i++)
        LIST_PUSH(arena, &target->columns, table->partition_keys.items[i]);
    LIST_EACH (column, &target->columns)
        LIST_PUSH(arena, &own_names, hive_name(arena, column->name));
    if (match_names(arena, names, own_names, own_names.count, &target->places, err))
        return fail_within(err, "cannot import into %s", table->name);

    bool *filled = ARENA_ARRAY(arena, bool, own_names.count);
    for (size_t i = 0; i < names.count; i++) {
        const struct column *column = &target->columns.items[target->places[i]];
        if (column->type->layout == LAYOUT_NESTED)
            return fail(err, EOPNOTSUPP, "cannot import into column %s, of type %s", column->name,
                        type_name(arena, column->type));
        filled[target->places[i]] = true;
    }
    for (size_t i = table->columns.count; i < own_names.count; i++)
        if (!filled[i])
            return fail(err, EINVAL,
                        "%s is partitioned by \"%s\": give --hive-partition-key and --hive-partition-value",
                        table->name, own_names.items[i]);
    return 0;
}

int target_open(struct transfer *transfer, struct txn *txn, const struct source *source, struct target *target,
                struct error *err) {
    struct arena *arena = transfer->arena;
    struct string_list names = {0};
    LIST_EACH (column, &source->imported)
        LIST_PUSH(arena, &names, hive_name(arena, column->name));
    const struct type **types = ARENA_ARRAY(arena, const struct type *, names.count);
    TRY(map_types(transfer, source, types, err));
    *target = (struct target){.may_round = ARENA_ARRAY(arena, bool, names.count)};
    for (size_t i = 0; i < names.count; i++)
        target->may_round[i] = types[i] != NULL;

    TRY(snapshot_database(txn_snapshot(txn), arena, transfer->table.database, &(const struct database *){NULL}, err));
    int code =
        snapshot_table(txn_snapshot(txn), arena, transfer->table.database, transfer->table.name, &target->table, err);
    target->is_new = code == ENOENT;
    if (target->is_new) {
        struct table *definition = ARENA_NEW(arena, struct table);
        TRY(define_table(transfer, source, names, types, definition, err));
        code = txn_create_table(txn, definition, &target->table, err);
    } else if (code == 0 && transfer->options.create_hive_table) {
        code = fail(err, EEXIST, "table %s already exists, and --create-hive-table was given", transfer->table.name);
    }
    TRY(code);
    TRY(fix_partition(transfer, names, target, err));
    return place_columns(transfer, names, target, err);
}
