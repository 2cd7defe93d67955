/* Our Snappy decoder and encoder, each against libsnappy's opposite. */
#include "codec/compress/snappy_decode.h"

#include "codec/base/memory.h"
#include "codec/base/varint.h"
#include "codec/compress/block.h"

#include <criterion/criterion.h>
#include <snappy-c.h>

Test(snappy, repeats_of_every_distance) {
    enum { SIZE = 3000 };
    struct arena arena = {0};
    struct buffer *stored = buffer_in(&arena);
    char plain[SIZE], *back = memory_zeroed(SIZE);
    unsigned seed = 1;
    for (size_t distance = 1; distance < 400; distance++) {
        for (size_t i = 0; i < SIZE; i++)
            plain[i] =
                (char)(i >= distance && rand_r(&seed) % (distance % 50 + 5) ? plain[i - distance] : rand_r(&seed));
        stored->size = 0;
        char *to = buffer_reserve(stored, 2 * SIZE);
        stored->size = 2 * SIZE;
        cr_assert_eq(snappy_compress(plain, SIZE, to, &stored->size), SNAPPY_OK);
        size_t size = SIZE - 1;
        cr_assert_eq(snappy_decode(buffer_slice(stored), back, &size), ENOBUFS);
        size = SIZE;
        cr_assert(snappy_decode(buffer_slice(stored), back, &size) == 0 && memcmp(back, plain, SIZE) == 0);
        stored->size -= 1 + distance % 100;
        cr_assert_eq(snappy_decode(buffer_slice(stored), back, &size), EBADMSG);
    }
    size_t size = SIZE;
    cr_assert_eq(snappy_decode(SLICE("\x05\x00z\x01\x02"), back, &size), EBADMSG, "a copy from before the start");
    cr_assert(snappy_decode(SLICE("\x05\x00z\x0f\x01\0\0\0"), back, &size) == 0 && memcmp(back, "zzzzz", 5) == 0);
    free(back);
    arena_free(&arena);
}

/* Writes elements of random kinds, as no compressor would. Returns the plain size. */
static size_t write_elements(unsigned *seed, size_t longest, size_t usual_offset, size_t rarity, struct buffer *out) {
    size_t written = 0;
    for (size_t left = (size_t)rand_r(seed) % 3000 + 1; left; left--) {
        bool is_rare = (size_t)rand_r(seed) % rarity == 0;
        size_t kind = written ? (size_t)rand_r(seed) % (is_rare ? 4 : 3) : 0;
        size_t length = 1 + (size_t)rand_r(seed) % (!is_rare ? longest : kind ? 64 : 256);
        size_t offset = usual_offset && !is_rare ? usual_offset : 1 + (size_t)rand_r(seed) % 2047;
        offset = MIN(offset, written);
        length = kind == 1 ? MIN(MAX(length, 4), 11) : length;
        size_t head = kind == 1 ? (length - 4) << 2 | offset >> 8 << 5 | offset << 8
                      : kind    ? (length - 1) << 2 | offset << 8
                                : MIN(length - 1, 60) << 2 | (length - 1) << 8;
        head |= kind;
        buffer_append(out, (struct slice){(const char *)&head, 1 + (kind == 3 ? 4 : kind ? kind : length > 60)});
        for (size_t i = 0; !kind && i < length; i++)
            buffer_append_byte(out, (char)rand_r(seed));
        written += length;
    }
    return written;
}

Test(snappy, sound_and_damaged_blocks_decode_as_libsnappy_decodes_them) {
    unsigned seed = 1;
    for (size_t round = 0; round < 1500; round++) {
        struct buffer elements = {0}, block = {0};
        size_t size = write_elements(&seed, 8U << round % 4, round % 3 ? 0 : 8, round % 5 ? 100000 : 30, &elements);
        bool is_damaged = round % 7 < 3;
        if (is_damaged)
            elements.data[(size_t)rand_r(&seed) % elements.size] = (char)rand_r(&seed);
        varint_append(&block, size);
        buffer_append(&block, buffer_slice(&elements));
        /* Of their exact sizes, so that the sanitizer sees any access past the end. */
        char *stored = memcpy(memory_zeroed(block.size), block.data, block.size);
        char *ours = memory_zeroed(size), *theirs = memory_zeroed(size);
        bool is_sound = snappy_uncompress(stored, block.size, theirs, &(size_t){size}) == SNAPPY_OK;
        cr_assert(is_sound || is_damaged);
        cr_assert_eq(snappy_decode((struct slice){stored, block.size}, ours, &size), is_sound ? 0 : EBADMSG);
        cr_assert(!is_sound || memcmp(ours, theirs, size) == 0, "round %zu", round);
        free(stored), free(ours), free(theirs);
        buffer_free(&elements), buffer_free(&block);
    }
}

/* Returns the compressed size. */
static size_t check_round_trip(struct block_coder *coder, const char *plain, size_t size, size_t width) {
    struct buffer stored = {0};
    char *back = memory_zeroed(size);
    size_t stored_size, back_size = size;
    cr_assert_eq(block_compress_numbers(coder, BLOCK_SNAPPY, 0, (struct slice){.data = plain, .size = size}, width,
                                        &stored, &(struct error){0}),
                 0);
    cr_assert_eq(snappy_uncompress(stored.data, stored_size = stored.size, back, &back_size), SNAPPY_OK);
    cr_assert(back_size == size && memcmp(back, plain, size) == 0, "%zu bytes of width %zu", size, width);
    buffer_free(&stored);
    free(back);
    return stored_size;
}

Test(snappy, blocks_of_every_size_and_width_read_back) {
    struct arena arena = {0};
    struct block_coder *coder = block_coder_new(&arena);
    unsigned seed = 1;
    for (size_t round = 0; round < 200; round++) {
        size_t size = round < 100 ? round : (size_t)rand_r(&seed) % (round % 4 ? 100 * KIB : 600 * KIB);
        size_t width = round % 18, distance = round % 3 && width ? width : 1 + (size_t)rand_r(&seed) % 5000;
        size_t novelty = round % 7 ? 1 + (size_t)rand_r(&seed) % 12 : 1000;
        char *plain = memory_zeroed(size);
        for (size_t i = 0; i < size; i++) {
            bool is_new = round % 2 ? rand_r(&seed) % novelty == 0 : i % distance < novelty / 2;
            plain[i] = (char)(i < distance || is_new ? rand_r(&seed) : plain[i - distance]);
        }
        check_round_trip(coder, plain, size, width);
        free(plain);
    }
    arena_free(&arena);
}

Test(snappy, small_numbers_shrink) {
    enum { COUNT = 20000 };
    struct arena arena = {0};
    struct block_coder *coder = block_coder_new(&arena);
    uint64_t *numbers = ARENA_ARRAY(&arena, uint64_t, COUNT);
    unsigned seed = 1;
    for (size_t i = 0; i < COUNT; i++)
        numbers[i] = (uint64_t)rand_r(&seed) % 60000;
    for (size_t width = 0; width <= 8; width += 8)
        cr_assert_lt(check_round_trip(coder, (const char *)numbers, COUNT * 8, width), COUNT * 7);
    arena_free(&arena);
}
