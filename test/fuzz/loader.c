/* Any bytes are loaded or refused. A load that succeeds leaves the rows that it counted, and every field is readable.
 * An input's first byte chooses the table, and its second the size of the writes. */
#include "catalog/load/load.h"
#include "catalog/table/scan.h"
#include "codec/base/io.h"
#include "test/fuzz/fuzz.h"

#include <sys/mman.h>

static const struct shape {
    const char *columns, *keys; /* as the fields of a struct type */
    enum file_format format;
    enum serde_kind serde;
    const char *properties[3][2];
} shapes[] = {
    {"id:int,item:string,price:double,sold:date", .properties = {{"field.delim", "\t"}}},
    {"id:string,item:string", .properties = {{"field.delim", ","}}},
    {"id:bigint,item:varchar(9),price:decimal(8,2),sold:timestamp", .format = FORMAT_SEQUENCE},
    {"id:tinyint,item:string,price:float", "sold:date", .properties = {{"field.delim", ","}}},
    {"id:int,item:string,price:double,sold:date",
     .properties = {{"field.delim", ","}, {"skip.header.line.count", "1"}, {"skip.footer.line.count", "1"}}},
    {"id:boolean,item:array<string>,price:map<string,int>,sold:binary",
     .properties = {{"field.delim", "\t"}, {"escape.delim", "\\"}, {"serialization.escape.crlf", "true"}}},
    {"id:int,item:string,price:double,sold:date", .serde = SERDE_JSON},
    {"id:string,item:string,price:string,sold:string", .serde = SERDE_CSV},
    {"item:string"},
};

enum { INFERRED = COUNT_OF(shapes) };

static struct warehouse *warehouse;

#define MUST(call) REQUIRE((call) == 0, "%s", err.message)

static struct column_list parse_columns(struct arena *arena, const char *fields) {
    const struct type *type;
    struct error err;
    if (!fields)
        return (struct column_list){0};
    MUST(type_parse(arena, slice_of(arena_printf(arena, "struct<%s>", fields)), &type, &err));
    return type->fields;
}

static const struct table *create_table(struct arena *arena, struct txn *txn, const struct shape *shape) {
    struct table *table = ARENA_NEW(arena, struct table);
    const struct table *created;
    struct error err;
    *table =
        (struct table){DEFAULT_DATABASE, "t", .columns = parse_columns(arena, shape->columns),
                       .partition_keys = parse_columns(arena, shape->keys), .storage = {shape->format, shape->serde}};
    for (size_t i = 0; i < COUNT_OF(shape->properties) && shape->properties[i][0]; i++)
        properties_set(arena, &table->storage.serde_properties, shape->properties[i][0],
                       slice_of(shape->properties[i][1]));
    MUST(txn_create_table(txn, table, &created, &err));
    return created;
}

static int load_in_writes(struct arena *arena, const struct load_request *request, struct slice input, size_t step,
                          struct load_result *result, struct error *err) {
    struct load *load;
    TRY(load_begin(arena, request, &load, err));
    for (size_t size; input.size; input = slice_skip(input, size), step += step / 4) {
        size = MIN(input.size, step);
        TRY(load_feed(load, (struct slice){input.data, size}, err));
    }
    return load_finish(load, result, err);
}

static int load_inferring(struct arena *arena, const struct load_request *request, struct slice input,
                          struct load_result *result, struct error *err) {
    int fd = memfd_create("input", 0);
    arena_defer_close(arena, fd);
    TRY(io_write(fd, input, "input", err));
    return load_into_new_table(arena, request, (struct table_name){DEFAULT_DATABASE, "t"}, fd, NULL, result, err);
}

static void object_to_notice(void *listener, const char *text) {
    REQUIRE(listener, "%s", text);
}

