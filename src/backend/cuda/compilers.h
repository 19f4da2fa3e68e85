/* The installed versions of NVRTC, and which of them compiles for a GPU. Needs no driver. */
#ifndef GPUOPS_BACKEND_CUDA_COMPILERS_H
#define GPUOPS_BACKEND_CUDA_COMPILERS_H

#include "backend/cuda/api.h"
#include "backend/library.h"
#include "base/files.h"

enum { NVRTC_OLDEST_MAJOR = 12, NVRTC_NEWEST_MAJOR = 13 };

/* An open NVRTC. It lasts for the life of the process. */
typedef struct Nvrtc {
    NVRTC_FUNCTIONS(LIBRARY_MEMBER)
    int major, minor;
    Path file;
    Path headers; /* the toolkit's include folder; empty if there is none */
    void *library;
    struct Nvrtc *next;
} Nvrtc;

/* From 12.9 NVRTC starts the driver to keep a cache of its own, unless it is given --no-cache. */
static inline bool nvrtc_has_cache(const Nvrtc *nvrtc) {
    return nvrtc->major * 100 + nvrtc->minor >= 1209;
}

typedef struct {
    const Nvrtc *compiler;
    int capability; /* 90 for sm_90 */
    bool as_ptx;    /* for the driver to finish, on a GPU newer than NVRTC */
} Target;

/* Takes the first NVRTC that compiles for a GPU of this capability, and whose code a driver for
 * CUDA `driver_major` can load. NVRTC 13, for one, has dropped the GPUs before 7.5. If all
 * are too new for the driver, it takes one of those. */
Status compilers_choose_target(int capability, int driver_major, Target *target);

/* The most that a kernel's parameters may take. */
size_t target_parameter_bytes(Target target);

#endif
