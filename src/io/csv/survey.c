#include "io/csv/survey.h"

#include "io/csv/numbers.h"
#include "io/csv/sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where the table begins among the sample's rows. */
typedef struct {
    const SampleRow *header; /* or NULL */
    const SampleRow *body, *end;
    bool has_row_names;
} Parts;

static bool fits_table(const Sample *sample, const SampleRow *row) {
    return row->numbers > 0 && row->width == sample->width;
}

/* The first row that is plainly data; failing that, the first with a number, or the end. */
static const SampleRow *first_data(const Sample *sample) {
    const SampleRow *end = sample->rows + sample->count, *found = end;
    for (const SampleRow *row = sample->rows; row < end; row++) {
        if (fits_table(sample, row) && row->misfits == 0)
            return row;
        if (fits_table(sample, row) && found == end)
            found = row;
    }
    return found;
}

/* A row of names, as against a title, which is one cell or a sentence. */
static bool is_heading(const Sample *sample, const SampleRow *row, const SampleRow *data) {
    if (row->misfits <= row->numbers)
        return false;
    if (sample->delimiter == CSV_BLANKS || (row->is_prose && !data->is_prose))
        return row->width == sample->width;
    return row->filled > 1 || row->filled_end >= data->filled_end;
}

/* Over a single column, a title is told by having several words and being the longer. */
static bool is_title_of(const SampleRow *upper, const SampleRow *lower) {
    size_t length = (size_t)(upper->end.at - upper->start.at);
    return memchr(upper->start.at, ' ', length) && *lower->start.at != '#' &&
           length > (size_t)(lower->end.at - lower->start.at);
}

/* Whether `upper` lies right above `lower` and is as much a row of names. */
static bool is_rival(const Sample *sample, const SampleRow *upper, const SampleRow *lower) {
    if (upper->end.line != lower->start.line || upper->numbers > 0 || upper->filled < lower->filled)
        return false;
    if (lower->filled == 1)
        return upper->misfits > 0 && !is_title_of(upper, lower);
    return sample->delimiter != CSV_BLANKS && upper->is_prose == lower->is_prose;
}

static bool is_units(const SampleRow *row) {
    const char *at = row->start.at;
    while (at < row->end.at - 1 && (*at == row->start.delimiter || *at == '"' || *at == ' '))
        at++;
    return *at == '[' || *at == '(';
}

static Status settle_header(const Sample *sample, const SampleRow *header, Parts *parts) {
    parts->header = header;
    parts->body = header + 1;
    if (header == sample->rows)
        return STATUS_OK;
    if (is_units(header) && header[-1].width == header->width &&
        header[-1].filled >= header->filled)
        parts->header--;
    else if (is_rival(sample, header - 1, header))
        return FAIL("lines %zu and %zu are both text, so either may be the header; {skip_rows = "
                    "%zu} takes the second",
                    header[-1].start.line, header->start.line, header->start.line - 1);
    return STATUS_OK;
}

/* Names that look like numbers are told by their quotes. */
static bool has_quoted_names(const Sample *sample) {
    const SampleRow *first = sample->rows;
    return sample->count > 1 && first->quoted == first->width && first[1].quoted == 0 &&
           first->width == first[1].width && first[1].misfits == 0;
}

/* pandas saves unnamed columns under ",0,1,2", beside an index that starts at 0. */
static bool has_counted_names(const Sample *sample) {
    const SampleRow *first = sample->rows;
    const char *at = first->start.at;
    if (sample->count < 2 || first->width < 2 || first->filled + 1 != first->width ||
        first->numbers != first->filled || first[1].first_filled > 0)
        return false;
    for (size_t column = 0; column < first->filled; column++) {
        char name[32];
        size_t length = (size_t)snprintf(name, sizeof name, "%c%zu", sample->delimiter, column);
        if ((size_t)(first->end.at - at) <= length || memcmp(at, name, length) != 0)
            return false;
        at += length;
    }
    return *at == '\n' || *at == '\r';
}

static bool is_all_quoted(const SampleRow *row) {
    return row->quoted == row->width;
}

/* R names each row, by default with its number, and by default quotes the names. */
static bool is_row_name(const SampleRow *row, const SampleRow *header) {
    char digits[32];
    (void)snprintf(digits, sizeof digits, "%td", row - header);
    if (header->quoted >= header->filled)
        return row->lead.quoted && (row->quoted < row->width || header->filled > 1);
    return !csv_is_number(row->lead) || csv_cell_is(row->lead, digits);
}

/* R's write.table puts nothing in the header above the column of row names. */
static bool may_head_named_rows(const Sample *sample, const SampleRow *header) {
    if (header->width + 1 != sample->width ||
        (header->filled < header->filled_end && !is_all_quoted(header)) ||
        (header->quoted < header->filled && header->numbers > 0))
        return false;
    if (header->is_prose && !header[1].is_prose && sample->delimiter != CSV_BLANKS)
        return false;
    for (const SampleRow *row = header + 1; row < sample->rows + sample->count; row++)
        if (row->width == sample->width && !is_row_name(row, header))
            return false;
    return true;
}

/* Without quotes, one cell is taken for a title, and words with spaces between them may be one. */
static Status find_row_names(const Sample *sample, const SampleRow *header, bool is_header,
                             Parts *parts) {
    is_header |= header->quoted >= header->filled;
    if (!may_head_named_rows(sample, header) || (!is_header && header->filled == 1))
        return STATUS_OK;
    if (!is_header && sample->delimiter == CSV_BLANKS)
        return FAIL("line %zu has one word fewer than the rows have cells, so it may be a header "
                    "above named rows, as R writes them, or a title; give {header = true}, or "
                    "{skip_rows = %zu} to drop it",
                    header->start.line, header->start.line);
    *parts = (Parts){header, header + 1, parts->end, .has_row_names = true};
    return STATUS_OK;
}

