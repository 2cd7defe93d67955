/* Keeps a bit for each row of a split. */
#include "query/exec/marked_scan.h"

void split_marks_make_room(struct split_marks *marks, uint64_t rows) {
    marks->words = rows / 64 + 1;
    marks->bits = reservation_take_array(marks->reservation, marks->words * sizeof *marks->bits, true);
}

void split_marks_free(struct split_marks *marks) {
    if (marks->bits)
        reservation_return_array(marks->reservation, (void *)marks->bits, marks->words * sizeof *marks->bits);
}

uint64_t split_marks_end(const struct split_marks *marks) {
    size_t words = marks->words;
    while (words && !marks->bits[words - 1])
        words--;
    return words ? 64 * words - (uint64_t)__builtin_clzll(marks->bits[words - 1]) : 0;
}

size_t split_marks_select(const struct split_marks *marks, uint64_t first, size_t count, row_index *selected) {
    size_t found = 0;
    for (uint64_t at = first, end = MIN(first + count, 64 * marks->words); at < end; at += 64 - at % 64) {
        uint64_t bits = marks->bits[at / 64] >> at % 64;
        if (end - at < 64)
            bits &= (UINT64_C(1) << (end - at)) - 1;
        for (; bits; bits &= bits - 1)
            selected[found++] = (row_index)(at - first + (uint64_t)__builtin_ctzll(bits));
    }
    return found;
}
