/* The members of a zip archive, one after another, as sources and sinks of bytes. Start a reader
 * or a writer from {0}; closing is then always safe, and comes before closing its file. */
#ifndef GPUOPS_IO_ARCHIVE_H
#define GPUOPS_IO_ARCHIVE_H

#include "io/file.h"

#include <stdbool.h>

enum { ARCHIVE_NAME_BYTES = 1024, ARCHIVE_MAX_MEMBERS = 1 << 20 };

typedef struct {
    ByteSource source; /* the current member */
    struct zip *archive;
    struct zip_file *member;
    uint64_t count, visited;         /* of members */
    uint64_t file_bytes, bytes_left; /* in all, and for those not yet visited */
    char name[ARCHIVE_NAME_BYTES];
} ArchiveReader;

/* Whether a regular file begins as an archive does. Its position does not change. */
bool archive_detect(const InputFile *file);

Status archive_check_count(uint64_t members);

Status archive_reader_open(ArchiveReader *reader, InputFile *file);

/* Steps to the next member, until all are visited. A size that the file could not expand to is
 * an error. */
Status archive_reader_next(ArchiveReader *reader);

/* Goes back to before the first member. */
void archive_reader_rewind(ArchiveReader *reader);

/* The current member may be read between these two. The second verifies its checksum. */
Status archive_reader_begin(ArchiveReader *reader);
Status archive_reader_end(ArchiveReader *reader);

void archive_reader_close(ArchiveReader *reader);

typedef struct {
    ByteSink sink; /* the current member */
    void *handle;
    FILE *stream;
    uint64_t count; /* of members */
} ArchiveWriter;

Status archive_writer_open(ArchiveWriter *writer, OutputFile *file);
Status archive_writer_begin(ArchiveWriter *writer, const char *name, bool compressed);
Status archive_writer_end(ArchiveWriter *writer);

/* Writes the directory of members, and closes the writer. */
Status archive_writer_finish(ArchiveWriter *writer);
void archive_writer_close(ArchiveWriter *writer);

#endif
