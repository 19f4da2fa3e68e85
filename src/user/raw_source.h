/* The source of a SourceModule: the user's text, with what it needs before and after. */
#ifndef GPUOPS_USER_RAW_SOURCE_H
#define GPUOPS_USER_RAW_SOURCE_H

#include "base/word_list.h"
#include "user/kernel.h"
#include "user/tokens.h"

enum { MAX_RAW_RECORDS = 256 };

typedef struct {
    const char *text, *preamble; /* the preamble may be NULL */
    const char *const *options;
    int option_count; /* at most MAX_OPTIONS */
    const RecordNames *records;
} RawText;

/* Start from {0}. */
typedef struct {
    Text own;   /* the preamble and the text */
    Text whole; /* compiles by itself */
    WordList options;
    const Dtype *records[MAX_RAW_RECORDS]; /* as `_Records` lists them */
    int record_count;
} RawSource;

Status raw_source_init(RawSource *source, const RawText *text);
void raw_source_free(RawSource *source);

/* A source with descriptions of some of its kernels and variables. Start from {0}. */
typedef struct {
    Text descriptions;
    WordList names;       /* as the script has them */
    WordList expressions; /* for their addresses */
} RawExports;

/* `parameters`, if not empty, is the list that picks a kernel from among its overloads. */
void raw_exports_add(RawExports *exports, const char *name, bool is_kernel, Token parameters);
void raw_exports_free(RawExports *exports);

#endif
