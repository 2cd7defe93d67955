/* Tests text files and SequenceFiles: splits, headers, appends, damage and reading by offset. */
#include "codec/base/io.h"
#include "codec/base/threads.h"
#include "codec/format/random_access.h"
#include "codec/format/reader.h"
#include "codec/format/writer.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct arena arena;
static struct error err;
static struct file_reader *reader;

static void set_up(void) {
    reader = file_reader_new(&arena);
}

static void tear_down(void) {
    arena_free(&arena);
}

TestSuite(format, .init = set_up, .fini = tear_down);

#define OK(call) cr_assert_eq(call, 0, "%s", err.message)

static const struct read_options lines = {0};
static const struct write_options layouts[] = {
    {.format = FORMAT_SEQUENCE, .compression = COMPRESSION_NONE, .each_record = false, .sync_hash = "0123456789abcde"},
    {.format = FORMAT_SEQUENCE, .compression = COMPRESSION_SNAPPY, .each_record = true, .sync_hash = "0123456789abcde"},
    {.format = FORMAT_SEQUENCE, .compression = COMPRESSION_ZLIB, .each_record = false, .sync_hash = "0123456789abcde"},
    {.format = FORMAT_TEXT, .compression = COMPRESSION_GZIP},
    {.format = FORMAT_TEXT, .compression = COMPRESSION_LZ4},
    {.format = FORMAT_TEXT, .compression = COMPRESSION_NONE},
};

static struct stored_file file_of(struct slice bytes, enum file_format format, enum compression compression) {
    int fd = memfd_create("rows", 0);
    arena_defer_close(&arena, fd);
    OK(io_write(fd, bytes, "rows", &err));
    return (struct stored_file){
        .source = byte_source_of_descriptor(fd, bytes.size, "rows"), .format = format, .compression = compression};
}

static struct slice fixture(const char *name) {
    struct buffer *bytes = buffer_in(&arena);
    int fd;
    OK(io_open(&arena, arena_printf(&arena, TEST_DIRECTORY "/formats/fixtures/%s", name), O_RDONLY, &fd, &err));
    OK(io_read_all(fd, bytes, GIB, name, &err));
    return buffer_slice(bytes);
}

static struct slice numbered_lines(size_t size) {
    struct buffer *text = buffer_in(&arena);
    for (int i = 0; text->size < size; i++)
        buffer_printf(text, "%0*d\n", i % 50 ? 60 : i % 300, i);
    return buffer_slice(text);
}

/* Blocks are of at least `block_bytes`. */
static void append_text(struct stored_file *file, const struct write_options *options, struct slice text,
                        size_t block_bytes, struct file_summary *summary) {
    int tail = file_of(SLICE(""), FORMAT_TEXT, COMPRESSION_NONE).source.fd;
    struct local_sink_options where = {
        .fd = dup(tail), .path = arena_printf(&arena, "/proc/self/fd/%d", tail), .name = "rows"};
    struct byte_sink *sink = local_sink_new(&arena, &where);
    struct file_writer *writer;
    OK(file_writer_resume(&arena, sink, options, file, *summary, &writer, &err));
    for (struct block_encoder *encoder = block_encoder_new(&arena); text.size;) {
        const char *end = rawmemchr(text.data + MIN(block_bytes, text.size) - 1, '\n');
        struct chunk chunk = {.text = slice_between(text.data, end + 1)};
        struct block block;
        OK(block_encode(encoder, file_writer_options(writer), &chunk, &block, &err) ||
           file_writer_append(writer, &block, &err));
        text = slice_skip(text, chunk.text.size);
    }
    OK(file_writer_finish(writer, summary, &err));
    struct buffer *bytes = buffer_in(&arena);
    OK(io_read_all(tail, bytes, GIB, "tail", &err) || io_write(file->source.fd, buffer_slice(bytes), "rows", &err));
    file->source.size = summary->stored_size;
}

