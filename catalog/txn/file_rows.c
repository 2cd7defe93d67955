#include "catalog/txn/file_rows.h"

#include "catalog/txn/disk.h"
#include "catalog/txn/intend.h"
#include "catalog/txn/listing.h"

struct site site_of(struct commit *commit, struct table_edit *edit, const struct partition *partition) {
    return (struct site){commit, edit, place_of(commit->view.warehouse, commit->arena, edit->table, partition)};
}

static struct store_txn *store_at(struct site *site) {
    return &site->commit->view.store;
}

static const char *row_name(const struct site *site, const struct data_file *file) {
    return site->place.listed ? file->name : file->shown_name;
}

/* A file on disk, as the commit's steps will leave it. */
static const struct data_file *listed_file(struct site *site, const char *name) {
    struct commit *commit = site->commit;
    const struct data_file *row = view_file(&commit->view, &site->place, name);
    const struct step *step = intended_step(commit, path_join(commit->arena, site->place.path, name));
    if (step)
        return step->new ? row : NULL;
    struct data_file *found = ARENA_NEW(commit->arena, struct data_file);
    if (!listing_read_one(commit->arena, &site->place, name, found))
        return NULL;
    if (row && listing_matches(row, found))
        listing_take_facts(commit->arena, &site->place, found, row);
    return found;
}

const struct data_file *site_file(struct site *site, const char *name) {
    return site->place.listed ? listed_file(site, name) : view_file(&site->commit->view, &site->place, name);
}

bool site_has_stray(struct site *site, const struct data_file *found) {
    struct data_file now;
    return listing_read_one(site->commit->arena, &site->place, found->name, &now) &&
           now.kept.inode == found->kept.inode && !intended_step(site->commit, now.path) &&
           !view_has_file_named(&site->commit->view, &site->place, found->name);
}

int site_files(struct site *site, struct file_list *out, struct error *err) {
    struct commit *commit = site->commit;
    struct file_list known = {0};
    view_files(&commit->view, &site->place, site->place.listed ? &known : out);
    if (!site->place.listed)
        return 0;
    TRY(listing_read(commit->arena, &site->place, &known, err));
    struct string_list names = {0};
    LIST_EACH (file, &known)
        LIST_PUSH(commit->arena, &names, file->name);
    strings_sort(&names);
    LIST_EACH (name, &names) {
        const struct data_file *file = listed_file(site, *name);
        if (file)
            LIST_PUSH(commit->arena, out, *file);
    }
    return 0;
}

/* Changes how many rows, and how many live ones, name an object. Returns how much more history now costs. */
static int64_t object_count(struct commit *commit, uint64_t id, int rows, int live_rows, const struct data_file *file) {
    struct object object;
    object_read(&commit->view.store, commit->arena, id, &object);
    uint64_t cost = object.live_rows ? 0 : object.size;
    object.rows += (uint64_t)(int64_t)rows;
    object.live_rows += (uint64_t)(int64_t)live_rows;
    if (file) {
        object.size = MAX(object.size, file->length);
        object.store = strcmp(file->kept.store, commit->view.warehouse->objects) == 0 ? NULL : file->kept.store;
    }
    uint64_t change = (object.live_rows || !object.rows ? 0 : object.size) - cost;
    commit->header.history_bytes += change;
    if (object.rows) {
        object_write(&commit->view.store, id, object);
        return (int64_t)change;
    }
    store_delete(&commit->view.store, KEY(SPACE_OBJECTS, id));
    seek_index_delete(commit, id);
    intend_step(commit, (struct step){STEP_DELETE_OBJECT, object.store ? object.store : commit->view.warehouse->objects,
                                      .old = id});
    return (int64_t)change;
}

void object_release(struct commit *commit, uint64_t id) {
    object_count(commit, id, -1, 0, NULL);
}

void seek_index_delete(struct commit *commit, uint64_t object) {
    for (struct store_scan scan = store_scan(KEY(SPACE_SEEK_INDEXES, object)); store_next(&commit->view.store, &scan);)
        store_delete(&commit->view.store, scan.key);
}

static void count_object(struct site *site, const struct data_file *file, int rows, int live_rows) {
    int64_t change = object_count(site->commit, file->kept.object, rows, live_rows, file);
    uint64_t *displaced = &site->edit->version.displaced_bytes;
    *displaced = (uint64_t)MAX((int64_t)*displaced + change, 0);
}

static struct row packed_row(struct site *site, struct file_record record, uint64_t birth, uint64_t death) {
    struct coder coder = coder_packing(store_at(site), site->commit->arena);
    code_file(&coder, &record);
    struct scope scope = record.left_behind ? left_behind_scope(&site->place) : site->place.scope;
    return (struct row){scope, slice_of(row_name(site, &record.file)), coder_packed(&coder), birth, death};
}

/* Keeps the table's totals and its index of pieces in step with its live rows. */
static void count_live_row(struct site *site, const struct data_file *file, int sign) {
    site->edit->changed = true;
    totals_count(&site->edit->version.totals, file, sign);
    if (!file->origin || !site->place.partition)
        return;
    const char *name =
        arena_printf(site->commit->arena, "%s/%s/%s", file->origin, site->place.partition->name, row_name(site, file));
    struct row row = {{site->place.table->id, PART_PIECES}, slice_of(name), .birth = site->commit->view.commit};
    if (sign > 0)
        rows_put(store_at(site), &row);
    else
        rows_erase(store_at(site), row.scope, row.name);
}

