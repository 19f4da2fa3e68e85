/* C++ refuses `c ? h : 0` for a 16-bit float h, since each branch converts to the other's type.
 * No definition of the type can settle that without losing `T sum = 0` or `int k = h`. */
#ifndef GPUOPS_USER_CONDITIONALS_H
#define GPUOPS_USER_CONDITIONALS_H

#include "base/text.h"

/* Copies the text, line for line. Where a number takes part in either branch of a conditional, a
 * 16-bit float in the other is made a float, as it is beside a number in any other operation. */
void conditionals_widen(const char *text, Text *out);

#endif
