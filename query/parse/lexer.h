/* Cuts a statement into tokens. */
#pragma once

#include "codec/base/buffer.h"

struct token {
    int64_t offset;
    struct slice text; /* as typed */
};

struct lexer {
    struct slice text;
    size_t position;
    int previous; /* the kind of the last token */
};

/* *kind is one of the grammar's, or 0 at the end. */
MUST_CHECK int lexer_next(struct lexer *lexer, int *kind, struct token *token, struct error *err);
/* The text from its first token on. */
struct slice lexer_skip_blanks(struct slice text);

/* An identifier without its backticks, in its own case. */
char *token_unquote(struct arena *arena, struct token token);
/* A string's value, which is followed by NUL. Adjacent strings are one token. */
struct slice token_string(struct arena *arena, struct token token);

/* These come from the grammar, where a terminal written all in capitals is a keyword. NULL past the last kind. */
const char *grammar_token_name(int kind);
bool token_is_keyword(int kind);
