#include "user/tokens.h"

#include "base/text.h"

#include <string.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_word_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c) ||
           (unsigned char)c >= 0x80;
}

static const char *skip_blanks(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

static const char *skip_quoted(const char *at) {
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

Token token_next(const char **cursor) {
    const char *start = skip_blanks(*cursor), *end = start;
    if (is_word_character(*start)) {
        while (is_word_character(*end) || (*end == '\'' && is_digit(*start)))
            end++;
    } else if (*start == '"' || *start == '\'') {
        end = skip_quoted(start);
    } else if (*start) {
        end++;
    }
    *cursor = end;
    return (Token){start, (size_t)(end - start)};
}

bool token_is(Token token, const char *text) {
    return strlen(text) == token.length && memcmp(token.start, text, token.length) == 0;
}

bool token_is_name(Token token) {
    return token.length > 0 && is_word_character(*token.start) && !is_digit(*token.start);
}

bool token_is_atomic(Token token) {
    return bytes_start_with(token.start, token.length, "atomic");
}

bool text_mentions(const char *text, const char *name) {
    while (text && *text)
        if (token_is(token_next(&text), name))
            return true;
    return false;
}

/* The text after the next `name[i]`, or NULL. */
static const char *after_indexing_by_i(const char *text, const char *name) {
    for (bool member = false; text && *text;) {
        Token token = token_next(&text);
        const char *rest = text;
        if (!member && token_is(token, name) && token_is(token_next(&rest), "[") &&
            token_is(token_next(&rest), "i") && token_is(token_next(&rest), "]"))
            return rest;
        member = token_is(token, ".");
    }
    return NULL;
}

bool text_indexes_by_i(const char *text, const char *name) {
    return after_indexing_by_i(text, name) != NULL;
}

bool text_reads_by_i(const char *text, const char *name) {
    while ((text = after_indexing_by_i(text, name))) {
        const char *next = skip_blanks(text);
        if (next[0] != '.' && (next[0] != '=' || next[1] == '='))
            return true;
    }
    return false;
}

bool text_updates_atomically(const char *text, const char *name) {
    while (text && *text) {
        bool is_atomic = token_is_atomic(token_next(&text));
        const char *rest = text;
        if (is_atomic && token_is(token_next(&rest), "(") && token_is(token_next(&rest), "&") &&
            token_is(token_next(&rest), name))
            return true;
    }
    return false;
}
