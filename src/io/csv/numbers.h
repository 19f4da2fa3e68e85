/* Numbers as tables spell them, whatever the locale. */
#ifndef GPUOPS_IO_CSV_NUMBERS_H
#define GPUOPS_IO_CSV_NUMBERS_H

#include "array/number.h"
#include "io/csv/records.h"

#include <locale.h>

enum { LONGEST_NUMBER = 1100 }; /* any double, written out in full */

/* The "C" locale, or 0 if there was no memory for it. */
locale_t csv_locale(void);

/* Reads a sign, digits, a decimal mark and an exponent. Returns where they end, or NULL. */
const char *csv_scan_number(const char *text, const char *end, char mark, Number *number);

/* Whether the cell is a number with this decimal mark, '.' or ','. The other mark, a space or an
 * apostrophe may group its thousands. Whole numbers are exact and others correctly rounded; a
 * blank, "NA" and the like are NaN. */
bool csv_parse_number(Cell cell, char decimal, Number *number);

/* Whether it is one with either mark. */
bool csv_is_number(Cell cell);

#endif
