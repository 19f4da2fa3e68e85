/* Finds what CUDA text declares at file scope, without a preprocessor. Macros can mislead it, so
 * what it finds is a guess for the compiler to confirm. */
#ifndef GPUOPS_USER_OUTLINE_H
#define GPUOPS_USER_OUTLINE_H

#include "base/name_set.h"
#include "base/status.h"
#include "user/tokens.h"

enum { OUTLINE_NAME_BYTES = 256, OUTLINE_DEPTH = 16 };

typedef enum {
    DECLARES_KERNEL,
    DECLARES_KERNEL_TEMPLATE,
    DECLARES_DEVICE_FUNCTION,
    DECLARES_VARIABLE,
} DeclarationKind;

typedef struct {
    DeclarationKind kind;
    char name[OUTLINE_NAME_BYTES]; /* with its namespaces */
    Token parameters;              /* a function's, with their parentheses */
} Declaration;

/* Start from {text}. */
typedef struct {
    const char *cursor;
    char scope[OUTLINE_NAME_BYTES]; /* "outer::inner::" */
    size_t outer_lengths[OUTLINE_DEPTH];
    int depth;
    bool in_variables; /* past a comma in a list of them */
} Outline;

/* False at the end of the text. */
bool outline_next(Outline *outline, Declaration *found);

/* Whether the text defines a struct or a typedef of that name. */
bool outline_defines_type(const char *text, const char *name);

/* Whether the name is such a type, a macro or a namespace, or is declared at file scope. */
bool outline_declares(const char *text, const char *name);

/* The names that a text declares outside any function. Start from {0}. */
typedef struct {
    NameSet constants, others;
} OutlineNames;

Status outline_sort_names(const char *text, OutlineNames *names);
void outline_names_free(OutlineNames *names);

/* Whether a binary's variable is one that the text declares const. Where another has the same last
 * name, both must be. */
bool outline_is_constant(const OutlineNames *names, const char *symbol);

#endif
