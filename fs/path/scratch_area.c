/* Keeps scratch files, pending tables and the attributes of directories under .hivefs/scratch. */
#include "fs/path/scratch_area.h"

#include "catalog/load/load.h"
#include "catalog/meta/names.h"
#include "catalog/meta/scratch.h"
#include "codec/base/io.h"
#include "codec/base/map.h"
#include "codec/base/remove_tree.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define ATTRIBUTES ".attributes"

enum { LEFTOVERS_NAMED = 100 };

const char *scratch_area_path(struct operation *op, const struct folder *folder) {
    const char *scratch = op->volume->scratch;
    if (folder->kind == FOLDER_DATABASE)
        return arena_printf(&op->arena, "%s/%s.db", scratch, folder->database);
    return path_join(&op->arena, scratch,
                     scratch_area_name(&op->arena, folder->database, folder->table_name,
                                       folder->table ? folder->table->id : 0, folder->branch));
}

const char *scratch_area_entries(struct operation *op, const struct folder *folder) {
    return folder->kind == FOLDER_SCRATCH ? folder->scratch_area
                                          : path_join(&op->arena, folder->scratch_area, SCRATCH_ENTRIES);
}

bool scratch_area_exists(const struct folder *folder) {
    return access(folder->scratch_area, F_OK) == 0;
}

/* Makes the directories above the path's last slash. */
static int make_parents(struct operation *op, const char *path) {
    char *partial = arena_string(&op->arena, slice_of(path));
    for (char *slash = partial + strlen(op->volume->scratch); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(partial, 0700) != 0 && errno != EEXIST)
            return fail_errno(&op->err, "could not create \"%s\"", partial);
    }
    return 0;
}

/* The daemon and its workers make and move areas one at a time. Returns the descriptor that holds the lock. */
static int lock_areas(const struct operation *op) {
    int fd = open(op->volume->scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
    return fd;
}

static void unlock_areas(int fd) {
    flock(fd, LOCK_UN);
    close(fd);
}

int scratch_area_create(struct operation *op, const struct folder *folder) {
    if (folder->kind == FOLDER_SCRATCH)
        return 0;
    int lock = lock_areas(op);
    int code = make_parents(op, arena_printf(&op->arena, "%s/" SCRATCH_ENTRIES "/", folder->scratch_area));
    unlock_areas(lock);
    return code;
}

void scratch_area_remove(const struct folder *folder) {
    remove_tree(folder->scratch_area);
}

/* Where both have a file of one name, the moved one wins. */
static void merge(struct operation *op, const char *from, const char *to) {
    struct listing listing = {0};
    if (rename(from, to) == 0 || directory_list(&op->arena, from, &listing, &op->err))
        return;
    LIST_EACH (item, &listing)
        merge(op, path_join(&op->arena, from, item->name), path_join(&op->arena, to, item->name));
    rmdir(from);
}

void scratch_area_move(struct operation *op, const struct folder *from, const struct folder *to) {
    int lock = lock_areas(op);
    if (scratch_area_exists(from) && make_parents(op, to->scratch_area) == 0)
        merge(op, from->scratch_area, to->scratch_area);
    unlock_areas(lock);
}

static bool is_table(struct operation *op, const char *database, const char *name, const struct table **table) {
    struct error ignored;
    return snapshot_table(op->snapshot, &op->arena, database, name, table, &ignored) == 0;
}

int scratch_area_list(struct operation *op, struct arena *arena, const struct folder *folder, struct listing *out) {
    struct listing pending = {0};
    const struct table *table;
    if (folder->kind == FOLDER_DATABASE || folder->kind == FOLDER_PENDING)
        TRY(directory_list(arena, folder->scratch_area, &pending, &op->err));
    LIST_EACH (item, &pending)
        if (item->name[0] != '.' && (folder->table_name || !is_table(op, folder->database, item->name, &table)))
            LIST_PUSH(arena, out, *item);
    return directory_list(arena, scratch_area_entries(op, folder), out, &op->err);
}

void scratch_area_stat(struct operation *op, const struct folder *folder, struct stat *out) {
    struct stat found;
    mode_t mode = folder_is_root(folder) && !op->volume->shared ? 0700 : 0755;
    int64_t time = folder->created;
    if (folder->directory && stat(folder->directory, &found) == 0) {
        time = time_of(found.st_mtim);
        if (folder->table && is_shared(folder->table, folder->partition))
            mode = (found.st_mode & ACCESSPERMS) | S_IRWXU;
    }
    if (stat(scratch_area_entries(op, folder), &found) == 0) {
        time = MAX(time, time_of(found.st_mtim));
        if (folder->kind == FOLDER_SCRATCH) {
            mode = found.st_mode & ACCESSPERMS;
            time = time_of(found.st_mtim);
        } else if (stat(path_join(&op->arena, folder->scratch_area, ATTRIBUTES), &found) == 0) {
            mode = found.st_mode & ACCESSPERMS;
            time = time_of(found.st_ctim) >= time ? time_of(found.st_mtim) : time;
        }
    }
    *out = volume_stat(op->volume, folder->path, S_IFDIR | mode, 0, time);
}

int scratch_area_set_attributes(struct operation *op, const struct folder *folder, const struct attributes *changes) {
    struct stat now;
    scratch_area_stat(op, folder, &now);
    mode_t mode = changes->has_mode ? changes->mode : now.st_mode & ACCESSPERMS;
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, changes->has_mtime ? changes->mtime : now.st_mtim};
    if (mode == (now.st_mode & ACCESSPERMS) && !changes->has_mtime)
        return 0;
    const char *holder = folder->scratch_area;
    if (folder->kind != FOLDER_SCRATCH) {
        TRY(scratch_area_create(op, folder));
        holder = path_join(&op->arena, folder->scratch_area, ATTRIBUTES);
        if (mknod(holder, S_IFREG, 0) != 0 && errno != EEXIST)
            return errno;
    }
    return chmod(holder, mode) == 0 && utimensat(AT_FDCWD, holder, times, 0) == 0 ? 0 : errno;
}

