/* A real HBase, through its REST gateway. Keys and columns travel only in bodies, in base64. */
#include "catalog/table/hbase/cells.h"
#include "catalog/table/hbase/gateway.h"
#include "codec/base/base64.h"
#include "codec/base/json.h"
#include "codec/value/parse.h"
#include "codec/value/print.h"

#include <inttypes.h>

enum { PAGE_CELLS = 10000, CACHED_ROWS = 2000 };

struct rest_store {
    struct cell_store base;
    struct arena *arena;
    struct gateway *gateway;
    const char *table, *path;
    struct buffer *body;

    const struct cell_query *query;
    const char *scanner;  /* its path; NULL if none is open */
    bool scanner_gave;    /* a row that has been handed on */
    struct buffer *start; /* the least key that has not been handed on */
    struct buffer *held;  /* the last row received, packed, as the next page may go on with it */
    bool ended;
};

static void put_base64(struct buffer *json, const char *before, struct slice bytes) {
    buffer_printf(json, "%s\"", before);
    char *room = buffer_reserve(json, base64_encoded_size(bytes.size));
    json->size += (size_t)(base64_encode(room, bytes) - room);
    buffer_append_byte(json, '"');
}

static struct slice get_base64(struct arena *arena, struct slice value) {
    struct slice text = json_text(arena, value);
    char *bytes = arena_bytes(arena, text.size);
    return slice_between(bytes, base64_decode(bytes, text));
}

/* Empty if the object has no such member. */
static struct slice member(struct slice object, const char *quoted_name) {
    struct slice key, value;
    for (struct json_cursor members = json_open(object, '{'); json_next(&members, &key, &value);)
        if (slice_equal(key, slice_of(quoted_name)))
            return value;
    return SLICE("");
}

static int fail_unintelligible(const struct rest_store *rest, struct error *err) {
    return fail(err, EPROTO, "the answer about HBase table %s is not a REST gateway's; check hivefs.hbase.url",
                rest->table);
}

static int ask(struct rest_store *rest, const char *method, const char *resource, struct slice body,
               struct response *response, struct error *err) {
    struct request request = {method, arena_printf(rest->arena, "%s/%s", rest->path, resource), body, true};
    if (gateway_ask(rest->gateway, request, response, err) == 0)
        return 0;
    return fail_within(err, err->code == ENOENT ? "there is no HBase table %s" : "HBase table %s", rest->table);
}

static int get_schema(struct rest_store *rest, struct json_cursor *families, struct error *err) {
    struct response response;
    TRY(ask(rest, "GET", "schema", SLICE(""), &response, err));
    *families = json_open(member(response.body, "\"ColumnSchema\""), '[');
    return families->malformed ? fail_unintelligible(rest, err) : 0;
}

static int describe(struct cell_store *store, struct families *families, struct error *err) {
    struct rest_store *rest = (struct rest_store *)store;
    struct json_cursor list;
    TRY(get_schema(rest, &list, err));
    for (struct slice family; json_next(&list, NULL, &family);) {
        int64_t versions = 1;
        parse_integer(json_text(rest->arena, member(family, "\"VERSIONS\"")), &versions);
        const char *name = arena_string(rest->arena, json_text(rest->arena, member(family, "\"name\"")));
        LIST_PUSH(rest->arena, families, (struct family){name, (uint64_t)versions});
    }
    return 0;
}

/* `present` is the family as the gateway describes it, whose other attributes a change would otherwise reset. */
static void put_family(struct buffer *json, const struct family *family, struct slice present) {
    struct slice key, value;
    buffer_printf(json, "%s{\"name\":\"%s\",\"VERSIONS\":\"%" PRIu64 "\"", json->size ? "," : "", family->name,
                  MAX(family->versions, 1));
    for (struct json_cursor members = json_open(present, '{'); json_next(&members, &key, &value);)
        if (!slice_equal(key, SLICE("\"name\"")) && !slice_equal(key, SLICE("\"VERSIONS\"")))
            buffer_printf(json, ",%.*s:%.*s", SLICE_ARGS(key), SLICE_ARGS(value));
    buffer_append_byte(json, '}');
}

/* POST, as PUT would drop the families that are not listed. */
static int post_families(struct rest_store *rest, struct error *err) {
    struct response response;
    const char *schema = arena_printf(rest->arena, "{\"name\":\"%s\",\"ColumnSchema\":[%.*s]}", rest->table,
                                      SLICE_ARGS(buffer_slice(rest->body)));
    return ask(rest, "POST", "schema", slice_of(schema), &response, err);
}

