#include "io/csv/sample.h"

#include "io/csv/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Fewer rows are sampled when they are long. */
enum { SAMPLE_BYTES = 64 << 10, FEWEST_ROWS = 16 };

static bool is_text(Cell cell) {
    return cell.length > 0 && !csv_is_number(cell);
}

/* "1," is a number and its delimiter, and not a number with a decimal comma. */
static bool is_figure(Cell cell) {
    return cell.length > 0 && cell.text[cell.length - 1] != ',' && csv_is_number(cell);
}

static SampleRow describe(const Record *record, Scanner end) {
    SampleRow row = {.start = record->start, .end = end, .comment = record->comment};
    row.lead = record->cells[0];
    row.width = record->count;
    row.filled_end = record->filled_count;
    for (size_t column = record->count; column-- > 0;) {
        Cell cell = record->cells[column];
        bool figure = is_figure(cell);
        row.first_filled = cell.length > 0 ? column : row.first_filled;
        row.filled += cell.length > 0;
        row.quoted += cell.quoted && !(figure && memchr(cell.text, ',', cell.length));
        row.numbers += figure;
        row.number_bytes += figure ? cell.length : 0;
    }
    row.is_prose = record->count > 1 && record->cells[1].text[-1] == ' ';
    return row;
}

static size_t commonest_width(const Sample *sample) {
    size_t width = 0, most = 1;
    for (const SampleRow *row = sample->rows, *end = row + sample->count; row < end; row++) {
        size_t numbers = 0;
        for (const SampleRow *other = sample->rows; row->width != width && other < end; other++)
            numbers += other->width == row->width ? other->numbers : 0;
        if (numbers >= most) {
            most = numbers;
            width = row->width;
        }
    }
    return width;
}

static Status split(Scanner text, char delimiter, Record *record, Sample *sample) {
    const char *first = text.at;
    sample->delimiter = text.delimiter = delimiter;
    for (sample->count = 0; sample->count < SAMPLE_ROWS; sample->count++) {
        if (sample->count >= FEWEST_ROWS && text.at - first > SAMPLE_BYTES)
            break;
        TRY(csv_next_record(&text, record));
        if (record->count == 0)
            break;
        sample->rows[sample->count] = describe(record, text);
    }
    sample->width = commonest_width(sample);
    return STATUS_OK;
}

/* With no numbers to go by, any delimiter that splits the first row will do, but a space only
 * between quoted cells. */
static size_t merit(const Sample *sample) {
    if (sample->width == 0)
        return sample->count > 0 && sample->rows[0].width > 1 &&
               (sample->delimiter != CSV_BLANKS || sample->rows[0].quoted == sample->rows[0].width);
    size_t bytes = 0, rows = 0;
    for (const SampleRow *row = sample->rows; row < sample->rows + sample->count; row++)
        if (row->width == sample->width && row->width > 1) {
            bytes += row->number_bytes;
            rows++;
        }
    return bytes * (rows + 1);
}

static Status choose_delimiter(Scanner *text, char decimal, Record *record, Sample *sample) {
    bool commas_may_split = decimal != ',' || memchr(text->at, '"', (size_t)(text->end - text->at));
    size_t best = 0;
    text->delimiter = decimal == ',' ? ';' : ',';
    for (const char *candidate = commas_may_split ? "\t;,| " : "\t;| "; *candidate; candidate++) {
        TRY(split(*text, *candidate, record, sample));
        if (merit(sample) > best) {
            best = merit(sample);
            text->delimiter = *candidate;
        }
    }
    return STATUS_OK;
}

static Status reread(const SampleRow *row, Record *record) {
    Scanner start = row->start;
    return csv_next_record(&start, record);
}

/* A column is one of text if text outvotes the numbers in the table's rows. */
static Status count_misfits(Sample *sample, Record *record, int *text_votes) {
    SampleRow *end = sample->rows + sample->count;
    for (const SampleRow *row = sample->rows; row < end; row++) {
        if (row->width != sample->width || row->numbers == 0)
            continue;
        TRY(reread(row, record));
        for (size_t column = 0; column < record->count; column++)
            text_votes[column] += is_text(record->cells[column]) - is_figure(record->cells[column]);
    }
    for (SampleRow *row = sample->rows; row < end; row++) {
        TRY(reread(row, record));
        for (size_t column = 0; column < record->count; column++)
            row->misfits +=
                is_text(record->cells[column]) &&
                (row->numbers == 0 || column >= sample->width || text_votes[column] <= 0);
    }
    return STATUS_OK;
}

static Status take_sample(Scanner text, char decimal, Record *record, Sample *sample) {
    if (!text.delimiter)
        TRY(choose_delimiter(&text, decimal, record, sample));
    TRY(split(text, text.delimiter, record, sample));
    int *text_votes = calloc(sample->width + 1, sizeof *text_votes);
    Status status = text_votes ? count_misfits(sample, record, text_votes) : FAIL_HOST_MEMORY();
    free(text_votes);
    return status;
}

Status csv_sample(Scanner text, char decimal, Sample *sample) {
    Record record = {0};
    Status status = take_sample(text, decimal, &record, sample);
    csv_record_free(&record);
    return status;
}