static int name_below(struct operation *op, const char *area, const char *path, struct string_list *out) {
    struct listing listing = {0}, entries = {0};
    TRY(directory_list(&op->arena, path_join(&op->arena, area, SCRATCH_ENTRIES), &entries, &op->err));
    LIST_EACH (entry, &entries)
        if (strcmp(entry->name, PROPERTIES_FILE) != 0)
            LIST_PUSH(&op->arena, out, path_join(&op->arena, path, entry->name));
    TRY(directory_list(&op->arena, area, &listing, &op->err));
    LIST_EACH (item, &listing)
        if (item->name[0] != '.' && out->count <= LEFTOVERS_NAMED)
            TRY(name_below(op, path_join(&op->arena, area, item->name), path_join(&op->arena, path, item->name), out));
    return 0;
}

/* The top folder of every database and table, by the name of its area. */
static int find_owners(struct operation *op, struct map *owners) {
    struct database_list databases = {0};
    TRY(snapshot_databases(op->snapshot, &op->arena, &databases, &op->err));
    LIST_EACH (database, &databases) {
        const char *area = arena_printf(&op->arena, "%s.db", database->name);
        struct folder folder = {.kind = FOLDER_DATABASE,
                                .path = strcmp(database->name, DEFAULT_DATABASE) ? area : "",
                                .database = database->name};
        *map_put(owners, slice_of(area)) = arena_copy(&op->arena, &folder, sizeof folder);
        struct table_list tables = {0};
        TRY(snapshot_tables(op->snapshot, &op->arena, database->name, &tables, &op->err));
        LIST_EACH (table, &tables) {
            struct folder top = {.kind = FOLDER_TABLE, .path = path_join(&op->arena, folder.path, table->name)};
            area = arena_printf(&op->arena, "%" PRIu64, table->id);
            *map_put(owners, slice_of(area)) = arena_copy(&op->arena, &top, sizeof top);
        }
    }
    return 0;
}

/* Visits each area at the top, with NULL for an owner that is gone. They are listed before the snapshot is taken, so
 * that a new table's is not taken for a dropped one's. */
static int visit_areas(struct operation *op,
                       int (*visit)(struct operation *, const char *, const struct folder *, void *), void *context) {
    struct listing areas = {0};
    struct map *owners = map_in(&op->arena);
    TRY(directory_list(&op->arena, op->volume->scratch, &areas, &op->err));
    if (areas.count == 0)
        return 0;
    TRY(operation_take_snapshot(op));
    TRY(find_owners(op, owners));
    LIST_EACH (item, &areas)
        TRY(visit(op, path_join(&op->arena, op->volume->scratch, item->name), map_get(owners, slice_of(item->name)),
                  context));
    return 0;
}

static int collect_leftovers(struct operation *op, const char *area, const struct folder *owner, void *paths) {
    return owner ? name_below(op, area, owner->path, paths) : 0;
}

int scratch_area_name_leftovers(struct operation *op, struct buffer *out) {
    struct string_list paths = {0};
    TRY(visit_areas(op, collect_leftovers, &paths));
    for (size_t i = 0; i < MIN(paths.count, LEFTOVERS_NAMED); i++)
        buffer_printf(out, "leftover: %s is scratch, which no query reads; rename it to load it\n", paths.items[i]);
    if (paths.count > LEFTOVERS_NAMED)
        buffer_printf(out, "leftover: and more\n");
    return 0;
}

static int sweep_area(struct operation *op, const char *area, const struct folder *owner, void *unused) {
    (void)unused;
    struct listing pending = {0};
    if (!owner)
        remove_tree(area);
    else if (owner->kind == FOLDER_DATABASE)
        TRY(directory_list(&op->arena, area, &pending, &op->err));
    LIST_EACH (item, &pending) {
        struct folder from = {.scratch_area = path_join(&op->arena, area, item->name)},
                      to = {.kind = FOLDER_TABLE, .branch = ""};
        if (item->name[0] != '.' && is_table(op, owner->database, item->name, &to.table)) {
            to.scratch_area = scratch_area_path(op, &to);
            scratch_area_move(op, &from, &to);
        }
    }
    return 0;
}

int scratch_area_sweep(struct operation *op) {
    return visit_areas(op, sweep_area, NULL);
}

static void thaw(void *path) {
    struct stat stat;
    if (lstat(path, &stat) == 0)
        chmod(path, stat.st_mode & ACCESSPERMS);
}

int scratch_freeze(struct operation *op, struct arena *arena, const char *path, int *fd, struct stat *stat) {
    TRY(io_open(arena, path, O_RDONLY | O_NOFOLLOW, fd, &op->err));
    if (fstat(*fd, stat) != 0 || fchmod(*fd, stat->st_mode | SCRATCH_FROZEN) != 0)
        return fail_errno(&op->err, "could not examine \"%s\"", path);
    arena_defer(&op->arena, thaw, (void *)path);
    return 0;
}
