#include "catalog/meta/model.h"

bool storage_equal(const struct storage *a, const struct storage *b) {
    if (a->format != b->format || a->serde != b->serde || a->serde_properties.count != b->serde_properties.count)
        return false;
    LIST_EACH (property, &a->serde_properties) {
        const struct slice *other = properties_find(&b->serde_properties, property->name);
        if (!other || !slice_equal(*other, property->value))
            return false;
    }
    return true;
}

void totals_count(struct table_totals *totals, const struct data_file *file, int sign) {
    uint64_t step = (uint64_t)(int64_t)sign;
    totals->files += step;
    totals->bytes += step * file->length;
    if (file->rows == UNKNOWN_COUNT)
        totals->uncounted_bytes += step * file->length;
    else
        totals->rows += step * file->rows;
}
