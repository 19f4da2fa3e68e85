/* Tables of numbers as delimited text. Nothing here touches a file or depends on the locale. */
#ifndef GPUOPS_IO_CSV_CSV_H
#define GPUOPS_IO_CSV_CSV_H

#include "array/dtype.h"
#include "base/text.h"

typedef enum { CSV_HEADER_DETECT, CSV_HEADER_PRESENT, CSV_HEADER_ABSENT } CsvHeader;

/* What becomes of a row whose every cell is blank. By default it is skipped, and counted. */
typedef enum { CSV_BLANK_ROWS_COUNT, CSV_BLANK_ROWS_SKIP, CSV_BLANK_ROWS_KEEP } CsvBlankRows;

typedef struct {
    const char *name; /* NULL to choose by number */
    int64_t number;   /* from 1, or -1 for the last */
} CsvColumn;

/* When reading, {0} detects everything and gives float64. */
typedef struct {
    char delimiter, decimal;
    CsvHeader header;
    CsvBlankRows blank_rows;
    const char *encoding; /* for iconv; NULL for UTF-8, or UTF-16 with a byte-order mark */
    size_t skip_rows;
    const CsvColumn *columns;
    size_t column_count;
    const Dtype *dtype; /* bool, an integer or a float */
} CsvOptions;

typedef struct {
    size_t rows, columns;
    Text elements; /* in row-major order */
    Text names;    /* one for each column, each ended by a NUL; empty if there is no header */
    size_t blank_rows, first_blank_line; /* of those that were counted */
    bool names_are_not_utf8;
} CsvTable;

#define CSV_ENCODING_ADVICE "give the file's encoding, such as {encoding = \"windows-1252\"}"

/* For a file with no `encoding`: refuses what no text can begin with, so that the rest need not be
 * read. */
Status csv_check_lead(const char *bytes, size_t count);

/* Takes any bytes. Start the table from {0}, and free it whatever the result. */
Status csv_parse(const char *bytes, size_t count, const CsvOptions *options, CsvTable *table);
void csv_table_free(CsvTable *table);

/* These append lines, and need the options' delimiter, decimal mark and dtype. */
Status csv_format_names(const char *const *names, size_t count, const CsvOptions *options,
                        Text *text);
Status csv_format_rows(const void *elements, size_t rows, size_t columns, const CsvOptions *options,
                       Text *text);

/* Whether a spreadsheet would run this name as a formula, once its apostrophes are gone. One more
 * apostrophe is written before such a name, and is dropped again when it is read. */
bool csv_is_formula(const char *name, size_t length);

#endif
