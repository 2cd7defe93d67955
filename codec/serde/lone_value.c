#include "codec/serde/lone_value.h"

struct lone_value {
    struct arena *arena;
    const struct serde *serde;
    struct decoder *decoder;
    struct encoder *encoder;
    struct vector vector;
    struct buffer *record;
    bool json;
};

int lone_value_open(struct arena *arena, enum serde_kind kind, const struct properties *properties,
                    struct column column, struct lone_value **out, struct error *err) {
    struct lone_value *lone = ARENA_NEW(arena, struct lone_value);
    struct properties *own = ARENA_NEW(arena, struct properties);
    struct column_list columns = {0};
    *lone = (struct lone_value){arena, .vector = vector_new(arena, column.type), .record = buffer_in(arena),
                                .json = kind == SERDE_JSON};
    if (lone->json)
        column.name = "v";
    LIST_PUSH(arena, &columns, column);
    if (properties)
        properties_set_all(arena, own, properties);
    properties_set(arena, own, "serialization.last.column.takes.rest", SLICE("true"));
    TRY(serde_open(arena, kind, own, columns, &lone->serde, err));
    *out = lone;
    return 0;
}

bool lone_value_read(struct lone_value *lone, struct arena *arena, struct slice text, struct value *out) {
    struct buffer *record = lone->record;
    struct error ignored;
    size_t rows;
    record->size = 0;
    buffer_append(record, lone->json ? SLICE("{\"v\":") : SLICE(""));
    buffer_append(record, text);
    buffer_append(record, lone->json ? SLICE("}\n") : SLICE("\n"));
    uint32_t end = (uint32_t)record->size - 1;
    struct chunk chunk = {buffer_slice(record), &end, 1};
    if (!lone->decoder)
        lone->decoder = decoder_new(lone->arena, lone->serde, NULL);
    decoder_start(lone->decoder, &chunk);
    if (decoder_next(lone->decoder, 1, &rows, &ignored) || decoder_check(lone->decoder).kind != FAULT_NONE)
        return false;
    decoder_column(lone->decoder, 0, NULL, 1, &lone->vector);
    struct value value = vector_get(&lone->vector, 0);
    *out = value_copy(arena, lone->vector.type, &value);
    return true;
}

int lone_value_write(struct lone_value *lone, struct value value, bool strict, struct slice *text, struct error *err) {
    struct encoder_options options = {.strict = strict, .records_framed = true};
    if (!lone->encoder)
        TRY(encoder_new(lone->arena, lone->serde, options, &lone->encoder, err));
    lone->record->size = 0;
    lone->vector.has_nulls = false;
    vector_set(&lone->vector, 0, value);
    TRY(encoder_write(lone->encoder, &lone->vector, NULL, 1, lone->record, NULL, err));
    *text = (struct slice){lone->record->data, lone->record->size - 1};
    return 0;
}
