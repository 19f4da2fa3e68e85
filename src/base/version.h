/* The version, for the parts of the core that do without Lua's headers. gpuops.h repeats it, and
 * the compiler checks that the two agree. */
#ifndef GPUOPS_BASE_VERSION_H
#define GPUOPS_BASE_VERSION_H

#define GPUOPS_VERSION "0.2.0"

#endif
