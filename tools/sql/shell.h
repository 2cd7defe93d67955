/* The prompt on a terminal, with line editing, history and completion. */
#pragma once

#include "tools/sql/console.h"

/* Returns when the user leaves. A statement that fails is reported, and the shell goes on. */
MUST_CHECK int shell_run(struct arena *arena, struct session *session, struct console *console, struct error *err);
