#include "user/outline.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

/* What has been seen of a declaration so far. */
typedef struct {
    Token last, before_last;
    bool is_global, is_device, is_template, is_settled;
    int angles;
} Statement;

/* Passes over the preprocessor's lines. */
static Token next_code(const char **cursor) {
    Token token = token_next(cursor);
    for (; token_is(token, "#"); token = token_next(cursor))
        while (**cursor && (**cursor != '\n' || (*cursor)[-1] == '\\'))
            ++*cursor;
    return token;
}

/* From an opening bracket to the one that closes it. */
static Token skip_group(const char **cursor, Token opener) {
    for (int depth = 1; depth > 0 && **cursor;) {
        Token token = next_code(cursor);
        depth += token_is_among(token, "([{") - token_is_among(token, ")]}");
    }
    return (Token){opener.start, (size_t)(*cursor - opener.start)};
}

static void open_scope(Outline *outline) {
    if (outline->depth < OUTLINE_DEPTH)
        outline->outer_lengths[outline->depth] = strlen(outline->scope);
    outline->depth++;
}

static void close_scope(Outline *outline) {
    if (outline->depth > 0 && --outline->depth < OUTLINE_DEPTH)
        outline->scope[outline->outer_lengths[outline->depth]] = '\0';
}

static void enter_namespace(Outline *outline) {
    open_scope(outline);
    Token token = next_code(&outline->cursor);
    for (; token_is_name(token) || token_is(token, ":"); token = next_code(&outline->cursor)) {
        size_t length = strlen(outline->scope);
        if (token_is_name(token))
            (void)snprintf(outline->scope + length, sizeof outline->scope - length,
                           "%.*s::", (int)token.length, token.start);
    }
    if (!token_is(token, "{"))
        close_scope(outline);
}

static bool is_attribute(Token token) {
    return token_is(token, "alignas") || token_is(token, "decltype") ||
           (token.length > 2 && strncmp(token.start, "__", 2) == 0);
}

/* Whether `token` ends the name of something that the statement declares. */
static bool ends_name(const Statement *statement, Token token) {
    return (statement->is_global || statement->is_device) && !statement->is_settled &&
           statement->angles == 0 && token_is_among(token, "([{=,;") &&
           token_is_name(statement->last) && !is_attribute(statement->last) &&
           !token_is(statement->last, "operator") && !token_is(statement->before_last, ":");
}

static bool classify(const Statement *statement, Token token, DeclarationKind *kind) {
    if (!token_is(token, "("))
        *kind = DECLARES_VARIABLE;
    else if (!statement->is_global)
        *kind = DECLARES_DEVICE_FUNCTION;
    else
        *kind = statement->is_template ? DECLARES_KERNEL_TEMPLATE : DECLARES_KERNEL;
    return *kind != DECLARES_VARIABLE || (!statement->is_template && !statement->is_global);
}

static void note(Statement *statement, Token token) {
    statement->is_global |= token_is(token, "__global__");
    statement->is_device |= token_is(token, "__device__") || token_is(token, "__constant__");
    statement->is_template |= token_is(token, "template");
    statement->is_settled |= token_is(token, "__shared__") || token_is(token, "__managed__") ||
                             token_is(token, "operator");
    statement->angles += token_is(token, "<") - token_is(token, ">");
    statement->before_last = statement->last;
    statement->last = token;
}

/* From the token after a variable's name to the comma or semicolon that ends it. */
static void finish_variable(Outline *outline, Token token) {
    for (; token.length > 0 && !token_is_among(token, ",;"); token = next_code(&outline->cursor))
        if (token_is_among(token, "([{"))
            skip_group(&outline->cursor, token);
    outline->in_variables = token_is(token, ",");
}

/* Returns whether the token ends a statement. */
static bool follow_scopes(Outline *outline, const Statement *statement, Token token) {
    if (token_is(token, "namespace"))
        enter_namespace(outline);
    else if (token_is(token, "{") && token_is(statement->before_last, "extern"))
        open_scope(outline);
    else if (token_is(token, "}"))
        close_scope(outline);
    else if (token_is_among(token, "([{"))
        skip_group(&outline->cursor, token);
    return token_is(token, "namespace") || token_is_among(token, "{};");
}

bool outline_next(Outline *outline, Declaration *found) {
    static const Statement empty = {.last = {"", 0}, .before_last = {"", 0}};
    Statement statement = empty;
    statement.is_device = outline->in_variables;
    outline->in_variables = false;
    for (Token token; (token = next_code(&outline->cursor)).length > 0;) {
        if (ends_name(&statement, token) && classify(&statement, token, &found->kind)) {
            int length = snprintf(found->name, sizeof found->name, "%s%.*s", outline->scope,
                                  (int)statement.last.length, statement.last.start);
            if (found->kind == DECLARES_VARIABLE)
                finish_variable(outline, token);
            else
                found->parameters = skip_group(&outline->cursor, token);
            return length < OUTLINE_NAME_BYTES;
        }
        if (follow_scopes(outline, &statement, token))
            statement = empty;
        else
            note(&statement, token);
    }
    return false;
}

