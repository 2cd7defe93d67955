#include "catalog/table/storage.h"

int file_layout_open(struct arena *arena, const struct table *table, const struct storage *storage,
                     struct file_layout *layout, struct error *err) {
    struct properties *properties = ARENA_NEW(arena, struct properties);
    properties_set_all(arena, properties, &storage->serde_properties);
    properties_set_all(arena, properties, &table->properties);
    *layout = (struct file_layout){.format = storage->format};
    TRY(properties_get_count(properties, "skip.header.line.count", &layout->read.skip_header, err));
    TRY(properties_get_count(properties, "skip.footer.line.count", &layout->read.skip_footer, err));
    return serde_open(arena, storage->serde, properties, table->columns, &layout->serde, err);
}

int table_is_strict(const struct table *table, const struct properties *settings, bool *strict, struct error *err) {
    bool in_settings = true, in_table = true;
    TRY(properties_get_bool(settings, "hivefs.strict", &in_settings, err));
    TRY(properties_get_bool(&table->properties, "hivefs.strict", &in_table, err));
    *strict = in_settings && in_table;
    return 0;
}
