#include "catalog/txn/owner.h"

#include "catalog/txn/disk.h"
#include "codec/base/io.h"

#include <fcntl.h>
#include <unistd.h>

enum { NOTE_MAX_BYTES = 256 * MIB };

static const char *notes_directory(const struct warehouse *warehouse, struct arena *arena) {
    return path_join(arena, warehouse->state, "owners");
}

static const char *note_path(const struct warehouse *warehouse, struct arena *arena, uint64_t owner) {
    return path_of_object(arena, notes_directory(warehouse, arena), owner);
}

static int become_owner(struct warehouse *warehouse, struct arena *arena, struct error *err) {
    enum { ATTEMPTS = 100 };
    /* Made only now, as some ways of copying a warehouse leave out empty directories. */
    TRY(disk_make_directories(arena, warehouse->objects, 0700, err));
    TRY(disk_make_directories(arena, notes_directory(warehouse, arena), 0700, err));
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t owner = owner_of_object(random_number());
        const char *note = note_path(warehouse, arena, owner);
        if (!owner || disk_exists(note) || !owner_try_lock(warehouse, owner))
            continue;
        int fd;
        TRY(io_open(arena, note, O_WRONLY | O_CREAT | O_EXCL, &fd, err));
        int code = disk_sync(notes_directory(warehouse, arena), err);
        if (code) {
            unlink(note);
            return code;
        }
        warehouse->objects_made = random_number();
        warehouse->owner = owner;
        return 0;
    }
    return fail_errno(err, "could not lock warehouse \"%s\"", warehouse->root);
}

static int note_store(struct warehouse *warehouse, struct arena *arena, const char *store, struct error *err) {
    if (!warehouse->owner)
        TRY(become_owner(warehouse, arena, err));
    if (strcmp(store, warehouse->objects) == 0)
        return 0;
    if (!map_get(&warehouse->stores, slice_of(store))) {
        int fd;
        const char *note = note_path(warehouse, arena, warehouse->owner);
        TRY(io_open(arena, note, O_WRONLY | O_APPEND, &fd, err));
        /* A NUL on either side, so that a write that was cut short spoils no other. */
        TRY(io_write(fd, (struct slice){arena_printf(arena, "%c%s", '\0', store), strlen(store) + 2}, note, err));
        TRY(disk_sync(note, err));
        *map_put(&warehouse->stores, slice_of(store)) = warehouse;
    }
    return disk_make_directories(arena, store, 0700, err);
}

int owner_use_store(struct warehouse *warehouse, struct arena *arena, const char *store, struct error *err) {
    TRY(disk_check_confined(arena, store == warehouse->objects ? store : path_parent(arena, store), store, err));
    struct arena scratch = {0};
    pthread_mutex_lock(&warehouse->owner_mutex);
    int code = note_store(warehouse, &scratch, store, err);
    pthread_mutex_unlock(&warehouse->owner_mutex);
    arena_free(&scratch);
    return code;
}

uint64_t owner_new_object(struct warehouse *warehouse) {
    return warehouse->owner << (64 - OWNER_BITS) | (warehouse->objects_made++ & UINT64_MAX >> OWNER_BITS);
}

static int read_stores(struct warehouse *warehouse, struct arena *arena, uint64_t owner, struct string_list *stores,
                       struct error *err) {
    int fd;
    struct buffer *note = buffer_in(arena);
    const char *path = note_path(warehouse, arena, owner);
    TRY(io_open(arena, path, O_RDONLY, &fd, err));
    TRY(io_read_all(fd, note, NOTE_MAX_BYTES, path, err));
    LIST_PUSH(arena, stores, warehouse->objects);
    struct slice rest = buffer_slice(note), store;
    while (slice_next_piece(&rest, '\0', &store))
        if (slice_ends_with(store, SLICE("/" WAREHOUSE_STATE)))
            LIST_PUSH(arena, stores, arena_string(arena, store));
    return 0;
}

void owner_resign(struct warehouse *warehouse, struct arena *arena) {
    struct error ignored;
    struct string_list stores = {0};
    if (!warehouse->owner || warehouse->untidy)
        return;
    if (warehouse->deleted_staged &&
        (read_stores(warehouse, arena, warehouse->owner, &stores, &ignored) || disk_sync_all(&stores, &ignored)))
        return;
    unlink(note_path(warehouse, arena, warehouse->owner));
}

int owners_list(struct warehouse *warehouse, struct arena *arena, struct owner_list *out, struct error *err) {
    struct string_list names = {0};
    TRY(disk_list(arena, notes_directory(warehouse, arena), &names, err));
    /* Under the mutex, so that a note which this handle is just making is known to be its own. */
    pthread_mutex_lock(&warehouse->owner_mutex);
    uint64_t owner;
    LIST_EACH (name, &names)
        if (object_of_name(*name, &owner) && owner >> OWNER_BITS == 0 && owner != warehouse->owner)
            LIST_PUSH(arena, out, owner);
    pthread_mutex_unlock(&warehouse->owner_mutex);
    return 0;
}

static int sweep_store(struct store_txn *txn, struct arena *arena, const char *store, uint64_t owner,
                       struct error *err) {
    struct string_list names = {0};
    TRY(disk_list(arena, store, &names, err));
    uint64_t object;
    LIST_EACH (name, &names)
        if (object_of_name(*name, &object) && owner_of_object(object) == owner &&
            !store_get(txn, KEY(SPACE_OBJECTS, object), &(struct slice){0}) && !txn->failure)
            TRY(disk_remove(path_join(arena, store, *name), err));
    return disk_sync(store, err);
}

int owner_sweep(struct warehouse *warehouse, struct arena *arena, uint64_t owner, struct error *err) {
    const char *note = note_path(warehouse, arena, owner);
    if (!disk_exists(note))
        return 0;
    struct string_list stores = {0};
    TRY(read_stores(warehouse, arena, owner, &stores, err));
    LIST_EACH (store, &stores) {
        struct store_txn txn;
        TRY(store_begin(warehouse->store, false, &txn, err));
        TRY(store_end(&txn, sweep_store(&txn, arena, *store, owner, err), err));
    }
    return disk_remove(note, err);
}
