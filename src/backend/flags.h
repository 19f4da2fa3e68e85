/* Users' compiler flags, which are written once for every device. */
#ifndef GPUOPS_BACKEND_FLAGS_H
#define GPUOPS_BACKEND_FLAGS_H

#include "backend/backend.h"

typedef enum {
    FLAG_DEFINE,
    FLAG_UNDEFINE,
    FLAG_INCLUDE_FOLDER,
    FLAG_INCLUDE_FILE,
    FLAG_STANDARD,
    FLAG_ARCHITECTURE, /* this and the next two mean something to NVRTC alone */
    FLAG_CONTRACTION,
    FLAG_CUDA_ONLY,
    FLAG_HOST_ONLY, /* -O2, -Wall, -g */
    FLAG_IGNORED,   /* nvcc's alone, unsafe, or a standard older than the prelude's */
    FLAG_UNKNOWN,
} FlagKind;

typedef struct {
    FlagKind kind;
    const char *name;  /* as written, without the value */
    const char *value; /* NULL for a flag that takes none */
} Flag;

/* Reads the flag at *position and steps past it and its value; false after the last. */
bool flag_next(const Source *source, int *position, Flag *flag);

bool flag_given(const Source *source, FlagKind kind);

#endif
