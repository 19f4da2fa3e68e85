/* CuPy, PyCUDA and nvcc give kernel text some names with no #include. Here a text gets each only if
 * it uses the name and does not declare it, so no other text is slower to compile, or meets a name
 * that it did not expect. */
#ifndef GPUOPS_USER_IMPLIED_HEADERS_H
#define GPUOPS_USER_IMPLIED_HEADERS_H

#include "base/text.h"

/* Prints what must stand before the text. `file_scope` is the part of it that is outside any
 * function of ours, with its macros. */
void implied_headers_print(const char *text, const char *file_scope, Text *out);

#endif
