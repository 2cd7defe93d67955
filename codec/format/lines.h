/* Lines as Hadoop sees them: each ends in LF, CR or CRLF. */
#pragma once

#include "codec/base/chunk.h"
#include "codec/base/utf8.h"

size_t count_line_feeds(struct slice text);
/* Counts the CRs that no LF follows too, but not one that is the text's last byte. */
size_t count_line_ends(struct slice text);

static inline bool line_starts_between(char before, char after) {
    return before == '\n' || (before == '\r' && after != '\n');
}

/* Appends the text with each line's end as LF. It ends with a whole line. */
void lines_normalise(struct slice text, struct buffer *out);

/* Takes the text of a chunk's next record, without its LF. `index` counts the records taken before. */
static inline struct slice chunk_take_record(const struct chunk *chunk, size_t index, size_t *position) {
    const char *start = chunk->text.data + *position;
    const char *end = chunk->ends ? chunk->text.data + chunk->ends[index] : rawmemchr(start, '\n');
    *position = (size_t)(end - chunk->text.data) + 1;
    return slice_between(start, end);
}

/* Takes the next of a chunk's keys, with its length before it. Empty if there are none. */
struct slice chunk_take_counted_key(struct slice *keys);
