/* The encodings of a CSV file's text, all through iconv. */
#ifndef GPUOPS_IO_CSV_ENCODING_H
#define GPUOPS_IO_CSV_ENCODING_H

#include "base/text.h"

/* Appends the bytes as UTF-8. `encoding` is any name that iconv knows. */
Status csv_decode(const char *bytes, size_t count, const char *encoding, Text *text);

bool csv_is_utf8(const char *bytes, size_t count);

#endif
