/* Late materialisation, for a sort or window that keeps few of its rows. A first pass reads only the keys, and marks
 * the rows that are kept. A second reads all columns, of those rows alone. */
#pragma once

#include "query/exec/marked_scan.h"

/* Sets *marked if the step's input suits two passes, and has been through the first. From then until the step ends, the
 * input gives only the rows that the step keeps, in the order in which they are stored. */
MUST_CHECK int mark_kept_rows(const struct step *step, bool *marked, struct error *err);
