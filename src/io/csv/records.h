/* Splits delimited text into records and cells. */
#ifndef GPUOPS_IO_CSV_RECORDS_H
#define GPUOPS_IO_CSV_RECORDS_H

#include "base/text.h"

/* As a delimiter, a space stands for any run of spaces and tabs. */
enum { CSV_BLANKS = ' ' };

enum { CSV_MAX_COLUMNS = 1 << 22 };

/* Without its quotes, and without the blanks around it. Quotes inside are still doubled. */
typedef struct {
    const char *text;
    size_t length;
    bool quoted;
    bool has_backslash_quotes; /* those inside are \" instead, as R writes them */
} Cell;

/* A copy of a scanner marks a place to return to. */
typedef struct {
    const char *at, *end;
    size_t line; /* of `at`, from 1 */
    char delimiter;
} Scanner;

/* Start from {0}. It is reused from one record to the next. */
typedef struct {
    Cell *cells;
    size_t count, capacity;
    size_t filled_count; /* as far as the last cell that is not blank */
    Scanner start;
    Cell comment; /* the last comment line before this record, without its # */
} Record;

/* Reads one line, or more where a quoted cell goes on. A comment has no cells, and a blank row none
 * that are filled. */
Status csv_next_line(Scanner *scanner, Record *record);
/* Reads the next record, passing over comments and blank rows. Its count is 0 at the end. */
Status csv_next_record(Scanner *scanner, Record *record);
/* Puts a blank cell before the others. */
Status csv_record_indent(Record *record);
void csv_record_free(Record *record);

/* Passes over one line, whatever it holds. */
void csv_skip_line(Scanner *scanner);

/* Whether the cell is this text, in any case. */
bool csv_cell_is(Cell cell, const char *lowercase);

static inline bool csv_is_digit(char character) {
    return character >= '0' && character <= '9';
}

#endif
