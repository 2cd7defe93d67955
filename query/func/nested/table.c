/* Functions that turn a collection, or their arguments, into rows. */
#include "query/func/coercion.h"
#include "query/func/kernel_internal.h"

/* The variant says whether a position comes first. */
static int explode(const struct call *call, size_t row, emit_function *emit, void *receiver) {
    struct items items = items_at(call, 0, row);
    size_t width = call->args[0].type->kind == TYPE_MAP ? 2 : 1;
    for (size_t i = 0; i < items.count; i += width) {
        if (!call->function->variant) {
            TRY(emit(receiver, &items.values[i], call->err));
            continue;
        }
        struct value numbered[] = {{.integer = (int64_t)(i / width)}, items.values[i], items.values[i + width - 1]};
        TRY(emit(receiver, numbered, call->err));
    }
    return 0;
}

static int bind_explode(struct binding *binding) {
    const struct type *collection = binding->bound->arg_types[0];
    bool numbered = binding->bound->variant;
    struct column_list columns = {0};
    if (numbered)
        LIST_PUSH(binding->arena, &columns, (struct column){.name = "pos", .type = type_of(TYPE_INT)});
    if (collection->kind == TYPE_MAP)
        LIST_PUSH(binding->arena, &columns, (struct column){.name = "key", .type = collection->key});
    LIST_PUSH(binding->arena, &columns,
              (struct column){.name = numbered                       ? "val"
                                      : collection->kind == TYPE_MAP ? "value"
                                                                     : "col",
                              .type = collection->element});
    binding->bound->type = type_struct(binding->arena, columns);
    return 0;
}

static struct value *null_row(const struct call *call) {
    size_t width = call->function->type->fields.count;
    struct value *values = ARENA_ARRAY(call->arena, struct value, width);
    for (size_t i = 0; i < width; i++)
        values[i] = NULL_VALUE;
    return values;
}

static int emit_structs(const struct call *call, size_t row, emit_function *emit, void *receiver) {
    struct items structs = items_at(call, 0, row);
    for (size_t i = 0; i < structs.count; i++)
        TRY(emit(receiver, structs.values[i].null ? null_row(call) : structs.values[i].items.values, call->err));
    return 0;
}

static int bind_inline(struct binding *binding) {
    binding->bound->type = binding->bound->arg_types[0]->element;
    return binding->bound->type->kind == TYPE_STRUCT ? 0 : bind_fail_argument(binding, 0, "an array of structs");
}

static int stack(const struct call *call, size_t row, emit_function *emit, void *receiver) {
    size_t width = call->function->type->fields.count, arg = 1;
    struct value *values = null_row(call);
    for (int64_t left = bigint_at(call, 0, row); left > 0; left--) {
        for (size_t i = 0; i < width; i++, arg++)
            values[i] = arg < call->arg_count ? value_at(call, arg, row) : NULL_VALUE;
        TRY(emit(receiver, values, call->err));
    }
    return 0;
}

static int bind_stack(struct binding *binding) {
    int64_t rows = bind_constant(binding, 0).integer;
    if (rows < 1 || rows > INT32_MAX)
        return fail(binding->err, EINVAL, "the number of rows that stack makes must be a positive INT");
    size_t width = (binding->count - 2 + rows) / rows;
    struct column_list columns = {0};
    for (size_t i = 0; i < width; i++) {
        struct column column = {.name = arena_printf(binding->arena, "col%zu", i), .type = type_of(TYPE_VOID)};
        TRY(bind_common_type(binding, i + 1, width, &column.type));
        LIST_PUSH(binding->arena, &columns, column);
    }
    binding->bound->type = type_struct(binding->arena, columns);
    return 0;
}

static int replicate(const struct call *call, size_t row, emit_function *emit, void *receiver) {
    struct value *values = null_row(call);
    for (size_t i = 0; i < call->arg_count; i++)
        values[i] = value_at(call, i, row);
    for (int64_t left = values[0].integer; left > 0; left--)
        TRY(emit(receiver, values, call->err));
    return 0;
}

static int bind_replicate(struct binding *binding) {
    struct column_list columns = {0};
    for (size_t i = 0; i < binding->count; i++)
        LIST_PUSH(
            binding->arena, &columns,
            (struct column){.name = arena_printf(binding->arena, "col%zu", i), .type = binding->bound->arg_types[i]});
    binding->bound->type = type_struct(binding->arena, columns);
    return 0;
}

static const struct function functions[] = {
    {.names = "explode",
     .usage = "(COLLECTION a)",
     .help = "A row for each element (col), or for each entry (key, value).",
     .example = "explode(array(5, 6))",
     .yields = "5\n6",
     .bind = bind_explode,
     .generate = explode},
    {.names = "posexplode",
     .usage = "(COLLECTION a)",
     .help = "As explode, with the position from 0 first (pos, val).",
     .example = "posexplode(array('a', 'b'))",
     .yields = "0\ta\n1\tb",
     .variant = true,
     .bind = bind_explode,
     .generate = explode},
    {.names = "inline",
     .usage = "(ARRAY structs)",
     .help = "A row for each struct, with a column for each field.",
     .example = "inline(array(struct(1, 'a')))",
     .yields = "1\ta",
     .bind = bind_inline,
     .generate = emit_structs},
    {.names = "stack",
     .usage = "(constant INTEGRAL n, ANY a, ...)",
     .help = "The values, dealt into n rows.",
     .example = "stack(2, 'a', 1, 'b', 2)",
     .yields = "a\t1\nb\t2",
     .bind = bind_stack,
     .generate = stack},
    {.names = "replicate_rows",
     .usage = "(INTEGRAL n, ANY a, ...)",
     .help = "The arguments as a row, n times.",
     .example = "replicate_rows(2L, 'a')",
     .yields = "2\ta\n2\ta",
     .bind = bind_replicate,
     .generate = replicate},
};

FAMILY(table, "Table functions", FUNCTION_TABLE, functions);
