#include "fs/tree/fixed_file.h"

#include "codec/base/memory.h"
#include "fs/view/unnamed.h"

struct fixed_file {
    struct open_file file;
    struct stat stat;
    int fd, failure;
};

static void describe_fixed(struct open_file *file, struct entry *out) {
    *out = (struct entry){ENTRY_TRANSIENT, .stat = ((struct fixed_file *)file)->stat};
}

static int read_fixed(struct open_file *file, struct caller *caller, struct arena *arena, uint64_t offset, size_t size,
                      struct extent *out) {
    (void)caller, (void)arena;
    const struct fixed_file *fixed = (struct fixed_file *)file;
    *out = extent_within(fixed->fd, (uint64_t)fixed->stat.st_size, offset, size);
    return fixed->failure;
}

static void destroy_fixed(struct open_file *file) {
    descriptor_close(&((struct fixed_file *)file)->fd);
    free(file);
}

struct open_file *fixed_file_new(const struct stat *stat, int fd, int failure) {
    static const struct file_operations operations = {describe_fixed, read_fixed, .destroy = destroy_fixed};
    struct fixed_file *fixed = memory_zeroed(sizeof *fixed);
    *fixed = (struct fixed_file){{&operations, 1, .uncached = failure != 0}, *stat, fd, failure};
    return &fixed->file;
}
