#include "tools/import/mark.h"

#include <inttypes.h>
#include <xxhash.h>

#define MARK_PREFIX "hivefs.import.mark."

static bool is_mark(const struct property *property) {
    return slice_starts_with(slice_of(property->name), SLICE(MARK_PREFIX));
}

/* A hash, as a query may hold what the catalog should not. */
static const char *property_name(struct transfer *transfer, const struct source *source, const char *column) {
    const char *identity = arena_printf(transfer->arena, "%s\n%s\n%s\n%s", transfer->remote->identity, source->from,
                                        source->filter.sql ? source->filter.sql : "", column);
    return arena_printf(transfer->arena, MARK_PREFIX "%016" PRIx64, XXH3_64bits(identity, strlen(identity)));
}

static int find_check_column(struct transfer *transfer, const struct source *source, bool by_time,
                             const struct remote_column **out, struct error *err) {
    TRY(source_column(source, transfer->options.check_column, "--check-column", out, err));
    const struct type *type = (*out)->type;
    bool is_time = type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP ||
                   (type->kind == TYPE_STRING && transfer->remote->dialect->kind == DIALECT_SQLITE && by_time);
    bool is_number = type_is_numeric(type) || strncasecmp((*out)->type_name, "num", 3) == 0 ||
                     strncasecmp((*out)->type_name, "decimal", 7) == 0;
    if (is_time || (is_number && !by_time))
        return 0;
    return fail(err, EINVAL, "--check-column %s is of type %s, but must be %sa date or a timestamp", (*out)->name,
                (*out)->type_name, by_time ? "" : "a number, ");
}

/* Without its own mark, an import into a table that has others would repeat every row. */
static int find_mark(const struct transfer *transfer, const struct table *table, const char *name, const char **mark,
                     struct error *err) {
    *mark = properties_get(&table->properties, name, "");
    if (**mark)
        return 0;
    *mark = NULL;
    const struct transfer_options *options = &transfer->options;
    LIST_EACH (property, &table->properties)
        if (is_mark(property) && !options->last_value && !options->merge_key)
            return fail(err, EINVAL,
                        "%s was last imported from another database, table, condition or check column, or was "
                        "overwritten since; say where to start with --last-value",
                        table->name);
    return 0;
}

static struct filter compare(struct arena *arena, struct filter filter, const char *format,
                             const struct remote_column *column, const char *value) {
    struct parameter parameter = parameter_from_text(column, slice_of(value));
    return filter_and(arena, filter, arena_printf(arena, format, column->sql), &parameter, 1);
}

/* More rows may yet be stamped with the present moment, at the column's precision, so the mark stays before it. */
static struct filter before_now(struct transfer *transfer, struct filter filter, const struct remote_column *column) {
    const struct dialect *dialect = transfer->remote->dialect;
    const char *now = column->type->kind == TYPE_DATE ? dialect->today
                      : column->fraction_digits >= 6  ? dialect->now
                                                      : dialect->this_second;
    return filter_and(transfer->arena, filter, arena_printf(transfer->arena, "%s < %s", column->sql, now), NULL, 0);
}

int mark_advance(struct transfer *transfer, struct txn *txn, const struct target *target, struct source *source,
                 const char **mark, struct error *err) {
    const struct transfer_options *options = &transfer->options;
    struct arena *arena = transfer->arena;
    *mark = NULL;
    if (!options->incremental) {
        LIST_EACH (property, &target->table->properties)
            if (is_mark(property) && options->hive_overwrite && transfer->partition_keys.count == 0)
                txn_set_table_property(txn, target->table, property->name, SLICE(""));
        return 0;
    }
    bool by_time = strcasecmp(options->incremental, "lastmodified") == 0;
    const struct remote_column *column;
    TRY(find_check_column(transfer, source, by_time, &column, err));
    const char *name = property_name(transfer, source, column->name), *stored;
    TRY(find_mark(transfer, target->table, name, &stored, err));

    /* --last-value can go back before the mark only where no row would then be there twice. */
    if (options->last_value && (options->hive_overwrite || options->merge_key))
        stored = NULL;
    if (options->last_value)
        source->filter = compare(arena, source->filter, by_time ? "%s >= ?" : "%s > ?", column, options->last_value);
    if (stored) {
        transfer_report(transfer, "Continuing after %s = %s, the mark of the last import", column->name, stored);
        source->filter = compare(arena, source->filter, "%s > ?", column, stored);
    }

    struct slice greatest;
    TRY(source_extreme(transfer, source, by_time ? before_now(transfer, source->filter, column) : source->filter, "MAX",
                       column, false, &greatest, err));
    if (greatest.data) {
        *mark = arena_string(arena, greatest);
        txn_set_table_property(txn, target->table, name, greatest);
    }
    if (options->merge_key) /* which makes it harmless to read a row again */
        return 0;
    /* Only a first import, with no lower bound, finds the rows whose check column is NULL. */
    source->filter = *mark ? compare(arena, source->filter, "%1$s <= ? OR %1$s IS NULL", column, *mark)
                           : filter_and(arena, source->filter, "1 = 0", NULL, 0);
    return 0;
}
