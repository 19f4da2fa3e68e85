/* Turns the log of NVRTC, GCC or Clang into a short message about the user's own text. */
#ifndef GPUOPS_KERNEL_DIAGNOSTICS_H
#define GPUOPS_KERNEL_DIAGNOSTICS_H

#include "base/text.h"

/* Appends the first few errors, each after a newline. In the source, `#line 1 "generated"` opens
 * the generator's text, and such a directive with any other name opens a section of the user's. */
void diagnostics_explain(const char *source, const char *log, Text *out);

#endif
