/* A map from a snapshot, a version of a table and a partition to their files. */
#include "catalog/table/listings.h"

#include "catalog/txn/snapshot.h"
#include "codec/base/map.h"

#include <inttypes.h>

struct scan_listings {
    struct arena *arena;
    struct map *lists; /* of struct file_list */
};

struct scan_listings *scan_listings_new(struct arena *arena) {
    struct scan_listings listings = {.arena = arena_child(arena), .lists = map_in(arena)};
    return arena_copy(arena, &listings, sizeof listings);
}

int scan_list_files(struct arena *arena, const struct scan_request *request, const struct partition *partition,
                    struct file_list *out, struct error *err) {
    struct scan_listings *listings = request->listings;
    if (!listings)
        return snapshot_files(request->snapshot, arena, request->table, partition, out, err);
    const struct table *table = request->table;
    struct slice key = slice_of(arena_printf(arena, "%p %" PRIu64 " %" PRIu64 " %s", (void *)request->snapshot,
                                             table->id, table->as_of, partition ? partition->name : ""));
    struct file_list *files = map_get(listings->lists, key);
    if (!files) {
        files = ARENA_NEW(listings->arena, struct file_list);
        TRY(snapshot_files(request->snapshot, listings->arena, table, partition, files, err));
        *map_put(listings->lists, key) = files;
    }
    LIST_EACH (file, files)
        LIST_PUSH(arena, out, *file);
    return 0;
}
