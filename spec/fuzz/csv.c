/* CSV. The input's first six bytes choose the options, with '0' for each default. A table that
 * parses must have sizes that agree, and the same bits after it is written and read again. */
#include "fuzz.h"

#include "array/number.h"
#include "io/csv/csv.h"

#include <math.h>

#define PICK(choices, byte)                                                                        \
    (choices)[(uint8_t)((byte) - '0') % (sizeof(choices) / sizeof *(choices))]

static CsvOptions take_options(const uint8_t **data, size_t *size) {
    static const char delimiters[] = {0, ',', ';', '\t', ' ', '|', ':'}, marks[] = {0, '.', ','};
    static const CsvHeader headers[] = {CSV_HEADER_DETECT, CSV_HEADER_PRESENT, CSV_HEADER_ABSENT};
    static const size_t skips[] = {0, 1, 2, SIZE_MAX};
    static const ScalarDtype dtypes[] = {DTYPE_FLOAT64,  DTYPE_FLOAT32, DTYPE_FLOAT16,
                                         DTYPE_BFLOAT16, DTYPE_INT64,   DTYPE_UINT64,
                                         DTYPE_INT8,     DTYPE_BOOL};
    static const CsvColumn columns[] = {{.name = "a"}, {.name = "b"}, {.number = -1},
                                        {.number = 1}, {.number = 3}, {.number = INT64_MIN}};
    static const struct {
        size_t first, count;
    } spans[] = {{0, 0}, {0, 1}, {0, 3}, {2, 1}, {2, 3}, {3, 1}, {5, 1}};
    CsvOptions options = {.delimiter = PICK(delimiters, take_byte(data, size))};
    options.decimal = PICK(marks, take_byte(data, size));
    options.header = PICK(headers, take_byte(data, size));
    options.skip_rows = PICK(skips, take_byte(data, size));
    options.dtype = dtype_of(PICK(dtypes, take_byte(data, size)));
    uint8_t span = take_byte(data, size);
    options.columns = columns + PICK(spans, span).first;
    options.blank_rows = span & 0x80 ? CSV_BLANK_ROWS_KEEP : CSV_BLANK_ROWS_COUNT;
    options.column_count = PICK(spans, span).count;
    return options;
}

static void write_names(const CsvTable *table, const CsvOptions *options, Text *out) {
    const char **names = calloc(table->columns, sizeof *names), *name = table->names.data;
    REQUIRE(names);
    for (size_t column = 0; column < table->columns; column++, name += strlen(name) + 1)
        names[column] = name;
    REQUIRE(name == table->names.data + table->names.length);
    REQUIRE(csv_format_names(names, table->columns, options, out) == STATUS_OK);
    free(names);
}

static bool same_element(const Dtype *dtype, const char *first, const char *second) {
    return memcmp(first, second, dtype->itemsize) == 0 ||
           (isnan(number_load(dtype, first).re) && isnan(number_load(dtype, second).re));
}

static bool has_a_name(const CsvTable *table) {
    return table->names.length > table->columns;
}

static void check_round_trip(const CsvTable *table, const CsvOptions *given) {
    CsvOptions options = {.decimal = given->decimal == ',' ? ',' : '.', .dtype = given->dtype};
    options.delimiter = options.decimal == ',' ? ';' : ',';
    if (given->delimiter && given->delimiter != options.decimal)
        options.delimiter = given->delimiter;
    options.header = has_a_name(table) ? CSV_HEADER_PRESENT : CSV_HEADER_ABSENT;
    Text text = {0};
    CsvTable again = {0};
    if (has_a_name(table))
        write_names(table, &options, &text);
    REQUIRE(csv_format_rows(table->elements.data, table->rows, table->columns, &options, &text) ==
            STATUS_OK);
    REQUIRE(csv_parse(text.data, text.length, &options, &again) == STATUS_OK);
    REQUIRE(again.rows == table->rows && again.columns == table->columns);
    for (size_t at = 0; at < table->elements.length; at += options.dtype->itemsize)
        REQUIRE(same_element(options.dtype, table->elements.data + at, again.elements.data + at));
    REQUIRE(!has_a_name(table) || same_text(&table->names, &again.names));
    csv_table_free(&again);
    text_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CsvOptions options = take_options(&data, &size);
    CsvTable table = {0};
    if (csv_parse((const char *)data, size, &options, &table) == STATUS_OK) {
        REQUIRE(table.columns > 0 && csv_check_lead((const char *)data, size) == STATUS_OK);
        REQUIRE(options.column_count == 0 || table.columns == options.column_count);
        REQUIRE(table.elements.length == table.rows * table.columns * options.dtype->itemsize);
        if (table.rows > 0)
            check_round_trip(&table, &options);
    }
    csv_table_free(&table);
    return 0;
}
