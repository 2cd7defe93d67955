/* Any bytes split into the same statements however they arrive, and each parses or fails at a place inside it. */
#include "query/parse/parse.h"
#include "query/parse/split.h"
#include "test/fuzz/fuzz.h"

/* The size of the first statement, with its semicolon, when the text comes `step` bytes at a time; 0 if it has no end.
 */
static size_t find_end(struct slice text, size_t step) {
    struct splitter splitter = {0};
    for (size_t done = 0, used; done < text.size; done += used)
        if (splitter_read(&splitter, (struct slice){text.data + done, MIN(step, text.size - done)}, &used))
            return done + used;
    return 0;
}

static void parse(struct slice text) {
    struct arena arena = {0};
    struct ast_statement *statement;
    struct error err;
    char *exact = malloc(text.size); /* so that a read past its end is caught */
    int code =
        parse_statement(&arena, (struct slice){memcpy(exact, text.data, text.size), text.size}, &statement, &err);
    REQUIRE(code ? code == err.code && *err.message : statement != NULL, "neither a tree nor a message");
    REQUIRE(code == 0 || (err.offset >= -1 && err.offset <= (int64_t)text.size), "the caret is outside the text");
    free(exact);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct slice text = {(const char *)data, size};
    for (size_t end; text.size; text = slice_skip(text, end ? end : text.size)) {
        end = find_end(text, SIZE_MAX);
        REQUIRE(end == find_end(text, 1), "where a statement ends depends on the writes");
        parse((struct slice){text.data, end ? end - 1 : text.size});
    }
    return 0;
}
