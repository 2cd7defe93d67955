/* The scan operator, which reads a table. Each filter decodes only its own columns, and only of the rows that are left.
 */
#include "catalog/meta/model.h"
#include "query/exec/dictionary_filter.h"
#include "query/exec/join/runtime_filter.h"
#include "query/exec/marked_scan.h"
#include "query/exec/operators_internal.h"
#include "query/exec/test_order.h"
#include "query/plan/estimate.h"

#include <math.h>

/* In the units of estimate_cost. */
static const double SLICING_COST = 1, PARSING_COST = 6, BITMAP_COST = 1, HASHING_COST = 3;

/* A condition of the query or a join's runtime filter, and the columns that it reads. */
struct scan_test {
    struct projection *condition;
    const struct runtime_filter *filter;
    size_t *columns, column_count;
    double cost;
    bool suits_dictionary; /* it depends on one column's value alone */
};

struct table_scanner {
    const struct step *step;
    struct table_scan *scan;
    const struct marked_scan *marked; /* NULL unless it is read twice */
    struct variable_list variables;   /* the outputs, then those that only tests read */
    size_t read_outputs;              /* all but the place, in a first pass */
    size_t *table_columns;
    struct {
        LIST_OF(struct scan_test);
    } tests;
    struct lanes *lanes;
};

struct scanner_lane {
    struct scan_cursor *cursor;
    struct vector *vectors;
    bool *parsed;
    uint64_t *serials; /* of the dictionary that each vector's text last came from, as the cursor numbers them */
    struct test_order order;
    struct dictionary_filter *on_dictionaries; /* for each test that suits one */
    const row_index *rows;                     /* NULL until one is dropped */
    size_t count;
    row_index survivors[BATCH_ROWS];
};

static void *make_lane(void *owner, struct arena *arena) {
    struct table_scanner *scanner = owner;
    struct scanner_lane *lane = ARENA_NEW(arena, struct scanner_lane);
    lane->cursor = scan_cursor_new(arena, scanner->scan);
    lane->vectors = ARENA_ARRAY(arena, struct vector, scanner->variables.count);
    lane->parsed = ARENA_ARRAY(arena, bool, scanner->variables.count);
    lane->serials = ARENA_ARRAY(arena, uint64_t, scanner->variables.count);
    lane->order = (struct test_order){.records = ARENA_ARRAY(arena, struct test_record, scanner->tests.count),
                                      .count = scanner->tests.count};
    for (size_t i = 0; i < scanner->tests.count; i++)
        lane->order.records[i] = (struct test_record){
            .test = i, .cost = scanner->tests.items[i].cost, .is_optional = scanner->tests.items[i].filter != NULL};
    for (size_t i = 0; i < scanner->variables.count; i++)
        lane->vectors[i] = vector_new(arena, scanner->variables.items[i]->type);
    lane->on_dictionaries = ARENA_ARRAY(arena, struct dictionary_filter, scanner->tests.count);
    for (size_t i = 0; i < scanner->tests.count; i++)
        if (scanner->tests.items[i].suits_dictionary)
            lane->on_dictionaries[i] =
                dictionary_filter_new(arena, lane->vectors[scanner->tests.items[i].columns[0]].type);
    return lane;
}

static int note_dictionary(const struct table_scanner *scanner, struct scanner_lane *lane, size_t column,
                           struct error *err) {
    const struct column_list *stored = &scanner->step->plan->scan.request.table->columns;
    size_t index = scanner->table_columns[column];
    struct vector *vector = &lane->vectors[column];
    if (vector->type->layout != LAYOUT_TEXT || index >= stored->count ||
        !type_equal(vector->type, stored->items[index].type))
        return 0;
    struct dictionary_codes coded;
    TRY(scan_cursor_codes(lane->cursor, index, lane->rows, 0, &coded, err));
    uint64_t serial = coded.codes ? coded.serial : 0;
    if (serial != lane->serials[column])
        vector->dictionary = serial ? vector_new_dictionary() : 0;
    lane->serials[column] = serial;
    return 0;
}

static int parse(const struct table_scanner *scanner, struct scanner_lane *lane, size_t column, struct error *err) {
    if (lane->parsed[column])
        return 0;
    lane->parsed[column] = true;
    TRY(scan_cursor_column(lane->cursor, scanner->table_columns[column], lane->rows, lane->count,
                           &lane->vectors[column], err));
    return note_dictionary(scanner, lane, column, err);
}

static bool is_read_after(const struct table_scanner *scanner, const struct scanner_lane *lane, size_t step,
                          size_t column) {
    while (++step < scanner->tests.count) {
        const struct scan_test *test = &scanner->tests.items[lane->order.records[step].test];
        for (size_t i = 0; i < test->column_count; i++)
            if (test->columns[i] == column)
                return true;
    }
    return column < scanner->read_outputs;
}

