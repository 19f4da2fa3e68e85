/* Finds NVRTC and compiles kernel text with it. Needs no driver. */
#ifndef GPUOPS_BACKEND_CUDA_NVRTC_H
#define GPUOPS_BACKEND_CUDA_NVRTC_H

#include "backend/backend.h"

enum { NVRTC_OLDEST_MAJOR = 12, NVRTC_NEWEST_MAJOR = 13 };

typedef struct {
    int capability; /* 90 for sm_90 */
    bool as_ptx;    /* for the driver to finish, on a GPU newer than NVRTC */
} Target;

/* Opens NVRTC, once for the process, preferring one that a driver of that version can serve. The
 * functions below need it to have succeeded. */
Status nvrtc_start(int driver_major);

/* Opens another library of the same toolkit, looking where it looked for NVRTC. `lag` is how far
 * that library's major version is behind the toolkit's. */
Status nvrtc_open_sibling(const char *name, int lag, void **library);

void nvrtc_version(int *major, int *minor);
Status nvrtc_choose_target(int capability, Target *target);
void nvrtc_describe(Target target, Text *out);
Status nvrtc_identify(Target target, Text *out);
bool nvrtc_provides_header(const char *name);
Status nvrtc_compile(Target target, const Source *source, Text *binary, Text *log);

#endif
