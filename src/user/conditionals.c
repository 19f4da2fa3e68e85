#include "user/conditionals.h"

#include "user/tokens.h"

#include <string.h>

/* A branch with more conditionals in it is left as it is. That bounds both the recursion and the
 * number of times that any token is read. */
enum { MOST_INNER_CONDITIONALS = 64 };

typedef struct {
    const char *start, *end; /* of its tokens */
    const char *rest;        /* after the token that ends it */
    bool has_number;         /* outside any brackets */
    bool is_zero;            /* which may be a null pointer */
    bool is_doubtful;        /* its end could not be found for certain */
} Branch;

/* As token_next, but `::` is one token. */
static Token next_token(const char **cursor) {
    Token token = token_next(cursor);
    if (token_is(token, ":") && **cursor == ':') {
        ++*cursor;
        token.length++;
    }
    return token;
}

static Branch read_branch(const char *text) {
    Branch branch = {.rest = text};
    for (int depth = 0, questions = 0, angles = 0, inner = 0;;) {
        Token token = next_token(&branch.rest);
        bool ends = token_is_among(token, ")]},;#") || (token_is(token, ":") && questions == 0);
        if (token.length == 0 || (depth == 0 && ends)) {
            branch.is_doubtful = !branch.start || depth > 0 || questions > 0 ||
                                 token_is(token, "#") || (token_is(token, ",") && angles > 0);
            return branch;
        }
        if (token_is(token, "?") && ++inner > MOST_INNER_CONDITIONALS) {
            branch.is_doubtful = true;
            return branch;
        }
        depth += token_is_among(token, "([{") - token_is_among(token, ")]}");
        if (depth == 0) {
            questions += token_is(token, "?") - token_is(token, ":");
            angles += token_is(token, "<") - token_is(token, ">");
            branch.has_number |= *token.start >= '0' && *token.start <= '9';
        }
        branch.is_zero = !branch.start && token_is(token, "0");
        branch.start = branch.start ? branch.start : token.start;
        branch.end = token.start + token.length;
    }
}

static const char *skip_directive(const char *at) {
    while (*at && (*at != '\n' || at[-1] == '\\'))
        at++;
    return at;
}

static void print_range(const char *start, const char *end, Text *out);

/* Prints from `start` to the end of the branch. */
static void print_branch(const char *start, const Branch *branch, Text *out) {
    text_printf(out, "%.*s%s", (int)(branch->start - start), start,
                branch->is_zero ? "" : " _widen(");
    print_range(branch->start, branch->end, out);
    text_append(out, branch->is_zero ? "" : ")");
}

static void print_range(const char *start, const char *end, Text *out) {
    for (const char *at = start; at < end;) {
        Token token = token_next(&at);
        if (token_is(token, "#"))
            at = skip_directive(at);
        if (!token_is(token, "?") || at >= end)
            continue;
        Branch first = read_branch(at), second = read_branch(first.rest);
        if (first.is_doubtful || second.is_doubtful || first.rest[-1] != ':' || second.end > end ||
            !(first.has_number || second.has_number))
            continue;
        print_branch(start, &first, out);
        print_branch(first.end, &second, out);
        start = at = second.end;
    }
    text_printf(out, "%.*s", (int)(end - start), start);
}

void conditionals_widen(const char *text, Text *out) {
    print_range(text, text + strlen(text), out);
}
