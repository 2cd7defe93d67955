/* Reads a file's text by offset. The seek index cuts a file into segments, and a long segment is cut further into
 * windows. Decoded windows are cached. A cursor decodes a segment from its start, and is kept so that the next window
 * of a long one continues from there. */
#include "codec/format/random_access.h"

#include "codec/base/io.h"
#include "codec/base/list.h"
#include "codec/base/memory.h"
#include "codec/base/threads.h"
#include "codec/format/reader.h"
#include "codec/format/seek_index.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { WINDOW_BYTES = 2 * MIB, MAX_HELPERS = 16, SPARE_SLOTS = 8, HELPER_IDLE_SECONDS = 1 };
enum { AHEAD_PER_HELPER = 4, MOST_AHEAD = MAX_HELPERS * AHEAD_PER_HELPER, LONGEST_SHARED_SEGMENT = 16 }; /* windows */

#define SPILL_MAX_TEXT_BYTES (4 * GIB)

struct text_window {
    uint64_t offset; /* in the text */
    size_t size;
    struct file_range segment;
    size_t first;            /* its segment's first window */
    struct cache_slot *slot; /* or NULL */
    bool spilled;
};

struct cache_slot {
    struct text_window *window; /* or NULL */
    bool loading;
    size_t users;
    uint64_t last_use;
    struct buffer *text;
};

struct decode_cursor {
    struct file_reader *reader;
    bool busy;
    size_t next; /* the window that it would decode next, or will when it is no longer busy; 0 if it must restart */
    struct slice pending;
    uint64_t last_use;
};

struct random_access {
    struct arena arena;
    struct stored_file file;
    uint64_t text_size;
    struct {
        LIST_OF(struct text_window);
    } windows;
    size_t cores;
    size_t reach; /* how many windows are decoded ahead of a sequential reader */

    pthread_mutex_t lock; /* guards the rest, and each window's slot */
    pthread_cond_t changed;
    struct cache_slot *slots;
    struct decode_cursor *cursors;
    size_t slot_count, cursor_count;
    uint64_t clock;
    size_t last_window, ahead_next, ahead_end;
    size_t helpers;
    bool closing;
    /* A long segment, such as a whole gzip file, can only be entered at its start. Once readers have skipped about in
     * one, what is decoded on the way is kept in a temporary file. */
    size_t skips;
    FILE *spill;
};

static void cut_windows(struct random_access *access, struct slice index) {
    struct seek_point from = {0, 0}, last = {access->text_size, WHOLE_FILE.end};
    for (size_t i = 0, count = seek_index_count(index); i <= count; i++) {
        struct seek_point to = i < count ? seek_index_get(index, i) : last;
        if (to.text <= from.text || to.text > last.text)
            continue;
        size_t first = access->windows.count;
        for (uint64_t offset = from.text; offset < to.text; offset += WINDOW_BYTES)
            LIST_PUSH(&access->arena, &access->windows,
                      (struct text_window){.offset = offset,
                                           .size = MIN(to.text - offset, WINDOW_BYTES),
                                           .segment = {from.stored, to.stored},
                                           .first = first});
        from = to;
    }
}

/* One thread at a time decodes a segment, so to keep them all busy the reach must span a segment for each. */
static size_t choose_reach(const struct random_access *access, size_t segments) {
    size_t usual_segment = howmany(access->windows.count, segments);
    size_t each = usual_segment <= LONGEST_SHARED_SEGMENT ? MAX(usual_segment, AHEAD_PER_HELPER) : AHEAD_PER_HELPER;
    return MIN(access->cores * each, MOST_AHEAD);
}

struct random_access *random_access_open(const struct stored_file *file, const struct file_summary *summary) {
    struct random_access *access = memory_zeroed(sizeof *access);
    *access = (struct random_access){.file = *file,
                                     .text_size = summary->text_size,
                                     .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .changed = PTHREAD_COND_INITIALIZER};
    struct arena *arena = &access->arena;
    access->file.source.name = arena_string(arena, slice_of(file->source.name));
    if (stored_file_is_plain(file))
        return access;
    cut_windows(access, summary->index);
    access->cores = MIN(threads_available(), MAX_HELPERS);
    access->reach = choose_reach(access, seek_index_count(summary->index) + 1);
    access->slot_count = MIN(access->reach + SPARE_SLOTS, access->windows.count);
    access->slots = ARENA_ARRAY(arena, struct cache_slot, access->slot_count);
    for (size_t i = 0; i < access->slot_count; i++)
        access->slots[i].text = buffer_in(arena);
    access->cursor_count = MIN(access->cores + 2, access->windows.count);
    access->cursors = ARENA_ARRAY(arena, struct decode_cursor, access->cursor_count);
    for (size_t i = 0; i < access->cursor_count; i++)
        access->cursors[i].reader = file_reader_new(arena);
    return access;
}

