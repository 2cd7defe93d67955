/* The last few things that processes did to paths, where that bears on what they do next. Threads share it. */
#pragma once

#include "fs/tree/caller.h"

#include <limits.h>
#include <pthread.h>
#include <sys/stat.h>

struct memo {
    pid_t process;
    ino_t path; /* its inode number; 0 in an unused slot */
    struct stat stat;
    char name[NAME_MAX + 1];
};

struct memos {
    pthread_mutex_t lock;
    size_t made;
    struct memo slots[64];
};

#define MEMOS_INITIALIZER                                                                                              \
    { PTHREAD_MUTEX_INITIALIZER }

void memos_put(struct memos *memos, const struct memo *memo);
/* Finds what the caller's process left about a path. `out` may be NULL. */
bool memos_get(struct memos *memos, const struct caller *caller, ino_t path, struct memo *out);
void memos_drop(struct memos *memos, ino_t path);
