#include "catalog/load/tally.h"

#include <inttypes.h>

void tally_add(struct tally *total, const struct tally *next) {
    if (next->rows)
        total->totals_line = next->totals_line ? total->lines + next->totals_line : 0;
    total->lines += next->lines;
    total->rows += next->rows;
    total->short_rows += next->short_rows;
    total->blank_rows += next->blank_rows;
    total->repeated_headers += next->repeated_headers;
    total->trailing_separators += next->trailing_separators;
    total->repaired_values += next->repaired_values;
    total->unknown_members += next->unknown_members;
    total->crlf |= next->crlf;
}

void tally_report(const struct tally *tally, struct monitor *monitor, const char *file) {
    const struct {
        uint64_t count;
        const char *before, *noun, *after;
    } notices[] = {
        {tally->blank_rows, "dropped", "blank row", ""},
        {tally->repeated_headers, "dropped", "repetition", " of the header"},
        {tally->trailing_separators, "dropped the separator at the end of", "row", ""},
        {tally->unknown_members, "dropped", "JSON member", " that the table has no column for"},
        {tally->repaired_values, "rewrote", "value", " in Hive's spelling"},
        {tally->short_rows, "the last columns are NULL in", "short row", ""},
    };
    if (tally->crlf)
        monitor_notice(monitor, "%s: converted CRLF line ends", file);
    for (size_t i = 0; i < COUNT_OF(notices); i++)
        if (notices[i].count)
            monitor_notice(monitor, "%s: %s %" PRIu64 " %s%s%s", file, notices[i].before, notices[i].count,
                           notices[i].noun, notices[i].count == 1 ? "" : "s", notices[i].after);
}