void random_access_close(struct random_access *access) {
    if (!access)
        return;
    pthread_mutex_lock(&access->lock);
    access->closing = true;
    pthread_cond_broadcast(&access->changed);
    while (access->helpers)
        pthread_cond_wait(&access->changed, &access->lock);
    pthread_mutex_unlock(&access->lock);
    if (access->spill)
        fclose(access->spill);
    arena_free(&access->arena);
    free(access);
}

static int fail_changed(const struct random_access *access, struct error *err) {
    return fail(err, EBADMSG, "could not read \"%s\": it has changed or been cut short", access->file.source.name);
}

static int decode_window(const struct random_access *access, struct decode_cursor *cursor, size_t index,
                         struct buffer *text, struct error *err) {
    const struct text_window *window = &access->windows.items[index];
    if (window->first == index) {
        cursor->pending.size = 0;
        TRY(file_reader_start_range(cursor->reader, &access->file, &(struct read_options){.exact = true},
                                    window->segment, err));
    }
    for (text->size = 0; text->size < window->size;) {
        if (cursor->pending.size == 0) {
            struct chunk chunk;
            TRY(file_reader_next(cursor->reader, &chunk, err));
            if (chunk.text.size == 0)
                return fail_changed(access, err);
            cursor->pending = chunk.text;
        }
        size_t size = MIN(cursor->pending.size, window->size - text->size);
        buffer_append(text, (struct slice){cursor->pending.data, size});
        cursor->pending = slice_skip(cursor->pending, size);
    }
    return 0;
}

/* The functions from here on are called with the lock held, and let go of it while they decode or wait. */

/* Prefers the cursor that is nearest before the window, even if it must be waited for. Sets *from to where it is. */
static struct decode_cursor *choose_cursor(struct random_access *access, size_t index, size_t *from) {
    struct decode_cursor *chosen = NULL;
    size_t first = *from = access->windows.items[index].first;
    for (struct decode_cursor *cursor = access->cursors; cursor < access->cursors + access->cursor_count; cursor++) {
        if (cursor->next > *from && cursor->next <= index) {
            chosen = cursor;
            *from = cursor->next;
        } else if (*from == first && !cursor->busy && (!chosen || cursor->last_use < chosen->last_use)) {
            chosen = cursor;
        }
    }
    return chosen;
}

/* Whether an earlier window of the segment has a slot and has yet to be decoded: its cursor will then be at hand. */
static bool follows_loading_window(const struct random_access *access, size_t index) {
    const struct text_window *window = &access->windows.items[index];
    return window->first != index && window[-1].slot && window[-1].slot->loading;
}

static int decode_up_to(struct random_access *access, size_t index, struct buffer *text, struct error *err) {
    struct decode_cursor *cursor;
    size_t from;
    while (follows_loading_window(access, index) || !(cursor = choose_cursor(access, index, &from)) || cursor->busy)
        pthread_cond_wait(&access->changed, &access->lock);
    if (from < index && ++access->skips == 2 && access->text_size <= SPILL_MAX_TEXT_BYTES)
        access->spill = tmpfile();
    FILE *spill = from < index ? access->spill : NULL;
    cursor->busy = true;
    cursor->next = index + 1;
    int code = 0;
    for (size_t i = from; i <= index && code == 0; i++) {
        struct text_window *window = &access->windows.items[i];
        bool keep = spill && !window->spilled;
        pthread_mutex_unlock(&access->lock);
        code = decode_window(access, cursor, i, text, err);
        struct error ignored; /* without the copy, reads are only slower */
        keep = keep && code == 0 && io_write_at(fileno(spill), buffer_slice(text), window->offset, "", &ignored) == 0;
        pthread_mutex_lock(&access->lock);
        window->spilled |= keep;
    }
    bool continues = code == 0 && index + 1 < access->windows.count && access->windows.items[index + 1].first <= index;
    cursor->busy = false;
    cursor->next = continues ? index + 1 : 0;
    cursor->last_use = continues ? ++access->clock : 0;
    return code;
}

static int read_spilled(struct random_access *access, const struct text_window *window, struct buffer *text,
                        struct error *err) {
    int fd = fileno(access->spill);
    pthread_mutex_unlock(&access->lock);
    int code = io_read_at(fd, text->data, window->size, window->offset, &text->size, access->file.source.name, err);
    pthread_mutex_lock(&access->lock);
    return code;
}

static bool is_ahead(const struct random_access *access, const struct text_window *window) {
    return window && window > access->windows.items + access->last_window &&
           window < access->windows.items + access->ahead_end;
}

static struct cache_slot *least_used_slot(struct random_access *access) {
    struct cache_slot *chosen = NULL;
    for (struct cache_slot *slot = access->slots; slot < access->slots + access->slot_count; slot++)
        if (!slot->loading && slot->users == 0 && !is_ahead(access, slot->window) &&
            (!chosen || slot->last_use < chosen->last_use))
            chosen = slot;
    return chosen;
}

