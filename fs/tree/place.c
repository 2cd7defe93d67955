#include "fs/tree/place.h"

#include "catalog/meta/names.h"
#include "catalog/meta/scratch.h"
#include "catalog/table/storage.h"
#include "codec/value/parse.h"
#include "fs/tree/annex.h"
#include "fs/tree/control.h"

#include <ctype.h>

#define DATABASE_SUFFIX ".db"

static const char *lower_case(struct arena *arena, struct slice name) {
    char *lowered = arena_string(arena, name);
    for (char *c = lowered; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return lowered;
}

static int name_in_database(struct job *job, const struct folder *parent, const char *name, struct folder *out) {
    struct slice text = slice_of(name);
    if (folder_is_root(parent) && slice_ends_with(text, SLICE(DATABASE_SUFFIX))) {
        out->database = lower_case(&job->arena, (struct slice){name, text.size - strlen(DATABASE_SUFFIX)});
        return name_check("database", out->database, &job->err);
    }
    out->kind = FOLDER_PENDING;
    out->table_name = lower_case(&job->arena, text);
    return name_check("table", out->table_name, &job->err);
}

/* day=03 means day=3 for a number, as it does in a statement, unless a directory was adopted under that very name. */
static int spell_branch(struct job *job, const struct table *table, struct string_list *values, const char **out) {
    const struct column *key = &table->partition_keys.items[values->count - 1];
    const char **last = &values->items[values->count - 1];
    *out = partition_name(&job->arena, table, values->items, values->count);
    if (!*last || snapshot_branches(job->snapshot, &job->arena, table, *out, NULL, &job->err) == 0)
        return 0;
    struct value value;
    struct slice text;
    if (parse_primitive(key->type, slice_of(*last), &value) != READ_EXACT)
        return fail(&job->err, EINVAL, "\"%s\" is no value of the partition key %s, which is %s", *last, key->name,
                    type_name(&job->arena, key->type));
    TRY(partition_value_text(&job->arena, key->type, value, &text, &job->err));
    *last = arena_string(&job->arena, text);
    *out = partition_name(&job->arena, table, values->items, values->count);
    return 0;
}

static int name_in_table(struct job *job, const struct folder *parent, const char *name, struct folder *out) {
    out->branch = path_join(&job->arena, parent->branch, name);
    out->depth++;
    if (parent->kind == FOLDER_PENDING) {
        const char *equals = strchr(name, '=');
        if (!equals)
            return fail(&job->err, EINVAL, "a directory in a table is a partition, named key=value");
        return name_check("partition key", lower_case(&job->arena, slice_between(name, equals)), &job->err);
    }
    if (!table_has_files(parent->table))
        return fail(&job->err, EPERM, "\"%s\" has no partition directories", parent->table_name);
    struct string_list values = {0};
    TRY(partition_name_parse(&job->arena, parent->table, out->branch, &values, &job->err));
    TRY(spell_branch(job, parent->table, &values, &out->branch));
    out->directory = path_join(&job->arena, parent->table->directory, out->branch);
    return 0;
}

int folder_named(struct job *job, const struct folder *parent, const char *name, struct folder *out) {
    *out = *parent;
    out->path = path_join(&job->arena, parent->path, name);
    out->directory = NULL;
    TRY(parent->kind == FOLDER_DATABASE ? name_in_database(job, parent, name, out)
                                        : name_in_table(job, parent, name, out));
    out->annex = annex_path(job, out);
    return 0;
}

static int find_database(struct job *job, struct folder *folder) {
    const struct database *database;
    TRY(snapshot_database(job->snapshot, &job->arena, folder->database, &database, &job->err));
    folder->directory = database->directory;
    folder->created = database->created;
    return 0;
}

static int find_table(struct job *job, struct folder *folder) {
    TRY(snapshot_table(job->snapshot, &job->arena, folder->database, folder->table_name, &folder->table, &job->err));
    folder->kind = FOLDER_TABLE;
    folder->directory = folder->table->directory;
    folder->created = folder->table->created;
    folder->annex = annex_path(job, folder);
    return 0;
}

static int find_branch(struct job *job, struct folder *folder) {
    if (!folder_is_leaf(folder))
        return snapshot_branches(job->snapshot, &job->arena, folder->table, folder->branch, NULL, &job->err);
    TRY(snapshot_partition(job->snapshot, &job->arena, folder->table, folder->branch, &folder->partition, &job->err));
    folder->directory = folder->partition->directory;
    folder->created = folder->partition->created;
    return 0;
}

static int find_subfolder(struct job *job, const struct folder *parent, const char *name, struct folder *out) {
    if (parent->kind == FOLDER_SCRATCH || folder_is_leaf(parent) || folder_named(job, parent, name, out))
        return ENOENT;
    if (out->kind == FOLDER_DATABASE)
        return strcmp(out->database, DEFAULT_DATABASE) == 0 ? ENOENT : find_database(job, out);
    if (out->kind == FOLDER_TABLE)
        return find_branch(job, out);
    int code = out->depth ? ENOENT : find_table(job, out);
    return code == ENOENT && annex_exists(out) ? 0 : code;
}

static void find_scratch(struct place *place) {
    place->kind = PLACE_NOTHING;
    if (lstat(place->scratch, &place->scratch_stat) != 0)
        return;
    if (S_ISREG(place->scratch_stat.st_mode))
        place->kind = PLACE_SCRATCH;
    if (S_ISDIR(place->scratch_stat.st_mode)) {
        place->kind = PLACE_FOLDER;
        place->folder = (struct folder){FOLDER_SCRATCH, place->path, place->parent.database, .annex = place->scratch};
    }
}

static int find_in(struct job *job, const struct folder *parent, const char *name, struct place *out) {
    *out = (struct place){PLACE_CONTROL, path_join(&job->arena, parent->path, name), name, *parent};
    out->scratch = path_join(&job->arena, annex_entries(job, parent), name);
    out->control = control_named(name, parent);
    if (out->control && control_belongs(out->control, parent))
        return 0;
    out->kind = PLACE_FOLDER;
    int code = find_subfolder(job, parent, name, &out->folder);
    if (code == ENOENT && folder_is_leaf(parent)) {
        out->kind = PLACE_DATA;
        code = snapshot_file(job->snapshot, &job->arena, parent->table, parent->partition, name, &out->file, &job->err);
    }
    if (code && code != ENOENT)
        return code;
    job->err.code = 0;
    if (code) {
        out->file = NULL;
        find_scratch(out);
    }
    return 0;
}

static int check_is_folder(const struct place *place) {
    return place->kind == PLACE_FOLDER ? 0 : place->kind == PLACE_NOTHING ? ENOENT : ENOTDIR;
}

int place_find(struct job *job, const char *path, struct place *out) {
    const char *directory = warehouse_path(job->tree->warehouse);
    struct folder folder = {FOLDER_DATABASE, "", DEFAULT_DATABASE, .branch = "", .directory = directory};
    folder.annex = annex_path(job, &folder);
    *out = (struct place){PLACE_FOLDER, "", "", folder, folder};
    struct slice rest = path[0] ? slice_of(path) : (struct slice){0}, name;
    while (slice_next_piece(&rest, '/', &name)) {
        TRY(check_is_folder(out));
        folder = out->folder;
        TRY(find_in(job, &folder, arena_string(&job->arena, name), out));
    }
    return 0;
}

int place_begin_job(struct job *job, struct tree *tree, struct caller *caller, const char *path, struct place *out) {
    TRY(job_begin(job, tree, caller));
    TRY(job_check_owner(job));
    return place_find(job, path, out);
}

int folder_find(struct job *job, const char *path, struct folder *out) {
    struct place place;
    TRY(place_find(job, path, &place));
    *out = place.folder;
    return check_is_folder(&place);
}

int place_lock(struct job *job, const char *operation, struct place *place) {
    const struct folder *folder = place->kind == PLACE_FOLDER ? &place->folder : &place->parent;
    struct table_name table = folder_table_name(folder);
    TRY(job_begin_change(job, operation, &table, table.name ? 1 : 0));
    return place_find(job, place->path, place);
}

bool folder_takes_as_scratch(const struct folder *folder, const char *name, bool is_directory) {
    bool is_partition = is_directory && folder->table_name && strchr(name, '=') && !name_is_hidden(name);
    return folder->kind == FOLDER_SCRATCH || (!is_partition && name_is_scratch(name));
}

static void add_listed(struct arena *arena, struct listing *listing, const char *name, bool is_directory) {
    LIST_PUSH(arena, listing, (struct listed){arena_string(arena, slice_of(name)), is_directory});
}

static int list_database(struct job *job, struct arena *arena, const struct folder *folder, struct listing *out) {
    struct database_list databases = {0};
    struct table_list tables = {0};
    if (folder_is_root(folder))
        TRY(snapshot_databases(job->snapshot, &job->arena, &databases, &job->err));
    TRY(snapshot_tables(job->snapshot, &job->arena, folder->database, &tables, &job->err));
    LIST_EACH (database, &databases)
        if (strcmp(database->name, DEFAULT_DATABASE) != 0)
            add_listed(arena, out, arena_printf(&job->arena, "%s" DATABASE_SUFFIX, database->name), true);
    LIST_EACH (table, &tables)
        add_listed(arena, out, table->name, true);
    return 0;
}

int folder_list(struct job *job, struct arena *arena, const struct folder *folder, struct listing *out) {
    if (folder->kind == FOLDER_DATABASE)
        return list_database(job, arena, folder, out);
    struct file_list files = {0};
    struct string_list branches = {0};
    if (folder_is_leaf(folder))
        TRY(snapshot_files(job->snapshot, &job->arena, folder->table, folder->partition, &files, &job->err));
    else if (folder->table && table_has_files(folder->table))
        TRY(snapshot_branches(job->snapshot, &job->arena, folder->table, folder->branch, &branches, &job->err));
    LIST_EACH (file, &files)
        add_listed(arena, out, file->shown_name, false);
    LIST_EACH (branch, &branches)
        add_listed(arena, out, *branch, true);
    return 0;
}
