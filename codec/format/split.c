/* Chooses where to cut a file: by bytes where a reader can find the next record, and otherwise by its row groups. */
#include "codec/format/split.h"

#include "codec/format/typed_format.h"

enum {
    USUAL_COMPRESSION = 3,
    MAX_SKIPPED_LINES = 1000, /* every split passes over them */
    LEAST_ROWS = 10000,       /* ORC's usual index stride, so that cuts fall where a reader can seek */
    LEAST_ROW_WEIGHT = 16,    /* however well a row is encoded, the operators that it passes take time */
    MOST_CUTS = 4096          /* of one row group, whatever size the file claims for it */
};

bool file_is_cut_by_rows(const struct stored_file *file) {
    return file->metadata && file->metadata->parts.count;
}

uint64_t file_weight(const struct stored_file *file, uint64_t text_size) {
    if (stored_file_is_plain(file))
        return file->source.size;
    return text_size == UNKNOWN_COUNT || file_format_is_typed(file->format) ? file->source.size * USUAL_COMPRESSION
                                                                            : text_size;
}

static bool can_cut_by_bytes(const struct stored_file *file, const struct read_options *options) {
    if (file_format_is_typed(file->format))
        return file->metadata != NULL;
    return !file->compression && !options->record_delimiter.size &&
           MAX(options->skip_header, options->skip_footer) <= MAX_SKIPPED_LINES;
}

static void cut_evenly(struct arena *arena, struct file_split whole, uint64_t count, uint64_t unit,
                       struct split_list *splits) {
    uint64_t step = roundup(howmany(whole.range.end - whole.range.begin, count), unit);
    for (uint64_t begin = whole.range.begin; begin < whole.range.end; begin += step)
        LIST_PUSH(
            arena, splits,
            (struct file_split){.range = {begin, MIN(begin + step, whole.range.end)}, .weight = whole.weight / count});
}

static void cut_part(struct arena *arena, const struct file_part *part, uint64_t weight, struct split_sizes sizes,
                     struct split_list *splits) {
    uint64_t largest = part->seeking == SEEKS_BY_DECODING ? MAX(sizes.largest, sizes.largest_undivided) : sizes.largest;
    uint64_t count = MAX(howmany(weight, largest), 1);
    if (part->seeking == SEEKS_BY_INDEX && sizes.most_indexed_rows) {
        uint64_t by_rows = MIN((part->end - part->begin) / sizes.most_indexed_rows, MOST_CUTS);
        count = MAX(count, by_rows);
        weight = MAX(weight, by_rows * sizes.usual); /* a part with many rows takes time, however few its bytes */
    }
    cut_evenly(arena, (struct file_split){.range = {part->begin, part->end}, .weight = weight}, count, LEAST_ROWS,
               splits);
}

static void cut_by_parts(struct arena *arena, const struct file_metadata *metadata, struct split_sizes sizes,
                         struct split_list *splits) {
    size_t first = splits->count;
    LIST_EACH (part, &metadata->parts) {
        uint64_t weight =
            MIN(MAX(part->plain_bytes, MIN(part->end - part->begin, sizes.usual / LEAST_ROW_WEIGHT) * LEAST_ROW_WEIGHT),
                sizes.largest * MOST_CUTS);
        struct file_split *last = splits->count > first ? &splits->items[splits->count - 1] : NULL;
        if (last && last->weight + weight <= sizes.usual) {
            last->range.end = part->end;
            last->weight += weight;
        } else {
            cut_part(arena, part, weight, sizes, splits);
        }
    }
}

void file_cut(struct arena *arena, const struct stored_file *file, const struct read_options *options, uint64_t weight,
              struct split_sizes sizes, struct split_list *splits) {
    if (file->source.size == 0)
        return;
    if (file_is_cut_by_rows(file))
        cut_by_parts(arena, file->metadata, sizes, splits);
    else if (weight >= 2 * sizes.usual && can_cut_by_bytes(file, options))
        cut_evenly(arena, (struct file_split){.range = {0, file->source.size}, .weight = weight}, weight / sizes.usual,
                   1, splits);
    else
        LIST_PUSH(arena, splits, (struct file_split){.range = WHOLE_FILE, .weight = weight});
}

/* A reader looks at the byte before its range, and reads its last record to the end. */
void file_prefetch_split(const struct stored_file *file, struct file_range range) {
    enum { FIRST_BYTES = 8 * MIB, LAST_RECORD_BYTES = 16 * KIB };
    if (file->metadata && file->metadata->parts.count)
        return;
    uint64_t begin = range.begin - (range.begin > 0);
    byte_source_prefetch(&file->source, begin, MIN(range.end - begin, FIRST_BYTES) + LAST_RECORD_BYTES);
}