static struct stored_file written(const struct write_options *options, struct slice text, size_t block_bytes,
                                  struct file_summary *summary) {
    bool is_text = options->format == FORMAT_TEXT;
    struct stored_file file = file_of(SLICE(""), options->format, is_text ? options->compression : COMPRESSION_NONE);
    append_text(&file, options, text, block_bytes, summary);
    return file;
}

static int read_in_splits(const struct stored_file *file, const struct read_options *options, uint64_t step,
                          struct buffer *text) {
    text->size = 0;
    if (file->compression || (file->format != FORMAT_TEXT && (options->skip_header || options->skip_footer)))
        step = file->source.size;
    for (uint64_t begin = 0; begin < file->source.size; begin += step) {
        struct chunk chunk;
        TRY(file_reader_start_range(reader, file, options, (struct file_range){begin, begin + step}, &err));
        do {
            TRY(file_reader_next(reader, &chunk, &err));
            buffer_append(text, chunk.text);
        } while (chunk.text.size);
    }
    return 0;
}

static void assert_reads_as(const struct stored_file *file, const struct read_options *options, uint64_t step,
                            struct slice expected) {
    struct buffer text = {0};
    if (read_in_splits(file, options, step, &text) || !slice_equal(buffer_slice(&text), expected))
        cr_assert_fail("in steps of %zu: %zu bytes for %zu; %s", (size_t)step, text.size, expected.size, err.message);
    buffer_free(&text);
}

/* Hadoop's rules, a byte at a time. Returns the number of lines before any are skipped. */
static size_t model_lines(struct slice text, struct read_options options, struct buffer *out) {
    struct slice found[64];
    size_t count = 0;
    for (size_t start = 0, end = 0; start < text.size; start = ++end) {
        while (end < text.size && text.data[end] != '\n' && text.data[end] != '\r')
            end++;
        found[count++] = slice_between(text.data + start, text.data + end);
        end += slice_starts_with(slice_skip(text, end), SLICE("\r\n"));
    }
    for (size_t i = options.skip_header; i + options.skip_footer < count; i++) {
        buffer_append(out, found[i]);
        buffer_append_byte(out, '\n');
    }
    return count;
}

Test(format, text_gives_hadoops_lines_wherever_it_is_split) {
    for (unsigned round = 0, seed = 1; round < 300; round++) {
        char bytes[40] = "\xef\xbb\xbf";
        size_t mark = round % 5 ? 0 : 3, size = mark + 1 + (size_t)rand_r(&seed) % 24;
        for (size_t i = mark; i < size; i++)
            bytes[i] = "ab\n\n\r"[rand_r(&seed) % 5];
        struct read_options options = {.skip_header = round % 3, .skip_footer = round / 3 % 3};
        struct buffer *expected = buffer_in(&arena);
        size_t count = model_lines((struct slice){bytes + mark, size - mark}, options, expected);
        struct stored_file file = file_of((struct slice){bytes, size}, FORMAT_TEXT, COMPRESSION_NONE);
        for (uint64_t step = 1; step <= size; step++)
            assert_reads_as(&file, &options, step, buffer_slice(expected));
        struct file_summary summary;
        OK(file_measure(&arena, &file, &summary, NULL, &err));
        cr_assert(summary.rows == count && summary.text_size == size, "round %u", round);
    }
}

Test(format, a_crlf_across_two_reads_ends_one_line) {
    for (size_t size = 256 * KIB - 2; size <= 256 * KIB; size++) {
        char *bytes = memset(arena_bytes(&arena, size + 3), 'x', size + 3);
        char *expected = arena_copy(&arena, bytes, size + 3);
        memcpy(bytes + size, "\r\n", 2);
        expected[size] = expected[size + 2] = '\n';
        struct stored_file file = file_of((struct slice){bytes, size + 3}, FORMAT_TEXT, COMPRESSION_NONE);
        assert_reads_as(&file, &lines, MIB, (struct slice){expected, size + 3});
        assert_reads_as(&file, &lines, 1000, (struct slice){expected, size + 3});
    }
}

