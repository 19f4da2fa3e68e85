/* Whole small files, and where to put passing ones. A function that returns false sets errno. */
#ifndef GPUOPS_BASE_FILES_H
#define GPUOPS_BASE_FILES_H

#include "base/text.h"

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} Path;

/* Returns the path's text, which is empty (and so names no file) if it would be too long. */
const char *path_format(Path *path, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The folder that holds the file: "." for a bare name. */
const char *path_folder(Path *folder, const char *file);

/* Creates the folder and those above it, for their owner alone. */
bool make_folders(const char *folder);

/* Appends the contents of a regular file. */
bool file_read(const char *path, Text *out);

/* Writes to a descriptor and closes it. A negative one, from a failed open, gives false. */
bool file_fill(int descriptor, const void *bytes, size_t length);

/* The variable's value, or NULL if it is unset or empty. */
const char *environment_value(const char *name);

const char *temporary_folder(void);

#endif
