#include "catalog/meta/store.h"

#include "codec/base/memory.h"

#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <lmdb.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_READERS = 1000, READER_SLOT_BYTES = 64, READER_TABLE_BYTES = (MAX_READERS + 24) * READER_SLOT_BYTES };

struct store {
    char *path;
    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t unused;
    size_t users; /* while there are any, `env` stays */
    MDB_env *env;
};

struct key key_of_bytes(struct slice bytes) {
    struct key key;
    key.size = 0;
    key_extend(&key, bytes);
    return key;
}

void key_extend(struct key *key, struct slice bytes) {
    assert(bytes.size <= KEY_MAX - key->size);
    if (bytes.size)
        memcpy(key->bytes + key->size, bytes.data, bytes.size);
    key->size += bytes.size;
}

struct key key_of_numbers(const uint64_t *space_and_numbers, size_t count) {
    struct key key = key_of_bytes((struct slice){&(char){(char)space_and_numbers[0]}, 1});
    for (size_t i = 1; i < count; i++) {
        uint64_t ordered = htobe64(space_and_numbers[i]);
        key_extend(&key, (struct slice){(const char *)&ordered, sizeof ordered});
    }
    return key;
}

uint64_t key_number(const struct key *key, size_t position) {
    uint64_t ordered;
    memcpy(&ordered, key->bytes + 1 + position * sizeof ordered, sizeof ordered);
    return be64toh(ordered);
}

static int fail_store(struct error *err, int status, const char *action) {
    int code = status > 0 ? status : status == MDB_MAP_FULL ? EFBIG : EIO;
    return fail(err, code, "could not %s the catalog: %s", action, mdb_strerror(status));
}

/* Only address space, but `ulimit -v` counts it. */
static size_t map_size(void) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    return MIN(256 * GIB, limit.rlim_cur / 8 / MIB * MIB);
}

/* LMDB maps its reader table from a sparse file, which a full disk would turn into SIGBUS. */
static int allocate_reader_table(const char *path) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s-lock", path);
    int fd = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    int status = lseek(fd, 0, SEEK_END) < READER_TABLE_BYTES ? posix_fallocate(fd, 0, READER_TABLE_BYTES) : 0;
    close(fd);
    return status;
}

static int open_environment(MDB_env **env, const char *path) {
    int fd;
    TRY(allocate_reader_table(path));
    TRY(mdb_env_create(env));
    TRY(mdb_env_set_mapsize(*env, map_size()));
    TRY(mdb_env_set_maxreaders(*env, MAX_READERS));
    TRY(mdb_env_open(*env, path, MDB_NOSUBDIR | MDB_NOTLS, 0600));
    TRY(mdb_env_get_fd(*env, &fd));
    fcntl(fd, F_SETFD, FD_CLOEXEC); /* LMDB leaves this one open for a user's TRANSFORM script to scribble on */
    return 0;
}

int store_open(const char *path, struct store **out, struct error *err) {
    struct store *store = memory_zeroed(sizeof *store);
    *store = (struct store){memcpy(memory_zeroed(strlen(path) + 1), path, strlen(path)), PTHREAD_MUTEX_INITIALIZER,
                            PTHREAD_COND_INITIALIZER};
    int status = open_environment(&store->env, path);
    if (status) {
        store_close(store);
        return fail_store(err, status, "open");
    }
    *out = store;
    return 0;
}

void store_close(struct store *store) {
    if (!store)
        return;
    mdb_env_close(store->env);
    free(store->path);
    free(store);
}

/* NULL if it could not be opened again. */
static MDB_env *start_using(struct store *store) {
    pthread_mutex_lock(&store->mutex);
    store->users++;
    pthread_mutex_unlock(&store->mutex);
    return store->env;
}

static void stop_using(struct store *store) {
    pthread_mutex_lock(&store->mutex);
    if (--store->users == 0)
        pthread_cond_broadcast(&store->unused);
    pthread_mutex_unlock(&store->mutex);
}

int store_copy(struct store *store, const char *path, struct error *err) {
    int status = start_using(store) ? mdb_env_copy2(store->env, path, MDB_CP_COMPACT) : MDB_PANIC;
    stop_using(store);
    return status ? fail_store(err, status, "copy") : 0;
}

void store_forget_dead_readers(struct store *store) {
    mdb_reader_check(start_using(store), NULL);
    stop_using(store);
}

static int try_to_begin(struct store *store, bool writing, MDB_txn **txn) {
    int status = start_using(store) ? mdb_txn_begin(store->env, NULL, writing ? 0 : MDB_RDONLY, txn) : MDB_PANIC;
    if (status)
        stop_using(store);
    return status;
}

/* After one failed write of its last page, LMDB refuses everything until it is opened again. A mount must outlive that.
 * The wait has an end because this very thread may be inside another transaction. */
