/* Keeps the list of each directory that a statement has scanned. Other programs may change a shared directory at any
 * time, and two scans of one table must still read the same files. */
#pragma once

#include "catalog/meta/model.h"
#include "catalog/table/scan.h"

/* For one thread at a time. It lives in the arena. */
struct scan_listings *scan_listings_new(struct arena *arena);

/* Gives the caller a list of its own: the one that the request's listings have, or else a new one. */
MUST_CHECK int scan_list_files(struct arena *arena, const struct scan_request *request,
                               const struct partition *partition, struct file_list *out, struct error *err);