Test(format, hadoops_files_read_alike_wherever_they_are_split) {
    static const char *const names[] = {
        "none.seq",         "record-lz4.seq", "block-default.seq", "appended-none.seq", "appended-record-default.seq",
        "metadata-none.seq"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct stored_file file = file_of(fixture(names[i]), FORMAT_SEQUENCE, COMPRESSION_NONE);
        for (uint64_t step = 7; step < file.source.size; step = step * 5 + 1)
            assert_reads_as(&file, &lines, step, fixture("rows.txt"));
    }
}

Test(format, every_layout_reads_back_and_skips_headers_and_footers) {
    struct slice text = numbered_lines(20000), body = text;
    for (int i = 0; i < 40; i++)
        body = slice_skip(body, strcspn(body.data, "\n") + 1);
    body.size = (size_t)((char *)memrchr(body.data, '\n', body.size - 1) + 1 - body.data);
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        struct stored_file file = written(&layouts[i], text, 1000, &(struct file_summary){0});
        assert_reads_as(&file, &lines, 333, text);
        assert_reads_as(&file, &(struct read_options){.skip_header = 40, .skip_footer = 1}, 333, body);
        file = written(&layouts[i], SLICE(""), 1000, &(struct file_summary){0});
        assert_reads_as(&file, &lines, 333, SLICE(""));
    }
}

Test(format, damage_to_any_byte_of_any_mark_is_an_error) {
    struct buffer *text = buffer_in(&arena);
    for (size_t i = 0; i < 3; i++) {
        struct stored_file file = written(&layouts[i], numbered_lines(1500), 500, &(struct file_summary){0});
        char *bytes = mmap(NULL, file.source.size, PROT_READ | PROT_WRITE, MAP_SHARED, file.source.fd, 0),
             *mark = bytes;
        size_t marks = 0;
        for (; (mark = memmem(mark + 1, file.source.size - (size_t)(mark + 1 - bytes),
                              "\xff\xff\xff\xff"
                              "0123",
                              8));
             marks++) {
            for (size_t at = 0; at < 20; mark[at++] ^= 0x10) {
                mark[at] ^= 0x10;
                cr_assert_eq(read_in_splits(&file, &lines, 50 + at, text), EBADMSG);
                cr_assert(strstr(err.message, "\"rows\" at byte"), "%s", err.message);
            }
        }
        cr_assert_eq(marks, 3);
        munmap(bytes, file.source.size);
    }
}

Test(format, a_block_cut_anywhere_is_an_error) {
    struct file_summary summary;
    struct stored_file file = written(&layouts[2], numbered_lines(500), 500, &summary);
    uint64_t first_block_end = file.source.size;
    append_text(&file, &layouts[2], numbered_lines(500), 500, &summary);
    for (struct buffer *text = buffer_in(&arena); --file.source.size > first_block_end;)
        cr_assert_eq(read_in_splits(&file, &lines, 64, text), EBADMSG, "at %zu", (size_t)file.source.size);
}

Test(format, a_file_shorter_than_its_committed_length_is_an_error) {
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        struct stored_file file = written(&layouts[i], numbered_lines(500), 100, &(struct file_summary){0});
        file.source.size += 30;
        cr_assert_eq(read_in_splits(&file, &lines, 100, buffer_in(&arena)), EBADMSG);
    }
}

Test(format, an_append_leaves_the_earlier_version_readable) {
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        struct file_summary summary;
        struct stored_file earlier = written(&layouts[i], SLICE("a\nb\n"), 100, &summary), file = earlier;
        append_text(&file, &(struct write_options){.format = file.format}, SLICE("c\n"), 100, &summary);
        assert_reads_as(&earlier, &lines, 10, SLICE("a\nb\n"));
        assert_reads_as(&file, &lines, 10, SLICE("a\nb\nc\n"));
        cr_assert(summary.rows == 3 && summary.text_size == 6);
    }
    struct stored_file ends_in_mark = file_of(fixture("appended-none.seq"), FORMAT_SEQUENCE, COMPRESSION_NONE);
    cr_assert_eq(file_writer_resume(&arena, NULL, &layouts[0], &ends_in_mark, (struct file_summary){0},
                                    &(struct file_writer *){NULL}, &err),
                 EOPNOTSUPP);
}

