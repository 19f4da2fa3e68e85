/* Places a user's own text in generated source. */
#ifndef GPUOPS_USER_SOURCE_H
#define GPUOPS_USER_SOURCE_H

#include "base/text.h"

/* Compile errors in it will name `label` and count its lines. `closer` ends the construct. */
void user_source_print(const char *label, const char *text, const char *closer, Text *out);

/* Declares as types the dtype names, such as float32, that `text` uses and that `file_scope` has no
 * meaning of its own for. Either may be NULL. */
void user_source_name_dtypes(const char *text, const char *file_scope, Text *out);

/* Prints the -D flags among the options as #define lines, and copies the others to `rest`, whose
 * number it returns. Given to the compiler, a macro named N or T would rewrite the prelude. */
int user_source_defines(const char *const *options, int count, const char **rest, Text *out);

#endif
