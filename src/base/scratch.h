/* Unfinished files and working folders that do not pile up when their makers are killed.
 *
 * Each is named by a stem and the least number that is free, and is locked while in use. The system
 * drops a dead process's locks, so the next to use that stem can tell what is abandoned, and
 * removes it. Start from {0}. A function that returns false sets errno. */
#ifndef GPUOPS_BASE_SCRATCH_H
#define GPUOPS_BASE_SCRATCH_H

#include "base/files.h"

#include <sys/types.h>

typedef struct {
    Path path;
    int descriptor; /* holds the lock */
    bool is_held;
} Scratch;

/* Makes an empty file, and returns a descriptor to read and write it, which the caller closes; or
 * -1. */
int scratch_file(Scratch *scratch, const char *stem, mode_t mode);

/* Makes an empty folder in the temporary folder, for its owner alone. */
bool scratch_folder(Scratch *scratch);

/* Gives the file its lasting name. */
bool scratch_keep(Scratch *scratch, const char *destination);

/* Removes whatever has not been kept. */
void scratch_release(Scratch *scratch);

#endif
