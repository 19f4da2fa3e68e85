/* Files that the build places inside the binary. */
#ifndef GPUOPS_BASE_EMBEDDED_H
#define GPUOPS_BASE_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *name; /* NULL ends a list */
    const char *text; /* NUL-terminated */
    size_t length;
} EmbeddedFile;

/* Everything under src/device, named as kernel text includes it: "gpuops/prelude.cuh" for
 * src/device/prelude.cuh, and "cuda_fp16.h" for src/device/shims/cuda_fp16.h. */
extern const EmbeddedFile embedded_device_files[];

/* Everything under lua/, named by its path there: "gpuops/init.lua". */
extern const EmbeddedFile embedded_lua_files[];

/* In the command alone: its Lua files ("cli/help.lua") and the annotations ("types/arrays.lua"). */
extern const EmbeddedFile embedded_command_files[];

#endif
