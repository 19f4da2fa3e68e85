/* Finds NVIDIA's libraries, wherever a package manager, pip or conda has put them. */
#ifndef GPUOPS_BACKEND_CUDA_TOOLKIT_H
#define GPUOPS_BACKEND_CUDA_TOOLKIT_H

#include "base/status.h"

#include <stdbool.h>

typedef struct {
    const char *name;   /* "libcublas" */
    int newest, oldest; /* the major versions in its file's name that will do */
    const char *advice; /* what to do if there is none */
    /* Whether the search ends at a library that has been opened. NULL takes the first. */
    bool (*accept)(void *library, void *context);
    void *context;
} LibrarySearch;

/* Looks in CUDA_HOME, on the loader's path, in /usr/local/cuda, and then in the active virtual or
 * conda environment, taking the newest version first in each. If a file was there but could not be
 * loaded, the error is the loader's own. */
Status toolkit_open_library(const LibrarySearch *search, void **library);

#endif
