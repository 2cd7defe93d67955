/* A new warehouse with what one snapshot of another holds, and no history. Directories that lie outside the warehouse
 * are not copied: their tables and partitions keep their locations, and a notice names each. */
#pragma once

#include "catalog/meta/model.h"
#include "catalog/txn/warehouse.h"
#include "codec/base/monitor.h"

/* `destination` must be missing or empty. It appears whole and durable, or not at all. */
MUST_CHECK int warehouse_backup(struct warehouse *warehouse, const char *destination, struct monitor *monitor,
                                struct table_totals *copied, struct error *err);