bool outline_defines_type(const char *text, const char *name) {
    bool after_struct = false, after_using = false;
    int depth = 0, typedef_depth = -1;
    for (Token token; (token = token_next(&text)).length > 0;) {
        const char *rest = text;
        Token next = token_next(&rest);
        if (token_is(token, name) &&
            ((after_struct && token_is_among(next, "{:")) || (after_using && token_is(next, "=")) ||
             (depth == typedef_depth && token_is_among(next, ",;"))))
            return true;
        depth += token_is(token, "{") - token_is(token, "}");
        if (token_is(token, "typedef"))
            typedef_depth = depth;
        else if (token_is(token, ";") && depth == typedef_depth)
            typedef_depth = -1;
        after_struct = token_is(token, "struct") || token_is(token, "class") ||
                       token_is(token, "union") || (after_struct && !token_is_among(token, "{:;"));
        after_using = token_is(token, "using");
    }
    return false;
}

static bool follows_word(const char *text, const char *word, const char *name) {
    for (Token token, last = {"", 0}; (token = token_next(&text)).length > 0; last = token)
        if (token_is(last, word) && token_is(token, name) && !token_is(token_next(&text), ";"))
            return true;
    return false;
}

bool outline_declares(const char *text, const char *name) {
    if (outline_defines_type(text, name) || follows_word(text, "define", name) ||
        follows_word(text, "namespace", name))
        return true;
    bool in_value = false, is_at_name = false;
    int angles = 0;
    for (Token token, last = {"", 0}; (token = next_code(&text)).length > 0; last = token) {
        if (is_at_name && token_is_among(token, "(=;,[{"))
            return true;
        is_at_name = !in_value && angles == 0 && token_is(token, name) && !token_is(last, ":");
        /* What is inside extern "C" { } is at file scope too. */
        if (token_is_among(token, "([") || (token_is(token, "{") && *last.start != '"'))
            skip_group(&text, token);
        in_value = token_is(token, "=") || (in_value && !token_is_among(token, ",;{>"));
        angles += token_is(token, "<") - (angles > 0 && token_is(token, ">"));
        angles = token_is_among(token, ";{") ? 0 : angles;
    }
    return false;
}

Status outline_sort_names(const char *text, OutlineNames *names) {
    bool is_const = false, in_value = false;
    for (Token token, last = {"", 0}; (token = next_code(&text)).length > 0; last = token) {
        char name[OUTLINE_NAME_BYTES];
        if (!in_value && token_is_among(token, "=[{,;") && token_is_name(last) &&
            last.length < sizeof name) {
            (void)snprintf(name, sizeof name, "%.*s", (int)last.length, last.start);
            name_set_add(is_const ? &names->constants : &names->others, name);
        }
        if (token_is_among(token, "([") ||
            (token_is(token, "{") && (in_value || token_is(last, "("))))
            skip_group(&text, token);
        in_value = token_is(token, "=") || (in_value && !token_is_among(token, ",;>"));
        is_const = token_is(token, "const") || token_is(token, "constexpr") ||
                   (is_const && !token_is_among(token, in_value ? ";" : "*{};"));
    }
    return names->constants.failed || names->others.failed ? FAIL_HOST_MEMORY() : STATUS_OK;
}

void outline_names_free(OutlineNames *names) {
    name_set_free(&names->constants);
    name_set_free(&names->others);
}

/* A mangled symbol ends with the length and the letters of its last name, and perhaps an E. */
static bool has_name_of(const NameSet *set, const char *symbol) {
    if (!string_starts_with(symbol, "_Z"))
        return name_set_has(set, symbol);
    size_t end = strlen(symbol) - (symbol[2] == 'N');
    if (symbol[2] == 'Z' || (symbol[2] == 'N' && symbol[end] != 'E'))
        return false;
    for (size_t length = 1; length < OUTLINE_NAME_BYTES && length < end; length++) {
        char digits[8], name[OUTLINE_NAME_BYTES];
        size_t start = end - length, count = (size_t)snprintf(digits, sizeof digits, "%zu", length);
        if (count >= start || memcmp(symbol + start - count, digits, count) != 0)
            continue;
        (void)snprintf(name, sizeof name, "%.*s", (int)length, symbol + start);
        if (name_set_has(set, name))
            return true;
    }
    return false;
}

bool outline_is_constant(const OutlineNames *names, const char *symbol) {
    return has_name_of(&names->constants, symbol) && !has_name_of(&names->others, symbol);
}
