/* The names by which a user's text knows where it is: `n`, `_ind`, and in a reduction CuPy's
 * `_in_ind`, `_out_ind`, `_i`, `_j` and `_J`. Each costs an input or some arithmetic, so a kernel
 * has only those that its text uses. */
#ifndef GPUOPS_USER_COUNTERS_H
#define GPUOPS_USER_COUNTERS_H

#include "user/writer.h"

/* Sets the kernel's `uses`. */
void counters_study(UserKernel *kernel);

/* What the text that follows can know. */
typedef enum {
    KNOWS_SIZES,
    KNOWS_ELEMENT, /* which one it is working on */
    KNOWS_OUTPUT,  /* which one of a reduction it is finishing */
} Knowledge;

/* Prints their declarations, and opens a block in which the text may declare such names again. */
void counters_print(const Writer *writer, Knowledge knowledge, Text *out);

#endif