static struct scan_request request_everything(struct arena *arena, struct snapshot *snapshot,
                                              const struct table *table) {
    struct partition_list partitions = {0};
    struct error err;
    size_t width = table->columns.count + table->partition_keys.count;
    bool *wanted = ARENA_ARRAY(arena, bool, width + VIRTUAL_COLUMN_COUNT);
    memset(wanted, true, width);
    if (table->partition_keys.count)
        MUST(snapshot_partitions(snapshot, arena, table, "", &partitions, &err));
    const struct partition **chosen = ARENA_ARRAY(arena, const struct partition *, partitions.count);
    for (size_t i = 0; i < partitions.count; i++)
        chosen[i] = &partitions.items[i];
    return (struct scan_request){snapshot, table, chosen, partitions.count, wanted};
}

static uint64_t read_back(struct arena *arena, struct snapshot *snapshot, const struct table *table) {
    struct monitor monitor = {.notice = object_to_notice};
    struct scan_request request = request_everything(arena, snapshot, table);
    struct table_scan *scan;
    struct error err;
    uint64_t total = 0;
    request.monitor = &monitor;
    MUST(table_scan_open(arena, &request, &scan, &err));
    struct scan_cursor *cursor = scan_cursor_new(arena, scan);
    for (size_t split = 0; split < table_scan_splits(scan); split++) {
        MUST(scan_cursor_start(cursor, split, &err));
        for (size_t rows = 1; rows; total += rows) {
            MUST(scan_cursor_next(cursor, BATCH_ROWS, &rows, &err));
            for (size_t i = 0; rows && i < table->columns.count; i++) {
                struct vector values = vector_new(arena, table->columns.items[i].type);
                REQUIRE(scan_cursor_column(cursor, i, NULL, rows, &values, &err) == 0, "%s", err.message);
            }
        }
    }
    table_scan_finish(scan, true);
    return total;
}

static void check_and_drop(struct arena *arena, uint64_t rows) {
    const struct table *table;
    struct txn *txn;
    struct error err;
    MUST(txn_begin(arena, warehouse, (struct txn_options){"DROP TABLE", .purge = true}, &txn, &err));
    MUST(snapshot_table(txn_snapshot(txn), arena, DEFAULT_DATABASE, "t", &table, &err));
    uint64_t read = read_back(arena, txn_snapshot(txn), table);
    REQUIRE(read == rows, "%zu rows were loaded, but %zu read", (size_t)rows, (size_t)read);
    txn_drop_table(txn, table, DROP_ALL);
    MUST(txn_commit(txn, &err));
}

static bool load_and_commit(struct arena *arena, size_t choice, size_t step, struct slice input, uint64_t *rows) {
    struct load_request request = {.partition = "", .name = "input"};
    struct load_result result;
    struct error err = {0};
    MUST(txn_begin(arena, warehouse, (struct txn_options){"LOAD"}, &request.txn, &err));
    if (choice != INFERRED)
        request.table = create_table(arena, request.txn, &shapes[choice]);
    int code = request.table ? load_in_writes(arena, &request, input, step, &result, &err)
                             : load_inferring(arena, &request, input, &result, &err);
    REQUIRE(code == 0 || (code == err.code && strstr(err.message, "input")), "%d: %s", code, err.message);
    if (code)
        return false;
    MUST(txn_commit(request.txn, &err));
    *rows = result.rows;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct error err;
    uint64_t rows;
    if (!warehouse) {
        REQUIRE(getenv("HIVEFS_WAREHOUSE"), "set it to a scratch folder, best in memory");
        MUST(warehouse_open(getenv("HIVEFS_WAREHOUSE"), true, &warehouse, &err));
    }
    if (size < 2)
        return 0;
    bool loaded = load_and_commit(&arena, data[0] % (INFERRED + 1), 4 + data[1],
                                  (struct slice){(const char *)data + 2, size - 2}, &rows);
    arena_free(&arena);
    if (loaded)
        check_and_drop(&arena, rows);
    arena_free(&arena);
    return 0;
}
