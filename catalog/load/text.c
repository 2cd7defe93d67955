/* Runs the pipeline over a text: once if that is enough, and otherwise after a survey of its columns. */
#include "catalog/load/text_internal.h"

#include "catalog/load/detect/memory.h"

static int prepare_append(struct arena *arena, struct target *target, struct text_load *load,
                          const struct data_file *base, struct error *err) {
    struct file_memory *memory = ARENA_NEW(arena, struct file_memory);
    struct slice packed = base ? base->dialect : (struct slice){0};
    if (!base)
        TRY(origins_recall_dialect(arena, target, &packed, err));
    bool remembers = file_memory_unpack(arena, target, packed, memory);
    bool has_lines = base && base->length && base->text_size;
    load->destination.base = base;
    load->setup.earlier =
        (struct earlier_file){.is_followed = has_lines, .dialect = remembers ? &memory->dialect : NULL};
    target->header_lines = has_lines ? 0 : target->layout.read.skip_header;
    if (remembers && memory->knows_encoding)
        load->setup.encoding = (struct input_encoding){.name = memory->encoding, .is_known = true};
    if (remembers && base && base->rows && base->rows != UNKNOWN_COUNT)
        load->setup.open_line = memory->open_line;
    return 0;
}

int text_load_prepare(struct arena *arena, struct target *target, struct text_load *load, struct error *err) {
    const char *name = target_shown_name(arena, target);
    const struct data_file *file = NULL;
    *load = (struct text_load){.setup = {.target = target}, .destination = {.target = target, .shown_name = name}};
    if (target_replaces(target) || target->request.mode == LOAD_APPEND)
        TRY(target_find_file(arena, target, name, &file, err));
    bool is_anothers =
        file && strcmp(name, target->request.name) != 0 && !file_came_only_as(file, target->request.name);
    if (target->request.mode == LOAD_APPEND) {
        TRY(is_anothers ? origins_find_own_file(target, &file, err) : 0);
        return prepare_append(arena, target, load, file, err);
    }
    if (file && !is_anothers)
        load->setup.earlier.replaced = old_text_new(arena, target, file);
    if (file && target->request.mode == LOAD_EDIT && target->encoding)
        load->setup.encoding = (struct input_encoding){.name = target->encoding, .is_known = true};
    return 0;
}

static int run_pipeline(struct pipeline *pipeline, const struct text_load *load, struct load_result *result,
                        bool *final, struct error *err) {
    *final = true;
    TRY(load->source.replay(load->source.state, pipeline_feed, pipeline, err));
    return load->source.is_unfinished ? pipeline_check(pipeline, final, err)
                                      : pipeline_finish(pipeline, load->input, result, err);
}

/* A pass that fails leaves nothing behind. */
static int store(struct arena *arena, const struct text_load *load, struct pipeline_setup setup,
                 struct load_result *result, bool *final, struct error *err) {
    struct arena *own = arena_child(arena);
    struct destination_request request = load->destination;
    request.replaces_last_row = setup.open_line.size;
    int code = request.target ? destination_open(own, &request, &setup.destination, err) : 0;
    if (code == 0)
        code = run_pipeline(pipeline_new(own, &setup), load, result, final, err);
    if (code || !request.target)
        arena_free(own);
    return code;
}

static int survey_and_store(struct arena *arena, const struct text_load *load, struct pipeline_setup setup,
                            struct load_result *result, bool *final, struct error *err) {
    int code = load->needs_survey ? NEEDS_SURVEY : store(arena, load, setup, result, final, err);
    if (code != NEEDS_SURVEY)
        return code;
    struct survey survey = {.arena = arena};
    setup.survey = &survey;
    struct pipeline *pipeline = pipeline_new(arena, &setup);
    TRY(run_pipeline(pipeline, load, result, final, err));
    struct text_dialect dialect = *pipeline_dialect(pipeline);
    survey_settle(&survey, setup.target, &dialect);
    setup.survey = NULL;
    if (!setup.dialect)
        TRY(pipeline_find_joined_files(pipeline, &setup.joins_files, err));
    setup.dialect = &dialect;
    code = store(arena, load, setup, result, final, err);
    *final &= !load->source.is_unfinished; /* later values may settle what is ambiguous */
    return code;
}

/* As on any filesystem, what is appended to a line with no end continues it. But if that makes no row, the line was
 * whole and only lacked its end. */
int text_load_run(struct arena *arena, const struct text_load *load, struct load_result *result, bool *final,
                  struct error *err) {
    struct pipeline_setup setup = load->setup;
    setup.encoding = encoding_choose(setup.target, setup.encoding, text_load_may_be_shown(load), &load->source);
    int code = survey_and_store(arena, load, setup, result, final, err);
    if (code != EINVAL || setup.open_line.size == 0 || !slice_starts_with(slice_of(err->message), SLICE("line 1:")))
        return code;
    setup.open_line = (struct slice){0};
    return survey_and_store(arena, load, setup, result, final, err);
}