static int load(struct random_access *access, size_t index, struct cache_slot *slot, struct error *err) {
    struct text_window *window = &access->windows.items[index];
    if (slot->window)
        slot->window->slot = NULL;
    *slot = (struct cache_slot){.window = window, .loading = true, .last_use = ++access->clock, .text = slot->text};
    window->slot = slot;
    slot->text->size = 0;
    int code = buffer_try_reserve(slot->text, window->size, err);
    if (code == 0)
        code = window->spilled ? read_spilled(access, window, slot->text, err)
                               : decode_up_to(access, index, slot->text, err);
    slot->loading = false;
    if (code) {
        window->slot = NULL;
        slot->window = NULL;
    }
    pthread_cond_broadcast(&access->changed);
    return code;
}

/* The next window that a sequential reader will want and that need not wait for another; or ahead_end. */
static size_t next_to_decode(struct random_access *access) {
    const struct text_window *windows = access->windows.items;
    while (access->ahead_next < access->ahead_end && windows[access->ahead_next].slot)
        access->ahead_next++;
    for (size_t i = access->ahead_next; i < access->ahead_end; i++) {
        bool can_start = i == access->ahead_next || windows[i].first == i || windows[i - 1].slot;
        if (!windows[i].slot && can_start && !follows_loading_window(access, i))
            return i;
    }
    return access->ahead_end;
}

static bool decode_ahead(struct random_access *access) {
    size_t index = next_to_decode(access);
    struct cache_slot *slot = index < access->ahead_end ? least_used_slot(access) : NULL;
    if (!slot)
        return false;
    struct error ignored; /* the reader will meet it again */
    if (load(access, index, slot, &ignored))
        access->ahead_end = 0;
    return true;
}

static void *help(void *argument) {
    struct random_access *access = argument;
    pthread_mutex_lock(&access->lock);
    while (!access->closing) {
        if (decode_ahead(access))
            continue;
        struct timespec deadline;
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_sec += HELPER_IDLE_SECONDS;
        if (pthread_cond_clockwait(&access->changed, &access->lock, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT)
            break;
    }
    access->helpers--;
    pthread_cond_broadcast(&access->changed);
    pthread_mutex_unlock(&access->lock);
    return NULL;
}

/* The kernel's read-ahead arrives slightly out of order, so a step back of one window does not end a sequence. */
static void note_read(struct random_access *access, size_t index) {
    size_t last = access->last_window;
    if (index == last || (index + 1 == last && access->ahead_end))
        return;
    access->last_window = index;
    access->ahead_next = index + 1;
    bool sequential = index > last && index - last <= (access->ahead_end ? access->reach : 1);
    access->ahead_end = sequential ? MIN(index + 1 + access->reach, access->windows.count) : 0;
    pthread_t thread;
    while (access->helpers < access->cores && access->ahead_next + access->helpers < access->ahead_end &&
           thread_start_beside(&thread, help, access) == 0) {
        pthread_detach(thread);
        access->helpers++;
    }
    pthread_cond_broadcast(&access->changed);
}

static int copy_from_window(struct random_access *access, size_t index, uint64_t offset, size_t size, char *into,
                            struct error *err) {
    const struct text_window *window = &access->windows.items[index];
    note_read(access, index);
    while (!window->slot || window->slot->loading) {
        struct cache_slot *slot = window->slot ? NULL : least_used_slot(access);
        if (slot)
            TRY(load(access, index, slot, err));
        else
            pthread_cond_wait(&access->changed, &access->lock);
    }
    struct cache_slot *slot = window->slot;
    slot->users++;
    slot->last_use = ++access->clock;
    pthread_mutex_unlock(&access->lock);
    memcpy(into, slot->text->data + (offset - window->offset), size);
    pthread_mutex_lock(&access->lock);
    bool was_last_free = slot->users == 1 && !least_used_slot(access);
    slot->users--;
    if (was_last_free)
        pthread_cond_broadcast(&access->changed);
    return 0;
}

static size_t window_at(const struct random_access *access, uint64_t offset) {
    size_t low = 0;
    for (size_t high = access->windows.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(access->windows.items[middle].offset <= offset ? &low : &high) = middle;
    }
    return low;
}

int random_access_read(struct random_access *access, uint64_t offset, size_t size, char *into, size_t *got,
                       struct error *err) {
    size = offset < access->text_size ? MIN(size, access->text_size - offset) : 0;
    if (stored_file_is_plain(&access->file)) {
        *got = size;
        return size ? byte_source_read(&access->file.source, offset, size, into, err) : 0;
    }
    *got = 0;
    pthread_mutex_lock(&access->lock);
    int code = stored_file_read_metadata(&access->arena, &access->file, err);
    for (size_t index = window_at(access, offset); *got < size && code == 0; index++) {
        const struct text_window *window = &access->windows.items[index];
        size_t part = MIN(size - *got, window->offset + window->size - (offset + *got));
        code = copy_from_window(access, index, offset + *got, part, into + *got, err);
        *got += part;
    }
    pthread_mutex_unlock(&access->lock);
    return code;
}