static int create(struct cell_store *store, struct families families, struct error *err) {
    struct rest_store *rest = (struct rest_store *)store;
    rest->body->size = 0;
    LIST_EACH (family, &families)
        put_family(rest->body, family, SLICE(""));
    return post_families(rest, err);
}

static int set_versions(struct cell_store *store, struct families families, struct error *err) {
    struct rest_store *rest = (struct rest_store *)store;
    struct json_cursor list;
    TRY(get_schema(rest, &list, err));
    rest->body->size = 0;
    for (struct slice present; json_next(&list, NULL, &present);) {
        const struct family *family = families_find(families, json_text(rest->arena, member(present, "\"name\"")));
        if (family)
            put_family(rest->body, family, present);
    }
    return post_families(rest, err);
}

static int drop(struct cell_store *store, struct error *err) {
    struct response response;
    return ask((struct rest_store *)store, "DELETE", "schema", SLICE(""), &response, err);
}

static int put(struct cell_store *store, struct cell_rows rows, struct error *err) {
    struct rest_store *rest = (struct rest_store *)store;
    struct buffer *json = rest->body;
    struct response response;
    json->size = 0;
    LIST_EACH (row, &rows) {
        put_base64(json, row == rows.items ? "{\"Row\":[{\"key\":" : "]},{\"key\":", row->key);
        LIST_EACH (cell, row) {
            put_base64(json, cell == row->items ? ",\"Cell\":[{\"column\":" : ",{\"column\":", cell->column);
            if (cell->timestamp != TIMESTAMP_NOW)
                buffer_printf(json, ",\"timestamp\":%" PRId64, cell->timestamp);
            put_base64(json, ",\"$\":", cell->value);
            buffer_append_byte(json, '}');
        }
    }
    buffer_append(json, SLICE("]}]}"));
    return ask(rest, "PUT", "rows", buffer_slice(json), &response, err);
}

/* Only a courtesy: HBase expires a scanner that is left open. */
static void close_scanner(void *resource) {
    struct rest_store *rest = resource;
    struct response response;
    struct error ignored;
    if (rest->scanner)
        gateway_ask(rest->gateway, (struct request){"DELETE", rest->scanner}, &response, &ignored);
    rest->scanner = NULL;
}

static int open_scanner(struct rest_store *rest, struct error *err) {
    const struct cell_query *query = rest->query;
    struct buffer *json = rest->body;
    struct response response;
    json->size = rest->held->size = 0;
    buffer_printf(json, "{\"batch\":%d,\"caching\":%d,\"maxVersions\":1,\"endTime\":%" PRId64, PAGE_CELLS, CACHED_ROWS,
                  query->before);
    put_base64(json, ",\"startRow\":", buffer_slice(rest->start));
    put_base64(json, ",\"endRow\":", query->stop);
    LIST_EACH (column, &query->columns)
        put_base64(json, column == query->columns.items ? ",\"column\":[" : ",", slice_of(*column));
    buffer_append(json, SLICE("]}"));
    TRY(ask(rest, "POST", "scanner", buffer_slice(json), &response, err));
    /* Behind a proxy the host in the location is not ours to reach, so only its last part is used. */
    const char *id = strrchr(response.location, '/');
    if (!id)
        return fail_unintelligible(rest, err);
    rest->scanner = arena_printf(rest->arena, "%s/scanner%s", rest->path, id);
    rest->scanner_gave = false;
    return 0;
}

static bool read_cells(struct arena *arena, struct slice array, struct cell_row *row) {
    struct json_cursor list = json_open(array, '[');
    for (struct slice object, key, value; json_next(&list, NULL, &object);) {
        struct cell cell = {0};
        for (struct json_cursor members = json_open(object, '{'); json_next(&members, &key, &value);) {
            if (slice_equal(key, SLICE("\"column\"")))
                cell.column = get_base64(arena, value);
            else if (slice_equal(key, SLICE("\"$\"")))
                cell.value = get_base64(arena, value);
            else if (slice_equal(key, SLICE("\"timestamp\"")))
                parse_integer(value, &cell.timestamp);
        }
        LIST_PUSH(arena, row, cell);
    }
    return !list.malformed;
}