static Status find_parts(const Sample *sample, CsvHeader wanted, Parts *parts) {
    const SampleRow *first = sample->rows, *data = first_data(sample);
    *parts = (Parts){.body = first, .end = first + sample->count};
    if (wanted == CSV_HEADER_ABSENT)
        return STATUS_OK;
    if (sample->count > 1 && is_all_quoted(first) && first[1].numbers > 0)
        TRY(find_row_names(sample, first, true, parts));
    if (!parts->has_row_names && data > first && data < parts->end)
        TRY(find_row_names(sample, data - 1, wanted == CSV_HEADER_PRESENT && data - 1 == first,
                           parts));
    if (parts->has_row_names)
        return STATUS_OK;
    if (wanted == CSV_HEADER_PRESENT || data == parts->end || has_quoted_names(sample))
        return settle_header(sample, first, parts);
    if (has_counted_names(sample))
        return FAIL("line %zu, column 1: a blank and then the numbers from 0 may be names, as "
                    "pandas writes them, or data; give {header = true} or {header = false}",
                    first->start.line);
    for (const SampleRow *row = data; row > first; row--)
        if (is_heading(sample, row - 1, data))
            return settle_header(sample, row - 1, parts);
    while (parts->body < data && !fits_table(sample, parts->body) && parts->body->misfits > 0)
        parts->body++;
    return STATUS_OK;
}

static bool is_one_number(const SampleRow *row) {
    Number number;
    Cell line = {.text = row->start.at, .length = (size_t)(row->end.at - row->start.at)};
    while (line.length > 0 && !csv_is_digit(line.text[line.length - 1]))
        line.length--;
    return csv_parse_number(line, ',', &number);
}

/* "width\n1,5\n2,25" is either a named column or two columns under a title. */
static Status check_lone_column(const Sample *sample, const Parts *parts) {
    const SampleRow *body = parts->body;
    if (parts->header || body == sample->rows || body[-1].width > 1 || sample->width != 2)
        return STATUS_OK;
    for (const SampleRow *row = body; row < parts->end; row++)
        if (!is_one_number(row))
            return STATUS_OK;
    return FAIL("line %zu: the comma may be a decimal comma or part two columns; give "
                "{decimal = \",\"} or {delimiter = \",\"}",
                body->start.line);
}

/* numpy.savetxt writes its header as a comment. */
static Status adopt_comment(const Sample *sample, Cell comment, Survey *survey) {
    Scanner line = {comment.text, comment.text + comment.length, 1, sample->delimiter}, rest = line;
    Record record = {0};
    Status status = csv_next_record(&rest, &record);
    bool is_names = record.count > 0 && record.count == sample->width;
    /* In "#,a,b" the first column counts the rows, and is left with no name. */
    for (size_t column = is_names && record.cells[0].length == 0; is_names && column < record.count;
         column++)
        is_names = !csv_is_number(record.cells[column]);
    if (is_names)
        survey->header = line;
    csv_record_free(&record);
    return status;
}

/* The first row gives the width, less the columns at either side that nothing fills. */
static void find_margins(const Parts *parts, Survey *survey) {
    const SampleRow *model = parts->header ? parts->header : parts->body;
    survey->model_line = model->start.line;
    survey->has_row_names = parts->has_row_names;
    if (parts->has_row_names) {
        survey->model_line = parts->body->start.line;
        survey->first_column = 1;
        survey->column_end = (is_all_quoted(model) ? model->width : model->filled_end) + 1;
        return;
    }
    survey->first_column = parts->header ? model->first_filled : 0;
    survey->column_end = model->filled_end;
    for (const SampleRow *row = parts->body; row < parts->end; row++) {
        if (row->first_filled < survey->first_column)
            survey->first_column = row->first_filled;
        if (row->filled_end > survey->column_end && row->filled_end <= model->width)
            survey->column_end = row->filled_end;
    }
}

/* Blank rows above the first numbers belong to the body, unless a title stands above them. */
static Scanner start_of_body(Scanner text, const Sample *sample, const Parts *parts) {
    if (parts->header)
        return parts->body[-1].end;
    text.delimiter = sample->delimiter;
    return parts->body == sample->rows ? text : parts->body->start;
}

static Status survey_sample(Scanner text, const Sample *sample, const CsvOptions *options,
                            Survey *survey) {
    Parts parts;
    if (sample->count == 0)
        return FAIL("there is no table in the file%s",
                    options->skip_rows ? " after skip_rows" : "");
    TRY(find_parts(sample, options->header, &parts));
    if (sample->delimiter == ',' && !options->delimiter && !options->decimal)
        TRY(check_lone_column(sample, &parts));
    *survey = (Survey){.body = start_of_body(text, sample, &parts)};
    find_margins(&parts, survey);
    /* Any comment of the right number of words would pass for names that spaces part. */
    bool names_wanted = options->column_count > 0 && options->columns[0].name;
    if (parts.header)
        survey->header = parts.header->start;
    else if (options->header == CSV_HEADER_DETECT && parts.body->comment.text &&
             (names_wanted || (sample->delimiter != CSV_BLANKS && sample->width > 1)))
        return adopt_comment(sample, parts.body->comment, survey);
    return STATUS_OK;
}

Status csv_survey(Scanner text, const CsvOptions *options, Survey *survey) {
    Sample *sample = malloc(sizeof *sample);
    Status status = sample ? csv_sample(text, options->decimal, sample) : FAIL_HOST_MEMORY();
    if (status == STATUS_OK)
        status = survey_sample(text, sample, options, survey);
    free(sample);
    return status;
}
