#include "fs/view/renders.h"

#include "fs/view/unnamed.h"

#include <time.h>
#include <xxhash.h>

enum { FLEETING_SECONDS = 2, IDLE_SECONDS = 60 };

static uint64_t subject_of(const struct render_request *request) {
    const char *parts[] = {request->worker.database, request->worker.format, request->statement};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = XXH3_64bits_withSeed(parts[i], strlen(parts[i]), hash);
    return hash | 1;
}

/* The subject's slot, or else the one longest unused. */
static struct rendering *slot_for(struct render_cache *cache, uint64_t subject) {
    struct rendering *oldest = cache->slots;
    for (struct rendering *slot = cache->slots; slot < cache->slots + COUNT_OF(cache->slots); slot++) {
        if (slot->subject == subject)
            return slot;
        if (slot->used < oldest->used)
            oldest = slot;
    }
    return oldest;
}

static void clear(struct rendering *slot) {
    if (slot->subject)
        descriptor_close(&slot->fd);
    *slot = (struct rendering){0};
}

static int hand_out(struct rendering *slot, uint64_t *size, int *fd, struct error *err) {
    *size = slot->size;
    if (!slot->fleeting)
        slot->used = time(NULL);
    if (!fd)
        return 0;
    TRY(descriptor_copy(slot->fd, fd, err));
    if (slot->fleeting)
        clear(slot);
    return 0;
}

static int run_statement(const struct render_request *request, int output, struct error *err) {
    struct worker_options options = request->worker;
    struct worker *worker;
    options.output = output;
    TRY(worker_start(&options, &worker, err));
    int code = worker_run(worker, WORKER_TEXT, slice_of(request->statement), request->patience, err);
    worker_stop(worker);
    return code;
}

int render(struct render_cache *cache, const struct render_request *request, uint64_t *size, int *fd,
           struct error *err) {
    uint64_t subject = subject_of(request);
    pthread_mutex_lock(&cache->lock);
    struct rendering *slot = slot_for(cache, subject);
    bool cached = slot->subject == subject && slot->state == request->state && (!fd || slot->fd >= 0) &&
                  (!slot->fleeting || time(NULL) - slot->used < FLEETING_SECONDS);
    int code = cached ? hand_out(slot, size, fd, err) : 0;
    pthread_mutex_unlock(&cache->lock);
    if (cached)
        return code;

    int output;
    TRY(unnamed_file_for_rows(request->directory, &output, err));
    code = run_statement(request, output, err);
    if (code) {
        descriptor_close(&output);
        return code;
    }
    pthread_mutex_lock(&cache->lock);
    slot = slot_for(cache, subject);
    clear(slot);
    *slot = (struct rendering){subject, request->state, descriptor_size(output), output, request->fleeting, time(NULL)};
    code = hand_out(slot, size, fd, err);
    pthread_mutex_unlock(&cache->lock);
    return code;
}

void render_cache_trim(struct render_cache *cache, bool everything) {
    pthread_mutex_lock(&cache->lock);
    for (struct rendering *slot = cache->slots; slot < cache->slots + COUNT_OF(cache->slots); slot++)
        if (slot->subject && (everything || time(NULL) - slot->used > IDLE_SECONDS))
            descriptor_close(&slot->fd);
    pthread_mutex_unlock(&cache->lock);
}
