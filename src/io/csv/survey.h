/* Works out from a table's first lines how it is laid out. */
#ifndef GPUOPS_IO_CSV_SURVEY_H
#define GPUOPS_IO_CSV_SURVEY_H

#include "io/csv/csv.h"
#include "io/csv/records.h"

typedef struct {
    Scanner header; /* its `at` is NULL if there is none */
    Scanner body;
    size_t first_column, column_end; /* blank margins lie outside these */
    size_t model_line;               /* the line that shows how many columns there are */
    bool has_row_names;              /* in the first column, for which the header has no cell */
} Survey;

/* `text` is at the first line to consider, and its delimiter is 0 unless that is known. */
Status csv_survey(Scanner text, const CsvOptions *options, Survey *survey);

#endif
