#include "fs/tree/memos.h"

#include <signal.h>

static bool has_thread(pid_t process, pid_t thread) {
    return tgkill(process, thread, 0) == 0 || errno == EPERM;
}

static struct memo *find(struct memos *memos, ino_t path, pid_t thread) {
    for (struct memo *memo = memos->slots; memo < memos->slots + COUNT_OF(memos->slots); memo++)
        if (memo->path == path && has_thread(memo->process, thread))
            return memo;
    return NULL;
}

void memos_put(struct memos *memos, const struct memo *memo) {
    pthread_mutex_lock(&memos->lock);
    struct memo *earlier = find(memos, memo->path, memo->process);
    *(earlier ? earlier : &memos->slots[memos->made++ % COUNT_OF(memos->slots)]) = *memo;
    pthread_mutex_unlock(&memos->lock);
}

bool memos_get(struct memos *memos, const struct caller *caller, ino_t path, struct memo *out) {
    pthread_mutex_lock(&memos->lock);
    const struct memo *memo = find(memos, path, caller->thread);
    if (memo && out)
        *out = *memo;
    pthread_mutex_unlock(&memos->lock);
    return memo;
}

void memos_drop(struct memos *memos, ino_t path) {
    pthread_mutex_lock(&memos->lock);
    for (struct memo *memo = memos->slots; memo < memos->slots + COUNT_OF(memos->slots); memo++)
        if (memo->path == path)
            memo->path = 0;
    pthread_mutex_unlock(&memos->lock);
}
