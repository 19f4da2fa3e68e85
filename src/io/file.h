/* Files as sources and sinks of bytes. Start either from {0}; closing is then always safe.
 * Messages give the cause, and leave it to the caller to name the path. */
#ifndef GPUOPS_IO_FILE_H
#define GPUOPS_IO_FILE_H

#include "base/scratch.h"
#include "io/bytes.h"

#include <stdio.h>

typedef struct {
    ByteSource source;
    FILE *stream;
} InputFile;

Status input_file_open(InputFile *file, const char *path);
void input_file_close(InputFile *file);

/* Judges a file by its first bytes, so that one of the wrong kind is not read to its end. */
typedef Status LeadCheck(const char *bytes, size_t count);

/* `check_lead` may be NULL. */
Status input_file_read_all(InputFile *file, LeadCheck *check_lead, Text *contents);

/* Written beside its destination, which changes only at output_file_commit. Symbolic links are
 * followed and permissions are kept. A pipe or a device is written directly. */
typedef struct {
    ByteSink sink;
    FILE *stream;
    char *destination;
    Scratch temporary;
} OutputFile;

Status output_file_open(OutputFile *file, const char *path);
Status output_file_commit(OutputFile *file);

/* Discards what has not been committed. */
void output_file_close(OutputFile *file);

#endif