static void reopen(struct store *store) {
    struct timespec deadline = {time(NULL) + 2};
    pthread_mutex_lock(&store->mutex);
    while (store->users && pthread_cond_timedwait(&store->unused, &store->mutex, &deadline) == 0)
        continue;
    if (!store->users) {
        mdb_env_close(store->env);
        store->env = NULL;
        if (open_environment(&store->env, store->path)) {
            mdb_env_close(store->env);
            store->env = NULL;
        }
    }
    pthread_mutex_unlock(&store->mutex);
}

int store_begin(struct store *store, bool writing, struct store_txn *txn, struct error *err) {
    *txn = (struct store_txn){.store = store};
    MDB_dbi main_database;
    int status = try_to_begin(store, writing, &txn->txn);
    if (status == MDB_PANIC) {
        reopen(store);
        status = try_to_begin(store, writing, &txn->txn);
    }
    if (status)
        return fail_store(err, status, "read");
    txn->failure = mdb_dbi_open(txn->txn, NULL, 0, &main_database);
    if (!txn->failure)
        txn->failure = mdb_cursor_open(txn->txn, main_database, &txn->cursor);
    return txn->failure ? store_end(txn, 0, err) : 0;
}

int store_catch_up(struct store *store, struct error *err) {
    struct store_txn txn;
    TRY(store_begin(store, true, &txn, err));
    return store_end(&txn, 0, err);
}

static void release_scratch(struct store_txn *txn) {
    mdb_cursor_close(txn->cursor);
    buffer_free(&txn->packed);
}

int store_end(struct store_txn *txn, int code, struct error *err) {
    release_scratch(txn);
    mdb_txn_abort(txn->txn);
    stop_using(txn->store);
    return txn->failure ? fail_store(err, txn->failure, "use") : code;
}

int store_commit(struct store_txn *txn, struct error *err) {
    if (txn->failure)
        return store_end(txn, 0, err);
    release_scratch(txn);
    int status = mdb_txn_commit(txn->txn);
    stop_using(txn->store);
    return status ? fail_store(err, status, "write") : 0;
}

void store_mark_damaged(struct store_txn *txn) {
    if (!txn->failure)
        txn->failure = MDB_CORRUPTED;
}

/* On success `key` is the one that was found. */
static bool move_cursor(struct store_txn *txn, MDB_cursor_op how, struct key *key, struct slice *value) {
    txn->cursor_user = NULL;
    if (txn->failure)
        return false;
    MDB_val found_key = {key->size, key->bytes}, found_value;
    int status = mdb_cursor_get(txn->cursor, &found_key, &found_value, how);
    if (status) {
        txn->failure = status == MDB_NOTFOUND ? 0 : status;
        return false;
    }
    if (how != MDB_SET) {
        key->size = MIN(found_key.mv_size, KEY_MAX);
        memmove(key->bytes, found_key.mv_data, key->size);
    }
    *value = (struct slice){found_value.mv_data, found_value.mv_size};
    return true;
}

bool store_get(struct store_txn *txn, struct key key, struct slice *value) {
    return move_cursor(txn, MDB_SET, &key, value);
}

void store_put(struct store_txn *txn, struct key key, struct slice value) {
    txn->cursor_user = NULL;
    MDB_val stored_key = {key.size, key.bytes}, stored_value = {value.size, (void *)value.data};
    if (!txn->failure)
        txn->failure = mdb_cursor_put(txn->cursor, &stored_key, &stored_value, 0);
}

void store_delete(struct store_txn *txn, struct key key) {
    if (store_get(txn, key, &(struct slice){0}))
        txn->failure = mdb_cursor_del(txn->cursor, 0);
}

struct store_scan store_scan(struct key prefix) {
    return (struct store_scan){.prefix_size = prefix.size, .key = prefix};
}

void store_scan_from(struct store_scan *scan, struct key key) {
    scan->key = key;
    scan->started = false;
}

static bool arrive(struct store_txn *txn, struct store_scan *scan, const struct key *found) {
    if (!slice_starts_with(key_slice(found), (struct slice){scan->key.bytes, scan->prefix_size}))
        return false;
    scan->key.size = 0;
    key_extend(&scan->key, key_slice(found));
    scan->started = true;
    txn->cursor_user = scan;
    return true;
}

bool store_next(struct store_txn *txn, struct store_scan *scan) {
    struct key found = key_of_bytes(key_slice(&scan->key));
    bool at_current = scan->started && txn->cursor_user == scan;
    if (!at_current) {
        if (!move_cursor(txn, MDB_SET_RANGE, &found, &scan->value))
            return false;
        at_current = scan->started && slice_equal(key_slice(&found), key_slice(&scan->key));
    }
    return (!at_current || move_cursor(txn, MDB_NEXT, &found, &scan->value)) && arrive(txn, scan, &found);
}

bool store_last_until(struct store_txn *txn, struct store_scan *scan, struct key key) {
    struct key found = key;
    bool any_from_there = move_cursor(txn, MDB_SET_RANGE, &found, &scan->value);
    bool exact = any_from_there && slice_equal(key_slice(&found), key_slice(&key));
    return (exact || move_cursor(txn, any_from_there ? MDB_PREV : MDB_LAST, &found, &scan->value)) &&
           arrive(txn, scan, &found);
}
