#include "io/market.h"

#include "io/csv/csv.h"
#include "io/csv/numbers.h"

#include <ctype.h>
#include <inttypes.h>

typedef enum { FIELD_REAL, FIELD_DOUBLE, FIELD_INTEGER, FIELD_COMPLEX, FIELD_PATTERN } ValueField;
typedef enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN } Symmetry;

typedef struct {
    const char *at, *line_end, *end;
    size_t line;
    ValueField field;
    Symmetry symmetry;
    MarketMatrix *matrix;
} Reader;

static void skip_spaces(Reader *reader) {
    while (reader->at < reader->line_end && isspace((unsigned char)*reader->at))
        reader->at++;
}

static void start_line(Reader *reader, const char *start) {
    reader->at = reader->line_end = start;
    while (reader->line_end < reader->end && *reader->line_end != '\n' && *reader->line_end != '\r')
        reader->line_end++;
    reader->line++;
    skip_spaces(reader);
}

/* Passes over comments and blank lines. False at the end of the file. */
static bool next_line(Reader *reader) {
    while (reader->line_end < reader->end) {
        size_t left = (size_t)(reader->end - reader->line_end);
        start_line(reader, reader->line_end + 1 + bytes_start_with(reader->line_end, left, "\r\n"));
        if (reader->at < reader->line_end && *reader->at != '%')
            return true;
    }
    return false;
}

static Cell next_word(Reader *reader) {
    const char *start = reader->at;
    while (reader->at < reader->line_end && !isspace((unsigned char)*reader->at))
        reader->at++;
    Cell word = {.text = start, .length = (size_t)(reader->at - start)};
    skip_spaces(reader);
    return word;
}

static int shown_length(Cell word) {
    return word.length < 40 ? (int)word.length : 40;
}

static Status read_choice(Reader *reader, const char *what, const char *const *choices,
                          int *chosen) {
    Cell word = next_word(reader);
    for (*chosen = 0; choices[*chosen]; ++*chosen)
        if (csv_cell_is(word, choices[*chosen]))
            return STATUS_OK;
    return FAIL("\"%.*s\" is not a %s of Matrix Market", shown_length(word), word.text, what);
}

static Status read_banner(Reader *reader) {
    static const char *const formats[] = {"coordinate", "array", NULL};
    static const char *const fields[] = {"real", "double", "integer", "complex", "pattern", NULL};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                             NULL};
    Cell first = next_word(reader);
    if (!csv_cell_is(first, "%%matrixmarket") && !csv_cell_is(first, "%matrixmarket"))
        return FAIL("it does not start with %%%%MatrixMarket, and is no .npz file either");
    int object = 0, format = 0, field = 0, symmetry = 0;
    TRY(read_choice(reader, "matrix", (const char *const[]){"matrix", NULL}, &object));
    TRY(read_choice(reader, "format", formats, &format));
    TRY(read_choice(reader, "field", fields, &field));
    TRY(read_choice(reader, "symmetry", symmetries, &symmetry));
    reader->field = (ValueField)field;
    reader->symmetry = (Symmetry)symmetry;
    reader->matrix->is_dense = format == 1;
    reader->matrix->dtype = dtype_of(field == FIELD_INTEGER   ? DTYPE_INT64
                                     : field == FIELD_COMPLEX ? DTYPE_COMPLEX128
                                                              : DTYPE_FLOAT64);
    return format == 1 && field == FIELD_PATTERN ? FAIL("an array cannot be a pattern") : STATUS_OK;
}

static Status read_number(Reader *reader, const char *what, Number *number) {
    Cell word = next_word(reader);
    if (word.length == 0)
        return FAIL("%s is missing", what);
    if (memchr(word.text, ',', word.length) || !csv_parse_number(word, '.', number))
        return FAIL("%s is \"%.*s\", which is not a number", what, shown_length(word), word.text);
    return STATUS_OK;
}

static Status read_integer(Reader *reader, const char *what, int64_t least, int64_t most,
                           int64_t *integer) {
    Number number;
    TRY(read_number(reader, what, &number));
    bool is_whole = number.kind == KIND_FLOAT ? number.re > -0x1p53 && number.re < 0x1p53 &&
                                                    number.re == (double)(int64_t)number.re
                                              : number.kind == KIND_SIGNED || number.integer >= 0;
    *integer = number.kind != KIND_FLOAT ? number.integer : is_whole ? (int64_t)number.re : 0;
    if (!is_whole || *integer < least || *integer > most)
        return FAIL("%s must be an integer from %" PRId64 " to %" PRId64, what, least, most);
    return STATUS_OK;
}

static Status read_real(Reader *reader, const char *what, double *real) {
    Number number;
    TRY(read_number(reader, what, &number));
    number_store(number, dtype_of(DTYPE_FLOAT64), real);
    return STATUS_OK;
}

static Status read_value(Reader *reader, Number *value) {
    *value = (Number){.kind = KIND_FLOAT, .re = 1};
    if (reader->field == FIELD_INTEGER) {
        *value = (Number){.kind = KIND_SIGNED};
        return read_integer(reader, "the value", -INT64_MAX, INT64_MAX, &value->integer);
    }
    if (reader->field != FIELD_PATTERN)
        TRY(read_real(reader, "the value", &value->re));
    value->kind = reader->field == FIELD_COMPLEX ? KIND_COMPLEX : KIND_FLOAT;
    return reader->field == FIELD_COMPLEX ? read_real(reader, "the imaginary part", &value->im)
                                          : STATUS_OK;
}

