/* Just enough of C's lexical rules to look for names in a user's text. */
#ifndef GPUOPS_USER_TOKENS_H
#define GPUOPS_USER_TOKENS_H

#include <stdbool.h>
#include <stddef.h>

/* A word (a name or a number), a quoted literal, or one other character; empty at the end. */
typedef struct {
    const char *start;
    size_t length;
} Token;

/* Passes over spaces and comments, and leaves *cursor after the token. */
Token token_next(const char **cursor);

bool token_is(Token token, const char *text);
bool token_is_name(Token token);
bool token_is_atomic(Token token);

/* Both are false for a NULL text. */
bool text_mentions(const char *text, const char *name);
/* Whether `name[i]` appears, other than as a member. */
bool text_indexes_by_i(const char *text, const char *name);
/* Whether one of those is surely read: it is neither assigned to nor taken apart. */
bool text_reads_by_i(const char *text, const char *name);
/* Whether `&name` is the first argument of an atomic function. */
bool text_updates_atomically(const char *text, const char *name);

#endif
