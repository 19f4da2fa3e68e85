#include "io/csv/numbers.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXACT_POWER = 27, /* 10^27 is the last power of ten that 64 bits hold exactly */
    EXPONENT_CAP = 100000,
    GROUP_DIGITS = 3,
};

_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds any 64-bit integer");

static locale_t plain_locale;

static void make_plain_locale(void) {
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t csv_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_locale);
    return plain_locale;
}

/* digits * 10^exponent, unless the digits overflowed. */
typedef struct {
    uint64_t digits;
    int exponent;
    bool negative, whole, overflowed;
} Decimal;

static const char *scan_sign(const char *at, const char *end, bool *negative) {
    *negative = at < end && *at == '-';
    return at < end && (*at == '-' || *at == '+') ? at + 1 : at;
}

static const char *scan_digits(const char *at, const char *end, Decimal *decimal) {
    uint64_t digits = decimal->digits;
    for (; at < end && csv_is_digit(*at); at++) {
        unsigned digit = (unsigned)(*at - '0');
        if (digits >= UINT64_MAX / 10 && digits > (UINT64_MAX - digit) / 10)
            decimal->overflowed = true;
        digits = 10 * digits + digit;
    }
    decimal->digits = digits;
    return at;
}

/* Passes over a letter, Fortran's D included, a sign and digits, if all are there. */
static const char *scan_exponent(const char *letter, const char *end, Decimal *decimal) {
    if (letter == end || (*letter != 'e' && *letter != 'E' && *letter != 'd' && *letter != 'D'))
        return letter;
    bool negative;
    int exponent = 0;
    const char *first = scan_sign(letter + 1, end, &negative), *at = first;
    for (; at < end && csv_is_digit(*at); at++)
        exponent = exponent < EXPONENT_CAP ? 10 * exponent + (*at - '0') : exponent;
    if (at == first)
        return letter;
    decimal->exponent += negative ? -exponent : exponent;
    decimal->whole = false;
    return at;
}

static const char *scan_decimal(const char *text, const char *end, char mark, Decimal *decimal) {
    *decimal = (Decimal){.whole = true};
    const char *first = scan_sign(text, end, &decimal->negative);
    const char *at = scan_digits(first, end, decimal);
    if (at < end && *at == mark) {
        const char *fraction = at + 1;
        at = scan_digits(fraction, end, decimal);
        decimal->exponent = -(int)(at - fraction);
        decimal->whole = false;
        first++;
    }
    return at > first ? scan_exponent(at, end, decimal) : NULL;
}

/* One rounding to 64 bits and another to 53 equal a single one, unless the first lands halfway
 * between two doubles. */
