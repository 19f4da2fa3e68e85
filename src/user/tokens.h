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
bool token_is_atomic(Token token); /* one of CUDA's functions */

/* Whether the name is declared as a C array. */
bool text_declares_array(const char *text, Token name);

/* The rest are false for a NULL text. */
bool text_mentions(const char *text, const char *name);
/* Whether it is mentioned, but neither as a member nor anywhere straight after a type. */
bool text_uses_undeclared(const char *text, const char *name);
/* Whether it stands after `.` or `::`; and whether it is called there. */
bool text_names_member(const char *text, const char *name);
bool text_calls_member(const char *text, const char *name);
/* Whether `name[i]` appears, other than as a member. */
bool text_indexes_by_i(const char *text, const char *name);
/* Whether one of those is surely read: it is neither assigned to nor taken apart. */
bool text_reads_by_i(const char *text, const char *name);
/* Whether `&name` is the first argument of an atomic function. */
bool text_updates_atomically(const char *text, const char *name);

/* Whether the token is one of those characters. */
bool token_is_among(Token token, const char *characters);

#endif
