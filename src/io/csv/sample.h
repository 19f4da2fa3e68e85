/* A table's first records, split at one delimiter and sorted into numbers and text. */
#ifndef GPUOPS_IO_CSV_SAMPLE_H
#define GPUOPS_IO_CSV_SAMPLE_H

#include "io/csv/records.h"

enum { SAMPLE_ROWS = 256 };

typedef struct {
    Scanner start, end;
    Cell comment; /* the last one before it */
    Cell lead;    /* its first cell */
    size_t width, first_filled, filled_end, filled, quoted;
    size_t numbers, number_bytes;
    size_t misfits; /* cells of text in columns of numbers */
    bool is_prose;  /* a space follows its first delimiter */
} SampleRow;

typedef struct {
    SampleRow rows[SAMPLE_ROWS];
    size_t count;
    size_t width; /* that of the rows which hold the most numbers; 0 if none holds any */
    char delimiter;
} Sample;

/* Where the scanner has no delimiter, takes the one that shows the most numbers in even rows. */
Status csv_sample(Scanner text, char decimal, Sample *sample);

#endif