static void append_entry(MarketMatrix *matrix, int64_t row, int64_t column, Number value) {
    char element[NUMBER_MAX_BYTES];
    number_store(value, matrix->dtype, element);
    text_append_bytes(&matrix->positions, (int64_t[]){row, column}, 2 * sizeof(int64_t));
    text_append_bytes(&matrix->values, element, matrix->dtype->itemsize);
}

static Number mirrored(Number value, Symmetry symmetry) {
    if (symmetry == SKEW_SYMMETRIC && value.kind == KIND_SIGNED)
        value.integer = -value.integer;
    else if (symmetry == SKEW_SYMMETRIC)
        value.re = -value.re;
    if (symmetry != SYMMETRIC && value.kind == KIND_COMPLEX)
        value.im = -value.im;
    return value;
}

static Status check_line_end(const Reader *reader) {
    return reader->at == reader->line_end || *reader->at == '%'
               ? STATUS_OK
               : FAIL("it has more numbers than the first line says");
}

/* A dense file has no positions, and these are its next. */
static Status read_entry(Reader *reader, int64_t row, int64_t column) {
    MarketMatrix *matrix = reader->matrix;
    Number value;
    if (!matrix->is_dense) {
        TRY(read_integer(reader, "the row", 1, matrix->rows, &row));
        TRY(read_integer(reader, "the column", 1, matrix->columns, &column));
    }
    TRY(read_value(reader, &value));
    append_entry(matrix, row, column, value);
    if (reader->symmetry != GENERAL && row != column)
        append_entry(matrix, column, row, mirrored(value, reader->symmetry));
    return check_line_end(reader);
}

static Status read_sizes(Reader *reader, int64_t *count) {
    MarketMatrix *matrix = reader->matrix;
    if (!next_line(reader))
        return FAIL("the file ends before its line of sizes");
    TRY(read_integer(reader, "the number of rows", 0, INT32_MAX, &matrix->rows));
    TRY(read_integer(reader, "the number of columns", 0, INT32_MAX, &matrix->columns));
    if (reader->symmetry != GENERAL && matrix->rows != matrix->columns)
        return FAIL("only a square matrix can have a symmetry");
    int64_t diagonal = reader->symmetry == SKEW_SYMMETRIC ? -matrix->rows : matrix->rows;
    *count = matrix->rows * matrix->columns;
    *count = reader->symmetry == GENERAL ? *count : (*count + diagonal) / 2;
    if (!matrix->is_dense)
        TRY(read_integer(reader, "the number of entries", 0, INT64_MAX, count));
    return check_line_end(reader);
}

/* A dense file goes down each column, from the diagonal if it has a symmetry. */
static int64_t first_row_of(const Reader *reader, int64_t column) {
    return reader->symmetry == GENERAL ? 1 : column + (reader->symmetry == SKEW_SYMMETRIC);
}

static Status read_matrix(Reader *reader) {
    int64_t count = 0;
    TRY(read_banner(reader));
    TRY(read_sizes(reader, &count));
    for (int64_t done = 0, column = 1, row = first_row_of(reader, 1); done < count; done++) {
        if (!next_line(reader))
            return FAIL("the file ends after %" PRId64 " of its %" PRId64 " entries", done, count);
        TRY(read_entry(reader, row, column));
        if (reader->matrix->is_dense && ++row > reader->matrix->rows)
            row = first_row_of(reader, ++column);
    }
    return next_line(reader) ? FAIL("there are more entries than the %" PRId64 " declared", count)
                             : STATUS_OK;
}

Status market_parse(const char *text, size_t length, MarketMatrix *matrix) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    Reader reader = {.end = text + length, .matrix = matrix};
    if (!csv_locale())
        return FAIL_HOST_MEMORY();
    start_line(&reader, text + (bytes_start_with(text, length, byte_order_mark) ? 3 : 0));
    if (read_matrix(&reader) != STATUS_OK)
        return FAIL("line %zu: %s", reader.line, status_message());
    TRY(text_status(&matrix->positions));
    return text_status(&matrix->values);
}

Status market_format(const MarketMatrix *matrix, Text *text) {
    const Dtype *dtype = matrix->dtype;
    bool is_complex = dtype->kind == KIND_COMPLEX;
    size_t count = matrix->values.length / dtype->itemsize;
    CsvOptions parts = {.delimiter = ' ', .decimal = '.', .dtype = dtype_real(dtype)};
    text_printf(text,
                "%%%%MatrixMarket matrix coordinate %s general\n%" PRId64 " %" PRId64 " %zu\n",
                is_complex                  ? "complex"
                : dtype->kind == KIND_FLOAT ? "real"
                                            : "integer",
                matrix->rows, matrix->columns, count);
    for (size_t k = 0; k < count; k++) {
        int64_t position[2];
        memcpy(position, matrix->positions.data + k * sizeof position, sizeof position);
        text_printf(text, "%" PRId64 " %" PRId64 " ", position[0], position[1]);
        TRY(csv_format_rows(matrix->values.data + k * dtype->itemsize, 1, 1 + is_complex, &parts,
                            text));
    }
    return text_status(text);
}

void market_free(MarketMatrix *matrix) {
    text_free(&matrix->positions);
    text_free(&matrix->values);
}
