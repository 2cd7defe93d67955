/* Clearing away scratch directories. */
#pragma once

/* Removes as much as it can of a file, or of a directory and all in it. It follows no link and enters no mount. */
void remove_tree(const char *path);