/* Takes out the live row of that name, and gives its birth. */
static bool take_row(struct site *site, const char *name, struct data_file *file, uint64_t *birth) {
    struct row row;
    if (!rows_find(store_at(site), site->place.scope, slice_of(name), site->commit->view.commit, &row))
        return false;
    *file = view_file_of_row(&site->commit->view, &site->place, &row).file;
    *birth = row.birth;
    rows_erase(store_at(site), site->place.scope, slice_of(name));
    count_live_row(site, file, -1);
    return true;
}

/* A row that was born in this commit has no history, and gives false. */
static bool bury(struct site *site, struct file_record record, uint64_t birth) {
    uint64_t death = site->commit->view.commit;
    struct row row = packed_row(site, record, birth, death);
    if (birth < death)
        rows_bury(store_at(site), &row, site->place.table->id);
    return birth < death;
}

int site_add(struct site *site, const struct data_file *file, struct slice seek_index, struct error *err) {
    struct step *step;
    TRY(intend_file(site->commit, &site->place, file->path, &step, err));
    step->new = file->kept.object;
    struct data_file stale;
    if (!site->place.listed)
        count_object(site, file, 1, 1);
    else if (take_row(site, file->name, &stale, &(uint64_t){0})) /* another program has removed its file */
        seek_index_delete(site->commit, stale.kept.object);
    struct row row = packed_row(site, (struct file_record){*file}, site->commit->view.commit, NEVER);
    rows_put(store_at(site), &row);
    count_live_row(site, file, 1);
    if (seek_index.size)
        store_put(store_at(site), KEY(SPACE_SEEK_INDEXES, file->kept.object, file->length), seek_index);
    return 0;
}

static void end_managed_row(struct site *site, const char *name) {
    struct data_file file;
    uint64_t birth;
    if (take_row(site, name, &file, &birth))
        count_object(site, &file, bury(site, (struct file_record){file}, birth) ? 0 : -1, -1);
}

static uint64_t birth_without_row(struct site *site, const struct data_file *file) {
    struct commit *commit = site->commit;
    void **left_behind = map_put(commit->left_behind, number_key(&site->place.scope.part));
    if (!*left_behind)
        *left_behind = listing_left_behind(&commit->view, &site->place);
    uint64_t birth = listing_left_birth(*left_behind, file);
    return birth ? birth : listing_birth(&commit->view, site->place.table->id, file->mtime);
}

static void displace(struct site *site, struct data_file file, struct step *step) {
    struct commit *commit = site->commit;
    struct data_file row;
    uint64_t birth;
    bool had_row = take_row(site, file.name, &row, &birth);
    if (had_row && (step->new || row.kept.object != file.kept.object))
        seek_index_delete(commit, row.kept.object);
    if (step->new) {
        map_remove(commit->taken, number_key(&step->new));
        step->new = 0;
        return;
    }
    if (!had_row || !listing_matches(&row, &file))
        birth = birth_without_row(site, &file);
    /* History may hold this very file already, if it was moved away and back. */
    if (disk_exists(path_of_object(commit->arena, file.kept.store, file.kept.object)))
        file.kept.object = random_number();
    *step = (struct step){STEP_SWAP, step->path, step->other, .old = file.kept.object, .number = file.kept.inode};
    bury(site, (struct file_record){file}, birth);
    count_object(site, &file, 1, 0);
    site->edit->changed = true;
}

const struct data_file *site_version(struct site *site, const struct data_file *file) {
    const struct data_file *current = site_file(site, row_name(site, file));
    bool same =
        current && (site->place.listed ? current->kept.inode == file->kept.inode : current->identity == file->identity);
    return same ? current : NULL;
}

int site_remove(struct site *site, const struct data_file *file, struct error *err) {
    const struct data_file *current = site_version(site, file);
    if (!current)
        return 0;
    struct step *step;
    TRY(intend_file(site->commit, &site->place, current->path, &step, err));
    if (site->place.listed) {
        /* Under the id by which readers that listed it when this transaction did will look for it. */
        struct data_file displaced = *current;
        displaced.kept.object = file->kept.object;
        displace(site, displaced, step);
        return 0;
    }
    if (!step->new)
        step->old = current->kept.object;
    step->new = 0;
    end_managed_row(site, current->shown_name);
    return 0;
}

int site_remove_all(struct site *site, struct error *err) {
    struct file_list files = {0};
    TRY(site_files(site, &files, err));
    LIST_EACH (file, &files)
        TRY(site_remove(site, file, err));
    return 0;
}

void site_abandon(struct site *site) {
    struct file_list files = {0};
    view_files(&site->commit->view, &site->place, &files);
    LIST_EACH (file, &files) {
        uint64_t birth;
        if (!site->place.listed) {
            end_managed_row(site, file->shown_name);
        } else if (take_row(site, file->name, file, &birth)) {
            bury(site, (struct file_record){*file, .left_behind = true}, birth);
            seek_index_delete(site->commit, file->kept.object);
        }
    }
}

void site_update(struct site *site, const struct data_file *file) {
    struct row row;
    if (file->kept.arrived ||
        !rows_find(store_at(site), site->place.scope, slice_of(row_name(site, file)), site->commit->view.commit, &row))
        return;
    struct file_record record = view_file_of_row(&site->commit->view, &site->place, &row);
    record.file.mode = file->mode;
    record.file.mtime = file->mtime;
    row = packed_row(site, record, row.birth, NEVER);
    rows_put(store_at(site), &row);
}
