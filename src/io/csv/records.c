#include "io/csv/records.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool is_line_end(char character) {
    return character == '\n' || character == '\r';
}

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

static bool at_line_end(const Scanner *scanner) {
    return scanner->at == scanner->end || is_line_end(*scanner->at);
}

static bool at_delimiter(const Scanner *scanner) {
    return scanner->delimiter == CSV_BLANKS ? is_blank(*scanner->at)
                                            : *scanner->at == scanner->delimiter;
}

static void skip_padding(Scanner *scanner) {
    while (scanner->at < scanner->end && is_blank(*scanner->at) &&
           (*scanner->at == ' ' || scanner->delimiter != '\t'))
        scanner->at++;
}

static void seek_line_end(Scanner *scanner) {
    while (!at_line_end(scanner))
        scanner->at++;
}

void csv_skip_line(Scanner *scanner) {
    assert(scanner->at <= scanner->end);
    seek_line_end(scanner);
    if (scanner->at == scanner->end)
        return;
    if (*scanner->at++ == '\r' && scanner->at < scanner->end && *scanner->at == '\n')
        scanner->at++;
    scanner->line++;
}

static bool begins_with(const char *text, size_t length, const char *lowercase) {
    for (size_t place = 0; lowercase[place]; place++) {
        if (place == length)
            return false;
        bool is_capital = text[place] >= 'A' && text[place] <= 'Z';
        if (text[place] + (is_capital ? 'a' - 'A' : 0) != lowercase[place])
            return false;
    }
    return true;
}

bool csv_cell_is(Cell cell, const char *lowercase) {
    return cell.length == strlen(lowercase) && begins_with(cell.text, cell.length, lowercase);
}

/* What a spreadsheet leaves where a formula failed is a cell, though it begins like a comment. */
static bool at_comment(const Scanner *scanner) {
    static const char *const failures[] = {"#n/a",  "#div/0!", "#value!", "#ref!",
                                           "#num!", "#name?",  "#null!"};
    if (scanner->at == scanner->end || *scanner->at != '#')
        return false;
    for (size_t index = 0; index < sizeof failures / sizeof *failures; index++)
        if (begins_with(scanner->at, (size_t)(scanner->end - scanner->at), failures[index]))
            return false;
    return true;
}

static bool begins_as_number(const char *text) {
    return csv_is_digit(*text) || *text == '-' || *text == '+' || *text == '.';
}

static bool is_no_break_space(const char *pair) {
    return pair[0] == '\xc2' && pair[1] == '\xa0';
}

static Cell trimmed(const char *first, const char *end, bool quoted) {
    assert(first <= end);
    while (first < end && (is_blank(*first) || (end - first >= 2 && is_no_break_space(first))))
        first += is_blank(*first) ? 1 : 2;
    while (first < end && (is_blank(end[-1]) || (end - first >= 2 && is_no_break_space(end - 2))))
        end -= is_blank(end[-1]) ? 1 : 2;
    return (Cell){.text = first, .length = (size_t)(end - first), .quoted = quoted};
}

/* A # starts a comment only after a number, since names such as "Item #" are common. */
static Cell scan_plain(Scanner *scanner) {
    const char *first = scanner->at, *at = first, *end = scanner->end;
    char delimiter = scanner->delimiter, other = (char)(delimiter == CSV_BLANKS ? '\t' : delimiter);
    while (at < end && *at != delimiter && *at != other && !is_line_end(*at) &&
           (*at != '#' || !begins_as_number(first)))
        at++;
    scanner->at = at;
    return trimmed(first, at, false);
}

/* Returns false, and does not move, unless a closing quote ends the cell. */
static bool scan_doubled_quotes(Scanner *scanner, Cell *cell) {
    Scanner ahead = *scanner;
    const char *first = ++ahead.at;
    while (ahead.at < ahead.end) {
        if (is_line_end(*ahead.at)) {
            csv_skip_line(&ahead);
        } else if (*ahead.at++ == '"') {
            if (ahead.at < ahead.end && *ahead.at == '"') {
                ahead.at++;
                continue;
            }
            *cell = trimmed(first, ahead.at - 1, true);
            if (ahead.delimiter != CSV_BLANKS)
                skip_padding(&ahead);
            if (!at_line_end(&ahead) && !at_delimiter(&ahead) && *ahead.at != '#')
                return false;
            *scanner = ahead;
            return true;
        }
    }
    return false;
}

