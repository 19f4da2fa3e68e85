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
    static const char *const names[] = {"atomicAdd", "atomicSub", "atomicExch", "atomicMin",
                                        "atomicMax", "atomicInc", "atomicDec",  "atomicCAS",
                                        "atomicAnd", "atomicOr",  "atomicXor"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        size_t length = strlen(names[k]);
        if (bytes_start_with(token.start, token.length, names[k]) &&
            (token.length == length || token.start[length] == '_'))
            return true;
    }
    return false;
}

/* Whether a name after this token is being declared. */
static bool may_end_type(Token token) {
    return token_is_name(token) && !token_is(token, "return") && !token_is(token, "else") &&
           !token_is(token, "case");
}

bool text_uses_undeclared(const char *text, const char *name) {
    bool is_used = false;
    for (Token token, last = {"", 0}; text && (token = token_next(&text)).length > 0;
         last = token) {
        if (token_is(token, name) && may_end_type(last))
            return false;
        is_used |= token_is(token, name) && !token_is(last, ".");
    }
    return is_used;
}

bool text_declares_array(const char *text, Token name) {
    for (Token token, last = {"", 0}; (token = token_next(&text)).length > 0; last = token) {
        if (token.length != name.length || memcmp(token.start, name.start, name.length) != 0)
            continue;
        const char *ahead = text;
        bool is_array = token_is(token_next(&ahead), "[");
        if ((is_array && (may_end_type(last) || token_is(last, ","))) || token_is(last, "index_t"))
            return true;
    }
    return false;
}

/* The text after the next `.name` or `::name`, or NULL. */
static const char *after_member(const char *text, const char *name) {
    for (Token token, last = {"", 0}; text && (token = token_next(&text)).length > 0; last = token)
        if (token_is(token, name) && (token_is(last, ".") || token_is(last, ":")))
            return text;
    return NULL;
}

bool text_names_member(const char *text, const char *name) {
    return after_member(text, name) != NULL;
}

bool text_calls_member(const char *text, const char *name) {
    while ((text = after_member(text, name)))
        if (*skip_blanks(text) == '(')
            return true;
    return false;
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
        /* A preamble's own function counts too, if it is named like one. */
        Token token = token_next(&text);
        bool is_atomic = bytes_start_with(token.start, token.length, "atomic");
        const char *rest = text;
        if (is_atomic && token_is(token_next(&rest), "(") && token_is(token_next(&rest), "&") &&
            token_is(token_next(&rest), name))
            return true;
    }
    return false;
}

bool token_is_among(Token token, const char *characters) {
    return token.length == 1 && strchr(characters, *token.start);
}
