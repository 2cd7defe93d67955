#include "fs/fuse/request.h"

#include <limits.h>

static const double DAY = 24 * 60 * 60;

struct node *server_node(struct server *server, fuse_ino_t id) {
    return id == FUSE_ROOT_ID ? &server->nodes.root : (struct node *)id;
}

static void on_interrupt(fuse_req_t fuse, void *data) {
    (void)fuse;
    struct caller *caller = data;
    caller->interrupted = true;
    caller_gave_up(caller);
}

void request_begin(struct request *request, fuse_req_t fuse, fuse_ino_t node) {
    struct server *server = fuse_req_userdata(fuse);
    const struct fuse_ctx *context = fuse_req_ctx(fuse);
    *request = (struct request){fuse, server, server->tree, server_node(server, node), {context->pid, context->uid}};
    fuse_req_interrupt_func(fuse, on_interrupt, &request->caller);
}

int request_path(struct request *request, const char *name, const char **path) {
    if (name && strlen(name) > NAME_MAX)
        return ENAMETOOLONG;
    *path = nodes_path(&request->arena, &request->server->nodes, request->node, name);
    return *path ? 0 : ENOENT;
}

fuse_req_t request_reply(struct request *request) {
    fuse_req_t fuse = request->fuse;
    fuse_req_interrupt_func(fuse, NULL, NULL);
    request->fuse = NULL;
    return fuse;
}

void request_end(struct request *request, int code) {
    /* ENOSYS would make the kernel stop sending this kind of request. */
    if (request->fuse)
        fuse_reply_err(request_reply(request), code == ENOSYS ? EOPNOTSUPP : code);
    arena_free(&request->arena);
}

/* Names are never cached, so each use of a path refreshes these attributes whatever their time-out; but
 * nothing looks up the root. */
double node_prepare_stat(const struct node *node, struct stat *stat) {
    if (node->kind == ENTRY_TRANSIENT)
        stat->st_atim.tv_nsec = node->serial;
    if (node->kind == ENTRY_DATA)
        return DAY;
    return node->kind == ENTRY_DIRECTORY && stat->st_ino != tree_inode_number("") ? 0.1 : 0;
}

struct node *request_enter(struct request *request, const char *name, const struct entry *entry,
                           struct fuse_entry_param *out) {
    struct node *node = nodes_enter(&request->server->nodes, request->node, name, entry, request->caller.thread);
    *out = (struct fuse_entry_param){.ino = (fuse_ino_t)node, .attr = entry->stat};
    out->attr_timeout = node_prepare_stat(node, &out->attr);
    return node;
}