/* As scan_doubled_quotes, for a cell of one line whose own quotes each follow a backslash. */
static bool scan_backslash_quotes(Scanner *scanner, Cell *cell) {
    Scanner ahead = *scanner;
    const char *first = ++ahead.at;
    while (!at_line_end(&ahead) && (*ahead.at != '"' || ahead.at[-1] == '\\'))
        ahead.at++;
    if (at_line_end(&ahead))
        return false;
    const char *end = ahead.at++;
    if (!at_line_end(&ahead) && !at_delimiter(&ahead))
        return false;
    *cell = trimmed(first, end, true);
    cell->has_backslash_quotes = true;
    *scanner = ahead;
    return true;
}

/* R's write.table, which parts cells with spaces, puts a backslash before a quote in a cell. That
 * reading is tried where the usual one fails, or would end the cell at such a quote. */
static bool scan_quoted(Scanner *scanner, Cell *cell) {
    Scanner start = *scanner;
    bool found = scan_doubled_quotes(scanner, cell);
    if (start.delimiter != CSV_BLANKS || (found && scanner->at[-2] != '\\') ||
        !scan_backslash_quotes(&start, cell))
        return found;
    *scanner = start;
    return true;
}

static Status add_cell(Record *record, Cell cell) {
    if (record->count == CSV_MAX_COLUMNS)
        return FAIL("line %zu has over %d cells", record->start.line, CSV_MAX_COLUMNS);
    if (record->count == record->capacity) {
        size_t capacity = record->capacity ? 2 * record->capacity : 16;
        Cell *cells = reallocarray(record->cells, capacity, sizeof *cells);
        if (!cells)
            return FAIL_HOST_MEMORY();
        record->cells = cells;
        record->capacity = capacity;
    }
    record->cells[record->count++] = cell;
    if (cell.length > 0)
        record->filled_count = record->count;
    return STATUS_OK;
}

static Status scan_cells(Scanner *scanner, Record *record) {
    for (;; scanner->at++) {
        skip_padding(scanner);
        if (scanner->delimiter == CSV_BLANKS && (at_line_end(scanner) || at_comment(scanner)))
            return STATUS_OK;
        Cell cell;
        if (at_comment(scanner) && record->count > 0 && begins_as_number(record->start.at))
            return add_cell(record, (Cell){.text = scanner->at});
        if (at_line_end(scanner) || *scanner->at != '"' || !scan_quoted(scanner, &cell))
            cell = scan_plain(scanner);
        TRY(add_cell(record, cell));
        if (at_line_end(scanner) || !at_delimiter(scanner))
            return STATUS_OK;
    }
}

Status csv_next_line(Scanner *scanner, Record *record) {
    record->count = record->filled_count = 0;
    record->start = *scanner;
    skip_padding(scanner);
    if (at_comment(scanner)) {
        const char *first = scanner->at + 1;
        seek_line_end(scanner);
        record->comment = trimmed(first, scanner->at, false);
    } else {
        TRY(scan_cells(scanner, record));
        if (record->count == 1 && record->cells[0].quoted) /* "" is a lone column's blank */
            record->filled_count = 1;
    }
    csv_skip_line(scanner);
    return STATUS_OK;
}

Status csv_next_record(Scanner *scanner, Record *record) {
    record->comment = (Cell){0};
    record->filled_count = 0;
    while (record->filled_count == 0 && scanner->at < scanner->end)
        TRY(csv_next_line(scanner, record));
    if (record->filled_count == 0)
        record->count = 0;
    return STATUS_OK;
}

Status csv_record_indent(Record *record) {
    Cell blank = {.text = record->start.at};
    TRY(add_cell(record, blank));
    memmove(record->cells + 1, record->cells, (record->count - 1) * sizeof blank);
    record->cells[0] = blank;
    record->filled_count++;
    return STATUS_OK;
}

void csv_record_free(Record *record) {
    free(record->cells);
    *record = (Record){0};
}