static void keep_only(const struct table_scanner *scanner, struct scanner_lane *lane, size_t step,
                      const row_index *kept, size_t count) {
    for (size_t column = 0; column < scanner->variables.count; column++)
        if (lane->parsed[column] && is_read_after(scanner, lane, step, column))
            vector_gather(&lane->vectors[column], &lane->vectors[column], kept, count);
    for (size_t i = 0; i < count; i++)
        lane->survivors[i] = lane->rows ? lane->rows[kept[i]] : kept[i];
    lane->rows = lane->survivors;
    lane->count = count;
}

struct running_test {
    const struct scan_test *test;
    struct worker_thread *worker;
};

/* `values` are the test's own columns. */
static int test_values(void *context, const struct vector *values, size_t count, row_index *kept, size_t *kept_count,
                       struct error *err) {
    const struct running_test *running = context;
    if (running->test->condition)
        return project_filter(running->test->condition, running->worker, values, count, kept, kept_count, err);
    *kept_count = runtime_filter_apply(running->test->filter, values, count, kept);
    return 0;
}

static int find_passing_rows(const struct table_scanner *scanner, struct scanner_lane *lane,
                             struct worker_thread *worker, size_t index, row_index *kept, size_t *count,
                             struct error *err) {
    const struct scan_test *test = &scanner->tests.items[index];
    struct running_test running = {.test = test, .worker = worker};
    if (test->suits_dictionary) {
        struct dictionary_codes coded;
        TRY(scan_cursor_codes(lane->cursor, scanner->table_columns[test->columns[0]], lane->rows, lane->count, &coded,
                              err));
        if (coded.codes && dictionary_filter_apply(&lane->on_dictionaries[index], &coded, lane->count, test_values,
                                                   &running, kept, count))
            return 0;
    }
    struct vector values[test->column_count + 1];
    for (size_t i = 0; i < test->column_count; i++) {
        TRY(parse(scanner, lane, test->columns[i], err));
        values[i] = lane->vectors[test->columns[i]];
    }
    return test_values(&running, values, lane->count, kept, count, err);
}

static int apply_test(const struct table_scanner *scanner, struct scanner_lane *lane, struct worker_thread *worker,
                      size_t step, struct error *err) {
    struct test_record *record = &lane->order.records[step];
    if (test_record_rests(record))
        return 0;
    row_index kept[BATCH_ROWS];
    size_t count;
    TRY(find_passing_rows(scanner, lane, worker, record->test, kept, &count, err));
    test_record_add(record, lane->count, count);
    if (count < lane->count)
        keep_only(scanner, lane, step, kept, count);
    return 0;
}

static int next_batch(const struct table_scanner *scanner, struct scanner_lane *lane, struct error *err) {
    const struct execution *execution = scanner->step->execution;
    TRY(monitor_check(execution->options->monitor, err));
    lane->rows = NULL;
    memset(lane->parsed, 0, scanner->variables.count);
    return scan_cursor_next(lane->cursor, execution->batch_rows, &lane->count, err);
}

static int push_survivors(const struct table_scanner *scanner, struct scanner_lane *lane, struct worker_thread *worker,
                          struct error *err) {
    const struct step *step = scanner->step;
    for (size_t i = 0; i < scanner->read_outputs && lane->count; i++)
        TRY(parse(scanner, lane, i, err));
    struct batch batch = {.columns = lane->vectors, .column_count = step->plan->outputs.count, .rows = lane->count};
    return consumer_push(step->next, worker, &batch, err);
}

static void set_places(const struct table_scanner *scanner, struct scanner_lane *lane, size_t split, uint64_t first) {
    int64_t *places = lane->vectors[scanner->read_outputs].integers;
    first += (scanner->marked->first_split + split) << PLACE_ROW_BITS;
    for (size_t i = 0; i < lane->count; i++)
        places[i] = (int64_t)(first + (lane->rows ? lane->rows[i] : i));
}

static int scan_split(void *context, struct worker_thread *worker, size_t split, struct error *err) {
    const struct table_scanner *scanner = context;
    struct scanner_lane *lane = lane_of(scanner->lanes, worker);
    TRY(scan_cursor_start(lane->cursor, split, err));
    uint64_t rows = 0;
    for (size_t count;; rows += count) {
        TRY(next_batch(scanner, lane, err));
        if (!(count = lane->count))
            break;
        test_order_update(&lane->order);
        for (size_t i = 0; i < scanner->tests.count && lane->count; i++)
            TRY(apply_test(scanner, lane, worker, i, err));
        if (scanner->marked)
            set_places(scanner, lane, split, rows);
        TRY(push_survivors(scanner, lane, worker, err));
    }
    if (scanner->marked)
        split_marks_make_room(&scanner->marked->splits[split], rows);
    return 0;
}

