#include "io/csv/csv.h"
#include "io/csv/numbers.h"

#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { NUMBER_BYTES = 32, HALF_DIGITS = 2 };

bool csv_is_formula(const char *name, size_t length) {
    size_t first = 0;
    while (first < length && name[first] == '\'')
        first++;
    return first < length && strchr("=+-@\t\r", name[first]);
}

static void append_name(const char *name, bool quoted, Text *text) {
    text_append(text, quoted ? "\"" : "");
    text_append(text, csv_is_formula(name, strlen(name)) ? "'" : "");
    for (; *name; name++) {
        text_append(text, *name == '"' ? "\"" : "");
        text_append_bytes(text, name, 1);
    }
    text_append(text, quoted ? "\"" : "");
}

Status csv_format_names(const char *const *names, size_t count, const CsvOptions *options,
                        Text *text) {
    bool like_data = false; /* quotes around every name then mark the line as the header */
    for (size_t column = 0; column < count; column++)
        like_data |= csv_is_number((Cell){.text = names[column], .length = strlen(names[column])});
    for (size_t column = 0; column < count; column++) {
        const char *name = names[column];
        bool is_special = strpbrk(name, "\",;|#=\t\r\n") || strchr(name, options->delimiter);
        is_special |= name[0] && strchr("\xef\xfe\xff", name[0]); /* as a byte-order mark begins */
        append_name(name, like_data || is_special, text);
        text_append_bytes(text, column + 1 < count ? &options->delimiter : "\n", 1);
    }
    return text_status(text);
}

static bool reads_back(const char *digits, const Dtype *dtype, const void *element) {
    char read[NUMBER_MAX_BYTES];
    Number number;
    if (!csv_parse_number((Cell){.text = digits, .length = strlen(digits)}, '.', &number))
        return false;
    number_store(number, dtype, read);
    return memcmp(read, element, dtype->itemsize) == 0;
}

/* As few digits as give the element back. */
static void format_float(const Dtype *dtype, const void *element, char *digits) {
    double value = number_load(dtype, element).re;
    int precision = dtype->itemsize == 8 ? DBL_DIG : dtype->itemsize == 4 ? FLT_DIG : HALF_DIGITS;
    do
        (void)snprintf(digits, NUMBER_BYTES, "%.*g", precision, isnan(value) ? NAN : value);
    while (precision++ < DBL_DECIMAL_DIG && !isnan(value) && !reads_back(digits, dtype, element));
}

/* "1.234" could be read as thousands, and "1.2340" cannot. */
static void set_decimal_mark(char *digits, const CsvOptions *options) {
    char *mark = strchr(digits, '.');
    if (!mark)
        return;
    *mark = options->decimal;
    bool is_usual = (options->delimiter == ';') == (options->decimal == ',');
    if (!is_usual && strlen(mark) == strlen(".234"))
        memcpy(mark + strlen(mark), "0", 2);
}

static void append_element(const void *element, const CsvOptions *options, Text *text) {
    assert(options->dtype->kind != KIND_COMPLEX && options->dtype->kind != KIND_RECORD);
    char digits[NUMBER_BYTES];
    const Dtype *dtype = options->dtype;
    if (dtype->kind == KIND_FLOAT)
        format_float(dtype, element, digits);
    else
        (void)snprintf(digits, sizeof digits, dtype->kind == KIND_SIGNED ? "%" PRId64 : "%" PRIu64,
                       number_load(dtype, element).integer);
    set_decimal_mark(digits, options);
    text_append(text, digits);
}

Status csv_format_rows(const void *elements, size_t rows, size_t columns, const CsvOptions *options,
                       Text *text) {
    if (!csv_locale())
        return FAIL_HOST_MEMORY();
    locale_t previous = uselocale(csv_locale());
    const char *element = elements;
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 1; column <= columns; column++, element += options->dtype->itemsize) {
            append_element(element, options, text);
            text_append_bytes(text, column < columns ? &options->delimiter : "\n", 1);
        }
    uselocale(previous);
    return text_status(text);
}
