/* Tables STORED BY HBaseStorageHandler. Their rows lie in a real HBase, reached through its REST gateway, or else in
 * the warehouse's embedded store. Neither takes part in the catalog's commits or history. */
#pragma once

#include "catalog/table/store.h"
#include "catalog/txn/warehouse.h"

#define HBASE_HANDLER "org.apache.hadoop.hive.hbase.HBaseStorageHandler"

/* Checks a definition, and records in its properties where its rows lie, so that neither a rename nor another session's
 * settings move them. Changes nothing else. EOPNOTSUPP for any other handler. */
MUST_CHECK int hbase_define(struct arena *arena, struct table *table, const struct properties *settings,
                            struct error *err);
/* Call just before the commit of CREATE TABLE: makes the HBase table, or for an external table checks the one that is
 * there. Notices say which store it is, and what partitions and shared cells mean. */
MUST_CHECK int hbase_create(struct warehouse *warehouse, const struct table *table, struct monitor *monitor,
                            struct error *err);
/* Call just before the commit of ALTER TABLE: checks the mapping, and sets the families' VERSIONS. */
MUST_CHECK int hbase_alter(struct warehouse *warehouse, const struct table *before, const struct table *after,
                           struct error *err);
/* Call after the commit that drops the table: deletes its rows, unless it is external and not to be purged. */
MUST_CHECK int hbase_drop(struct warehouse *warehouse, const struct table *table, struct error *err);
/* For DESCRIBE: "table clicks in the embedded store". */
const char *hbase_describe(struct arena *arena, const struct table *table);

MUST_CHECK int hbase_scan_open(struct arena *arena, const struct scan_request *request, struct table_scan **out,
                               struct error *err);
/* Nothing is sent until the writer finishes. */
MUST_CHECK int hbase_write_open(struct arena *arena, const struct table_write *request, struct table_writer **out,
                                struct error *err);