static bool convert_quickly(const Decimal *decimal, double *value) {
    static const long double powers[EXACT_POWER + 1] = {
        1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
        1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
        1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    if (decimal->overflowed || abs(decimal->exponent) > EXACT_POWER)
        return false;
    long double digits = decimal->digits, power = powers[abs(decimal->exponent)];
    long double wide = decimal->exponent < 0 ? digits / power : digits * power;
    double rounded = (double)wide;
    long double mirrored = wide + (wide - rounded);
    *value = decimal->negative ? -rounded : rounded;
    return wide == rounded || (double)mirrored != mirrored;
}

static double convert_slowly(Cell cell) {
    char copy[LONGEST_NUMBER + 1];
    for (size_t place = 0; place < cell.length; place++) {
        char character = cell.text[place];
        copy[place] = (char)(character == ',' ? '.' : character > '9' ? 'e' : character);
    }
    copy[cell.length] = '\0';
    return strtod_l(copy, NULL, csv_locale());
}

const char *csv_scan_number(const char *text, const char *end, char mark, Number *number) {
    Decimal decimal;
    end = scan_decimal(text, end - text > LONGEST_NUMBER ? text + LONGEST_NUMBER : end, mark,
                       &decimal);
    if (!end)
        return NULL;
    uint64_t digits = decimal.digits;
    bool exact = decimal.whole && !decimal.overflowed;
    if (exact && !decimal.negative) {
        *number = (Number){.kind = KIND_UNSIGNED, .integer = (int64_t)digits};
    } else if (exact && digits - 1 <= INT64_MAX) { /* -0 stays a float */
        *number = (Number){.kind = KIND_SIGNED, .integer = (int64_t)(0 - digits)};
    } else {
        *number = (Number){.kind = KIND_FLOAT};
        if (!convert_quickly(&decimal, &number->re))
            number->re = convert_slowly((Cell){.text = text, .length = (size_t)(end - text)});
    }
    return end;
}

static bool parse_plain(Cell cell, char mark, Number *number) {
    const char *end = cell.text + cell.length;
    return csv_scan_number(cell.text, end, mark, number) == end;
}

static bool parse_word(Cell cell, Number *number) {
    static const char *const missing[] = {"", "nan", "na", "n/a", "#n/a", "null"};
    bool negative;
    const char *end = cell.text + cell.length, *first = scan_sign(cell.text, end, &negative);
    Cell bare = {.text = first, .length = (size_t)(end - first)};
    *number = (Number){.kind = KIND_FLOAT, .re = negative ? -INFINITY : INFINITY};
    if (csv_cell_is(bare, "inf") || csv_cell_is(bare, "infinity"))
        return true;
    number->re = NAN;
    for (size_t index = 0; index < sizeof missing / sizeof *missing; index++)
        if (csv_cell_is(cell, missing[index]))
            return true;
    return csv_cell_is(bare, "nan");
}

static size_t prefix_length(const char *at, const char *end, const char *prefix) {
    return bytes_start_with(at, (size_t)(end - at), prefix) ? strlen(prefix) : 0;
}

/* The length of the thousands separator here, or 0. */
static size_t separator_length(const char *at, const char *end, char mark) {
    const char *const separators[] = {
        mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    size_t length = 0;
    for (size_t index = 0; !length && index < sizeof separators / sizeof *separators; index++)
        length = prefix_length(at, end, separators[index]);
    return length;
}

static size_t leading_digits(const char *at, const char *end) {
    Decimal unused = {0};
    return (size_t)(scan_digits(at, end, &unused) - at);
}

/* Copies the cell with an ASCII minus sign, and without the separators of well-formed groups. */
static Cell without_typography(Cell cell, char mark, char *copy) {
    const char *at = cell.text, *end = at + cell.length;
    size_t minus = prefix_length(at, end, "\u2212");
    char *out = copy;
    bool negative;
    at = scan_sign(at, end, &negative) + minus;
    if (negative || minus)
        *out++ = '-';
    size_t digits = leading_digits(at, end), separator;
    bool grouped = digits >= 1 && digits <= GROUP_DIGITS && *at != '0';
    while (grouped && (separator = separator_length(at + digits, end, mark)) &&
           leading_digits(at + digits + separator, end) == GROUP_DIGITS) {
        out = mempcpy(out, at, digits);
        at += digits + separator;
        digits = GROUP_DIGITS;
    }
    out = mempcpy(out, at, (size_t)(end - at));
    return (Cell){.text = copy, .length = (size_t)(out - copy)};
}

bool csv_parse_number(Cell cell, char decimal, Number *number) {
    char copy[LONGEST_NUMBER];
    if (cell.length > LONGEST_NUMBER)
        return false;
    if (parse_plain(cell, decimal, number) || parse_word(cell, number))
        return true;
    Cell plain = without_typography(cell, decimal, copy);
    return plain.length + (*cell.text == '+') < cell.length && parse_plain(plain, decimal, number);
}

bool csv_is_number(Cell cell) {
    Number number;
    return csv_parse_number(cell, '.', &number) || csv_parse_number(cell, ',', &number);
}