/* A page counts cells, so its first row may be the rest of the one before. */
static bool read_page(struct arena *arena, struct slice page, struct cell_rows *rows) {
    struct json_cursor list = json_open(member(page, "\"Row\""), '[');
    for (struct slice object; json_next(&list, NULL, &object);) {
        struct slice key = get_base64(arena, member(object, "\"key\""));
        if (rows->count == 0 || !slice_equal(key, rows->items[rows->count - 1].key))
            LIST_PUSH(arena, rows, (struct cell_row){key});
        if (!read_cells(arena, member(object, "\"Cell\""), &rows->items[rows->count - 1]))
            return false;
    }
    return !list.malformed && rows->count;
}

/* The least key after one: that with a NUL added, or if there is no room for it, the next of no greater length. */
static bool start_after(struct buffer *start, struct slice key) {
    start->size = 0;
    buffer_append(start, key);
    if (key.size < ROW_KEY_MAX_BYTES) {
        buffer_append_byte(start, '\0');
        return true;
    }
    while (start->size && start->data[start->size - 1] == '\xFF')
        start->size--;
    if (start->size)
        start->data[start->size - 1]++;
    return start->size > 0;
}

/* When its own scan fails, the gateway reports the end of the table, perhaps in the middle of a row. So a last row is
 * believed only from a scanner that gave no other, and the end only from one that gave none. */
static int fetch_page(struct rest_store *rest, struct arena *arena, struct cell_rows *rows, struct error *err) {
    struct response response;
    struct cell_row row;
    if (!rest->scanner)
        TRY(open_scanner(rest, err));
    TRY(gateway_ask(rest->gateway, (struct request){"GET", rest->scanner}, &response, err));
    struct slice held = arena_slice(arena, buffer_slice(rest->held));
    rest->held->size = 0;
    if (cell_row_unpack(arena, &held, &row))
        LIST_PUSH(arena, rows, row);
    if (response.status == 204) {
        rest->ended = rows->count == 0;
        rows->count = rest->scanner_gave ? 0 : rows->count;
        close_scanner(rest);
    } else if (read_page(arena, response.body, rows)) {
        cell_row_pack(&rows->items[--rows->count], rest->held);
        rest->scanner_gave |= rows->count > 0;
    } else {
        return fail_unintelligible(rest, err);
    }
    if (rows->count && !start_after(rest->start, rows->items[rows->count - 1].key))
        rest->ended = true;
    if (rest->query->stop.size && slice_compare(buffer_slice(rest->start), rest->query->stop) >= 0)
        rest->ended = true;
    return 0;
}

/* A page that was asked for is gone even if it never arrived, so a retry is a new scanner from the first row missing.
 */
static int next(struct cell_store *store, struct arena *arena, struct cell_rows *rows, struct error *err) {
    struct rest_store *rest = (struct rest_store *)store;
    for (unsigned failures = 0; rows->count == 0 && !rest->ended;) {
        int code = fetch_page(rest, arena, rows, err);
        bool passing = rest->scanner && (code == EAGAIN || code == ENOENT);
        if (code)
            close_scanner(rest);
        if (code && !(passing && gateway_wait_to_retry(++failures)))
            return err->code = code == EAGAIN ? EIO : code;
    }
    return 0;
}

static int scan(struct cell_store *store, const struct cell_query *query, struct error *err) {
    struct rest_store *rest = (struct rest_store *)store;
    struct json_cursor families;
    rest->query = query;
    buffer_append(rest->start, query->start);
    arena_defer(rest->arena, close_scanner, rest);
    return get_schema(rest, &families, err); /* a scanner on a missing table would just find nothing */
}

int rest_store_open(struct arena *arena, const char *url, const char *table, uint64_t timeout_seconds,
                    struct monitor *monitor, struct cell_store **out, struct error *err) {
    struct rest_store *rest = ARENA_NEW(arena, struct rest_store);
    /* With its namespace, no table's name is one of the gateway's own, such as /version. */
    *rest = (struct rest_store){{describe, create, set_versions, drop, scan, next, put},
                                arena,
                                .table = table,
                                .path = arena_printf(arena, "/%s%s", strchr(table, ':') ? "" : "default:", table),
                                .body = buffer_in(arena),
                                .start = buffer_in(arena),
                                .held = buffer_in(arena)};
    *out = &rest->base;
    return gateway_open(arena, url, timeout_seconds, monitor, &rest->gateway, err);
}