Test(format, measuring_tells_what_the_text_does_not_show) {
    static const struct {
        const char *name;
        struct text_losses losses;
    } cases[] = {{"hive-block-default.seq", {0}},
                 {"key-null-none.seq", {0}},
                 {"key-text-block-snappy.seq", {.keys = true}},
                 {"newline-none.seq", {.line_breaks = true}},
                 {"value-long-record-default.seq", {.binary = true}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct stored_file file = file_of(fixture(cases[i].name), FORMAT_SEQUENCE, COMPRESSION_NONE);
        struct text_losses losses;
        OK(file_measure(&arena, &file, &(struct file_summary){0}, &losses, &err));
        cr_assert_arr_eq(&losses, &cases[i].losses, sizeof losses, "%s", cases[i].name);
    }
}

struct shared_reads {
    struct random_access *access;
    struct slice text;
    bool in_order;
};

enum { READ_BYTES = 128 * KIB };

static int read_and_compare(void *context, size_t worker, size_t task, struct error *error) {
    (void)worker;
    const struct shared_reads *reads = context;
    size_t offset = reads->in_order ? task * READ_BYTES : task * 2654435761U % reads->text.size, got;
    char bytes[READ_BYTES];
    TRY(random_access_read(reads->access, offset, sizeof bytes, bytes, &got, error));
    struct slice expected = {reads->text.data + offset, MIN(sizeof bytes, reads->text.size - offset)};
    return slice_equal((struct slice){bytes, got}, expected) ? 0 : fail(error, EIO, "wrong bytes at %zu", offset);
}

static void assert_random_access(const struct stored_file *file, const struct file_summary *summary,
                                 struct slice text) {
    for (int in_order = 0; in_order < 2; in_order++) {
        struct shared_reads reads = {random_access_open(file, summary), text, in_order};
        OK(threads_run(4, howmany(text.size, READ_BYTES), read_and_compare, &reads, &err));
        random_access_close(reads.access);
    }
}

Test(format, threads_read_any_offset_by_either_index) {
    struct slice text = numbered_lines(5 * MIB);
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        struct file_summary summary, measured;
        struct stored_file file = written(&layouts[i], text, 100 * KIB, &summary);
        OK(file_measure(&arena, &file, &measured, NULL, &err));
        cr_assert(measured.rows == summary.rows && measured.text_size == text.size);
        cr_assert_eq(measured.index.size == 0, stored_file_is_plain(&file));
        assert_random_access(&file, &summary, text);
        assert_random_access(&file, &measured, text);
    }
}

Test(format, threads_read_any_offset_of_one_long_stream) {
    struct buffer *text = buffer_in(&arena);
    for (struct slice part = numbered_lines(MIB); text->size < 40 * MIB;)
        buffer_append(text, part);
    struct file_summary summary;
    struct stored_file file = written(&layouts[3], buffer_slice(text), GIB, &summary);
    assert_random_access(&file, &summary, buffer_slice(text));
}

Test(format, reading_the_end_decodes_nothing_before_it) {
    struct slice text = numbered_lines(MIB);
    struct file_summary summary;
    struct stored_file file = written(&layouts[2], text, 100 * KIB, &summary);
    OK(io_write_at(file.source.fd, SLICE("damage"), 1000, "rows", &err));
    struct shared_reads reads = {random_access_open(&file, &summary), text, true};
    OK(read_and_compare(&reads, 0, 7, &err));
    cr_assert_eq(read_and_compare(&reads, 0, 0, &err), EBADMSG);
    random_access_close(reads.access);
}
