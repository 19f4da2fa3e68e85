/* Files that may be compressed by gzip. */
#ifndef GPUOPS_IO_GZIP_H
#define GPUOPS_IO_GZIP_H

#include "io/file.h"

/* The whole of a file that has not been read from, inflated if it needs to be. */
Status gzip_read_all(InputFile *file, Text *contents);

#endif
