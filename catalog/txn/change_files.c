#include "catalog/txn/change.h"
#include "catalog/txn/disk.h"
#include "catalog/txn/intend.h"
#include "catalog/txn/listing.h"
#include "catalog/txn/snapshot_state.h"

int change_site(struct commit *commit, const struct change *change, struct site *site, struct error *err) {
    struct table_edit *edit;
    TRY(commit_table(commit, change->table, &edit, err));
    struct partition *partition = NULL;
    if (change->partition) {
        partition = view_partition(&commit->view, edit->table, change->partition->name);
        if (!partition) {
            partition = arena_copy(commit->arena, change->partition, sizeof *partition);
            TRY(partition_complete(commit->arena, edit->table, partition, err));
            if (change->role == CHANGE_ADDITION)
                TRY(partition_add(commit, edit, partition, err));
        }
    }
    *site = site_of(commit, edit, partition);
    return 0;
}

static int make_removal(struct commit *commit, const struct change *change, struct error *err) {
    struct site site;
    TRY(change_site(commit, change, &site, err));
    return site_remove(&site, change->file, err);
}

int txn_remove_file(struct txn *txn, const struct table *table, const struct partition *partition,
                    const struct data_file *file, struct error *err) {
    TRY(check_writable(table, partition, err));
    txn_note(txn, (struct change){make_removal, CHANGE_REMOVAL, table, partition, file});
    return 0;
}

/* Spark or Hive, reading the directory, would count strays among the rows that replace them. */
static int make_clearing(struct commit *commit, const struct change *change, struct error *err) {
    struct site site;
    TRY(change_site(commit, change, &site, err));
    site.edit->changed = true;
    struct file_list found = {0};
    if (!site.place.listed && table_is_on_disk(site.place.table))
        TRY(listing_read(commit->arena, &site.place, &found, err));
    LIST_EACH (file, &found)
        if (!intended_step(commit, file->path) && site_has_stray(&site, file))
            *map_put(commit->file_steps, slice_of(file->path)) =
                intend_step(commit, (struct step){STEP_SET_ASIDE, file->path, .number = file->kept.inode});
    return 0;
}

static int clear_place(struct txn *txn, const struct table *table, const struct partition *partition,
                       struct error *err) {
    TRY(check_writable(table, partition, err));
    struct place place = place_of(txn->warehouse, &txn->arena, table, partition);
    struct file_list files = {0};
    TRY(snapshot_files_to_clear(txn->snapshot, &txn->arena, &place, &files, err));
    LIST_EACH (file, &files)
        TRY(txn_remove_file(txn, table, partition, file, err));
    txn_note(txn, (struct change){make_clearing, CHANGE_REMOVAL, table, partition});
    return 0;
}

int txn_clear(struct txn *txn, const struct table *table, const struct partition *partition, struct error *err) {
    TXN_HOLD(txn);
    if (partition || !table->partition_keys.count)
        return clear_place(txn, table, partition, err);
    struct partition_list partitions;
    TRY(snapshot_partitions(txn->snapshot, &txn->arena, table, "", &partitions, err));
    LIST_EACH (each, &partitions)
        TRY(clear_place(txn, table, each, err));
    return 0;
}

static int make_pieces_removal(struct commit *commit, const struct change *change, struct error *err) {
    struct table_edit *edit;
    TRY(commit_table(commit, change->table, &edit, err));
    struct slice prefix = slice_of(arena_printf(commit->arena, "%s/", change->name));
    for (struct row_scan scan = rows_scan((struct scope){edit->table->id, PART_PIECES}, prefix, commit->view.commit);
         rows_next(&commit->view.store, &scan);) {
        const char *piece = arena_string(commit->arena, slice_skip(scan.row.name, prefix.size));
        const struct partition *partition =
            view_partition(&commit->view, edit->table, path_parent(commit->arena, piece));
        if (!partition)
            continue;
        struct site site = site_of(commit, edit, partition);
        const struct data_file *file = site_file(&site, path_last(piece));
        if (file && file->origin && strcmp(file->origin, change->name) == 0)
            TRY(site_remove(&site, file, err));
    }
    return 0;
}

void txn_remove_pieces(struct txn *txn, const struct table *table, const char *origin) {
    txn_note(txn, (struct change){make_pieces_removal, CHANGE_REMOVAL, table, .name = origin});
}

static int make_attributes(struct commit *commit, const struct change *change, struct error *err) {
    struct site site;
    TRY(change_site(commit, change, &site, err));
    const struct data_file *current = site_version(&site, change->file);
    if (!current)
        return 0;
    struct data_file file = *current;
    file.mode = change->file->mode & ACCESSPERMS;
    file.mtime = change->file->mtime;
    if (site.place.listed) {
        TRY(disk_check_confined(commit->arena, site.place.table->directory, file.path, err));
        TRY(disk_set_attributes(file.path, mode_on_disk(true, file.mode), file.mtime, err));
    } else {
        intend_attributes(commit, STEP_ATTRIBUTES, &file);
    }
    site_update(&site, &file);
    return 0;
}

void txn_set_file_attributes(struct txn *txn, const struct table *table, const struct partition *partition,
                             const struct data_file *file) {
    TXN_HOLD(txn);
    file = arena_copy(&txn->arena, file, sizeof *file);
    txn_note(txn, (struct change){make_attributes, CHANGE_OTHER, table, partition, file});
}