/* The marked rows have passed the tests already. */
static int scan_marked_rows(void *context, struct worker_thread *worker, size_t split, struct error *err) {
    const struct table_scanner *scanner = context;
    const struct split_marks *marks = &scanner->marked->splits[split];
    struct scanner_lane *lane = lane_of(scanner->lanes, worker);
    TRY(scan_cursor_start(lane->cursor, split, err));
    for (uint64_t rows = 0, count, end = split_marks_end(marks); rows < end; rows += count) {
        TRY(next_batch(scanner, lane, err));
        if (!(count = lane->count))
            return fail(err, ESTALE, "a file of table %s changed while it was being read",
                        scanner->step->plan->scan.request.table->name);
        lane->count = split_marks_select(marks, rows, count, lane->survivors);
        lane->rows = lane->count < count ? lane->survivors : NULL;
        TRY(push_survivors(scanner, lane, worker, err));
    }
    return 0;
}

/* Where values are stored as text, a string is only pointed at, and any other value must be parsed. */
static double reading_cost(const struct table *table, const struct type *type) {
    if (file_format_is_typed(table->storage.format))
        return DECODING_COST;
    return type->layout == LAYOUT_TEXT ? SLICING_COST : PARSING_COST;
}

static struct scan_test test_reading(struct table_scanner *scanner, const struct variable_list *variables) {
    struct arena *arena = scanner->step->arena;
    struct scan_test test = {.columns = ARENA_ARRAY(arena, size_t, variables->count), .column_count = variables->count};
    test.suits_dictionary = variables->count == 1 && variables->items[0]->type->layout != LAYOUT_NESTED;
    for (size_t i = 0; i < variables->count; i++) {
        test.columns[i] = variable_list_add(arena, &scanner->variables, variables->items[i]);
        test.cost += reading_cost(scanner->step->plan->scan.request.table, variables->items[i]->type);
    }
    return test;
}

static void list_tests(struct table_scanner *scanner) {
    const struct step *step = scanner->step;
    LIST_EACH (condition, &step->plan->scan.filters) {
        struct variable_list variables = {0};
        expr_collect_variables(step->arena, *condition, &variables);
        struct scan_test test = test_reading(scanner, &variables);
        test.condition =
            projection_of_condition(step, *condition, arena_copy(step->arena, &variables, sizeof variables));
        test.cost += expr_is_volatile(*condition) || expr_can_fail(*condition) ? INFINITY : estimate_cost(*condition);
        test.suits_dictionary &= !expr_is_volatile(*condition);
        LIST_PUSH(step->arena, &scanner->tests, test);
    }
    for (const struct runtime_filter *filter = step->execution->runtime_filters; filter; filter = filter->earlier) {
        if (filter->scan != step->plan || filter->on_partitions)
            continue;
        struct scan_test test = test_reading(scanner, &filter->keys);
        test.filter = filter;
        test.cost += filter->bit_count ? BITMAP_COST : HASHING_COST * (double)(filter->keys.count + 1);
        LIST_PUSH(step->arena, &scanner->tests, test);
    }
}

int scan_open(const struct step *scan, struct table_scan **out, struct error *err) {
    struct scan_request request = scan->plan->scan.request;
    const struct table *table = request.table;
    bool *wanted =
        ARENA_ARRAY(scan->arena, bool, table->columns.count + table->partition_keys.count + VIRTUAL_COLUMN_COUNT);
    LIST_EACH (column, &scan->plan->scan.columns)
        wanted[column->column] = true;
    request.wanted = wanted;
    request.settings = scan->execution->options->settings;
    request.monitor = scan->execution->options->monitor;
    request.listings = scan->execution->listings;
    runtime_filters_narrow(scan, &request);
    return table_scan_open(scan->arena, &request, out, err);
}

static void find_table_columns(struct table_scanner *scanner) {
    const struct step *step = scanner->step;
    scanner->table_columns = ARENA_ARRAY(step->arena, size_t, scanner->variables.count);
    for (size_t i = 0; i < scanner->variables.count; i++)
        LIST_EACH (column, &step->plan->scan.columns)
            if (column->variable == scanner->variables.items[i])
                scanner->table_columns[i] = column->column;
}

int produce_scan(const struct step *step, struct error *err) {
    const struct marked_scan *marked = step->execution->marked_scans;
    while (marked && marked->first_pass != step->plan && marked->second_pass != step->plan)
        marked = marked->earlier;
    bool is_first_pass = marked && marked->first_pass == step->plan, is_second_pass = marked && !is_first_pass;
    struct table_scanner scanner = {.step = step,
                                    .scan = marked ? marked->opened : NULL,
                                    .marked = marked,
                                    .read_outputs = step->plan->outputs.count - is_first_pass};
    LIST_EACH (output, &step->plan->outputs)
        LIST_PUSH(step->arena, &scanner.variables, *output);
    if (!is_second_pass)
        list_tests(&scanner);
    find_table_columns(&scanner);
    TRY(marked ? 0 : scan_open(step, &scanner.scan, err));

    scanner.lanes = lanes_new(step, make_lane, &scanner);
    int code = run_morsels(step->execution, table_scan_splits(scanner.scan),
                           is_second_pass ? scan_marked_rows : scan_split, &scanner, step->next, err);
    if (!code || code == ENOUGH_ROWS)
        table_scan_finish(scanner.scan, !is_first_pass);
    return code;
}
