#include "codec/base/script.h"

enum state { IN_CODE, AFTER_DASH, AFTER_SLASH, IN_QUOTES, AFTER_BACKSLASH, IN_LINE_COMMENT, IN_COMMENT, AFTER_STAR };

static enum state after_code(struct script_splitter *splitter, char byte) {
    if (byte == '-')
        return AFTER_DASH;
    if (byte == '/')
        return AFTER_SLASH;
    if ((unsigned char)byte > ' ' && !strchr("\xEF\xBB\xBF", byte))
        splitter->has_statement = true;
    splitter->quote = byte;
    return byte == '\'' || byte == '"' || byte == '`' ? IN_QUOTES : IN_CODE;
}

static enum state next_state(struct script_splitter *splitter, char byte) {
    switch ((enum state)splitter->state) {
    case IN_CODE:
        break;
    case AFTER_DASH:
    case AFTER_SLASH:
        if (byte == (splitter->state == AFTER_DASH ? '-' : '*'))
            return byte == '-' ? IN_LINE_COMMENT : IN_COMMENT;
        splitter->has_statement = true;
        break;
    case IN_QUOTES:
        if (byte == '\\' && splitter->quote != '`')
            return AFTER_BACKSLASH;
        return byte == splitter->quote ? IN_CODE : IN_QUOTES;
    case AFTER_BACKSLASH:
        return IN_QUOTES;
    case IN_LINE_COMMENT:
        return byte == '\n' || byte == '\r' ? IN_CODE : IN_LINE_COMMENT;
    case IN_COMMENT:
    case AFTER_STAR:
        if (splitter->state == AFTER_STAR && byte == '/')
            return IN_CODE;
        return byte == '*' ? AFTER_STAR : IN_COMMENT;
    }
    return after_code(splitter, byte);
}

bool script_split(struct script_splitter *splitter, struct slice bytes, size_t *used) {
    for (size_t i = 0; i < bytes.size; i++) {
        splitter->state = next_state(splitter, bytes.data[i]);
        if (bytes.data[i] == ';' && splitter->state == IN_CODE) {
            *splitter = (struct script_splitter){0};
            *used = i + 1;
            return true;
        }
    }
    *used = bytes.size;
    return false;
}

bool script_is_pending(const struct script_splitter *splitter) {
    return splitter->has_statement || (splitter->state != IN_CODE && splitter->state != IN_LINE_COMMENT);
}
