/* Lets a pure kernel's preamble share a kernel with other text. The preamble goes into its op's
 * namespace, and these surround it with what makes it mean the same there as at file scope. */
#ifndef GPUOPS_USER_SCOPED_PREAMBLE_H
#define GPUOPS_USER_SCOPED_PREAMBLE_H

#include "base/text.h"

/* At file scope: includes its headers, so that their guards leave nothing to land in the namespace.
 */
void scoped_preamble_declare(const char *preamble, Text *out);

/* Before it: saves the macros that it defines, and lets its functions overload the built-in ones
 * rather than hide them. */
void scoped_preamble_open(const char *preamble, Text *out);

/* After the op's text: restores those macros. */
void scoped_preamble_close(const char *preamble, Text *out);

#endif
