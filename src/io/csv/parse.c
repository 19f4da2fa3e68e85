#include "io/csv/csv.h"
#include "io/csv/encoding.h"
#include "io/csv/numbers.h"
#include "io/csv/survey.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUOTED_BYTES = 40 };

typedef struct {
    const char *name;
    size_t column;
} NamedColumn;

typedef struct {
    const CsvOptions *options;
    const Dtype *dtype;
    Text converted; /* the text, if it was not UTF-8 */
    Survey survey;
    Record header, record;
    size_t *chosen, chosen_count; /* the columns to read, from 0 */
    Text names;                   /* the header's, once a column is sought by name */
    NamedColumn *by_name;         /* those in order */
    char *row;
    char decimal;
} Parser;

/* Messages ------------------------------------------------------------------------------------- */

typedef struct {
    char text[4 * QUOTED_BYTES];
} Phrase;

static Phrase quote(Cell cell) {
    Phrase phrase;
    bool is_cut = cell.length > QUOTED_BYTES;
    (void)snprintf(phrase.text, sizeof phrase.text, "'%.*s%s'",
                   is_cut ? QUOTED_BYTES : (int)cell.length, cell.text, is_cut ? "..." : "");
    for (char *character = phrase.text; *character; character++)
        if ((unsigned char)*character < ' ')
            *character = ' ';
    return phrase;
}

/* "line 3, column 2 ('mass')", in the current record. */
static Phrase place(const Parser *parser, size_t column) {
    Phrase phrase;
    size_t length = (size_t)snprintf(phrase.text, sizeof phrase.text, "line %zu, column %zu",
                                     parser->record.start.line, column + 1);
    if (column < parser->header.count && parser->header.cells[column].length > 0)
        (void)snprintf(phrase.text + length, sizeof phrase.text - length, " (%.64s)",
                       quote(parser->header.cells[column]).text);
    return phrase;
}

static Status fail_not_number(const Parser *parser, size_t column) {
    Cell cell = parser->record.cells[column];
    bool is_first = !parser->header.count && parser->record.start.line == parser->survey.model_line;
    if (cell.length > LONGEST_NUMBER)
        return FAIL("%s: %s is not a number, which has at most %d characters; usecols leaves out a "
                    "column of text",
                    place(parser, column).text, quote(cell).text, LONGEST_NUMBER);
    if (csv_is_number(cell))
        return FAIL("%s: %s is not a number with the decimal mark '%c'; the option decimal sets it",
                    place(parser, column).text, quote(cell).text, parser->decimal);
    return FAIL("%s: %s is not a number; usecols leaves out a column of text%s",
                place(parser, column).text, quote(cell).text,
                is_first ? ", {header = true} takes this line as names, and delimiter sets what "
                           "parts the cells"
                         : "");
}

static Status fail_ragged(const Parser *parser) {
    const Record *record = &parser->record;
    size_t expected = parser->survey.column_end;
    size_t count = record->count < expected ? record->count : record->filled_count;
    return FAIL("line %zu, column %zu: the row has %zu cell%s, but line %zu has %zu; the options "
                "delimiter and decimal set how rows are split, and skip_rows drops lines above the "
                "table",
                record->start.line, (count < expected ? count : expected) + 1, count,
                count == 1 ? "" : "s", parser->survey.model_line, expected);
}

/* From bytes to text --------------------------------------------------------------------------- */

static bool drop_prefix(Scanner *text, const char *prefix) {
    bool found = bytes_start_with(text->at, (size_t)(text->end - text->at), prefix);
    text->at += found ? strlen(prefix) : 0;
    return found;
}

static Status decode(Parser *parser, const char *encoding, Scanner *text) {
    TRY(csv_decode(text->at, (size_t)(text->end - text->at), encoding, &parser->converted));
    text->at = text_string(&parser->converted);
    text->end = text->at + parser->converted.length;
    return STATUS_OK;
}

static Status check_text(const Scanner *text) {
    if (memchr(text->at, '\0', (size_t)(text->end - text->at)))
        return FAIL("not a text file in UTF-8, nor in UTF-16 with a byte-order mark; save it as "
                    "CSV, or give its encoding");
    return STATUS_OK;
}

Status csv_check_lead(const char *bytes, size_t count) {
    Scanner text = {.at = bytes, .end = bytes + count};
    bool is_utf16 = drop_prefix(&text, "\xff\xfe") || drop_prefix(&text, "\xfe\xff");
    return is_utf16 ? STATUS_OK : check_text(&text);
}

static Status open_text(Parser *parser, Scanner *text) {
    if (parser->options->encoding)
        TRY(decode(parser, parser->options->encoding, text));
    else if (drop_prefix(text, "\xff\xfe"))
        TRY(decode(parser, "UTF-16LE", text));
    else if (drop_prefix(text, "\xfe\xff"))
        TRY(decode(parser, "UTF-16BE", text));
    drop_prefix(text, "\ufeff");
    TRY(check_text(text));
    Scanner hint = *text; /* Excel's first line, as in "sep=;" */
    if (drop_prefix(&hint, "sep=") && hint.at < hint.end) {
        if (!text->delimiter)
            text->delimiter = *hint.at;
        if (parser->options->skip_rows == 0)
            csv_skip_line(text);
    }
    for (size_t line = 0; line < parser->options->skip_rows && text->at < text->end; line++)
        csv_skip_line(text);
    return STATUS_OK;
}

/* Columns -------------------------------------------------------------------------------------- */

static void append_name(const Parser *parser, size_t column, Text *names) {
    Cell cell = column < parser->header.count ? parser->header.cells[column] : (Cell){0};
    bool is_guarded =
        cell.length > 0 && cell.text[0] == '\'' && csv_is_formula(cell.text, cell.length);
    for (size_t at = is_guarded; at < cell.length; at++) {
        at +=
            cell.has_backslash_quotes && bytes_start_with(cell.text + at, cell.length - at, "\\\"");
        text_append_bytes(names, cell.text + at, 1);
        at += cell.quoted && !cell.has_backslash_quotes && cell.text[at] == '"';
    }
    text_append_bytes(names, "", 1);
}

static int compare_names(const void *first, const void *second) {
    return strcmp(((const NamedColumn *)first)->name, ((const NamedColumn *)second)->name);
}

static Status sort_names(Parser *parser) {
    size_t count = parser->survey.column_end;
    for (size_t column = 0; column < count; column++)
        append_name(parser, column, &parser->names);
    parser->by_name = calloc(count, sizeof *parser->by_name);
    if (!parser->by_name || parser->names.failed)
        return FAIL_HOST_MEMORY();
    const char *name = parser->names.data;
    for (size_t column = 0; column < count; column++, name += strlen(name) + 1)
        parser->by_name[column] = (NamedColumn){name, column};
    qsort(parser->by_name, count, sizeof *parser->by_name, compare_names);
    return STATUS_OK;
}

static Status fail_to_find(const Parser *parser, const char *wanted, bool is_repeated) {
    Text known = {0};
    for (size_t column = parser->survey.has_row_names;
         column < parser->header.count && known.length < STATUS_MESSAGE_BYTES; column++)
        text_printf(&known, "%s%s", known.length ? ", " : "",
                    quote(parser->header.cells[column]).text);
    status_describe("usecols: %s named '%s'; the header has %s",
                    is_repeated ? "several columns are" : "no column is", wanted,
                    text_string(&known));
    text_free(&known);
    return STATUS_ERROR;
}

static Status find_named(Parser *parser, const char *wanted, size_t *found) {
    if (!parser->by_name)
        TRY(sort_names(parser));
    size_t count = parser->survey.column_end;
    const NamedColumn *first = parser->by_name, key = {.name = wanted};
    const NamedColumn *match = bsearch(&key, first, count, sizeof key, compare_names);
    if (!match || (match > first && compare_names(match - 1, &key) == 0) ||
        (match + 1 < first + count && compare_names(match + 1, &key) == 0))
        return fail_to_find(parser, wanted, match != NULL);
    *found = match->column;
    return STATUS_OK;
}

static Status find_column(Parser *parser, CsvColumn wanted, size_t *found) {
    int64_t count = (int64_t)parser->survey.column_end;
    if (wanted.name && parser->header.count == 0)
        return FAIL("usecols names '%s', but no header was found; give numbers, or {header = true}",
                    wanted.name);
    if (wanted.name)
        return find_named(parser, wanted.name, found);
    if (wanted.number == 0 || wanted.number > count || wanted.number < -count)
        return FAIL("usecols: there is no column %" PRId64 "; they count from 1 to %" PRId64,
                    wanted.number, count);
    *found = (size_t)(wanted.number > 0 ? wanted.number - 1 : wanted.number + count);
    return STATUS_OK;
}

static Status choose_columns(Parser *parser) {
    const CsvOptions *options = parser->options;
    const Survey *survey = &parser->survey;
    size_t count =
        options->column_count ? options->column_count : survey->column_end - survey->first_column;
    parser->chosen = calloc(count, sizeof *parser->chosen);
    parser->row = calloc(count, parser->dtype->itemsize);
    if (!parser->chosen || !parser->row)
        return FAIL_HOST_MEMORY();
    for (size_t index = 0; index < count; index++) {
        parser->chosen[index] = survey->first_column + index;
        if (options->column_count)
            TRY(find_column(parser, options->columns[index], &parser->chosen[index]));
    }
    parser->chosen_count = count;
    return STATUS_OK;
}

/* The decimal mark ----------------------------------------------------------------------------- */

static bool holds(const char *first, const char *end, char character) {
    return memchr(first, character, (size_t)(end - first));
}

/* Takes the mark of a cell that is a number with that one alone. Notes the first cell which is
 * a number with either, and in which the usual mark would be the thousands separator. */
static void weigh_cell(Parser *parser, size_t column, char usual, Text *doubt) {
    Cell cell = parser->record.cells[column];
    Number number;
    bool by_point = csv_parse_number(cell, '.', &number);
    if (by_point != csv_parse_number(cell, ',', &number))
        parser->decimal = by_point ? '.' : ',';
    else if (by_point && doubt->length == 0 &&
             memchr(cell.text, usual == '.' ? ',' : '.', cell.length))
        text_printf(doubt, "%s: %s", place(parser, column).text, quote(cell).text);
}

static Status seek_decimal(Parser *parser, char usual, Text *doubt) {
    Scanner body = parser->survey.body;
    do {
        TRY(csv_next_record(&body, &parser->record));
        for (size_t index = 0; index < parser->chosen_count && !parser->decimal; index++)
            if (parser->chosen[index] < parser->record.count)
                weigh_cell(parser, parser->chosen[index], usual, doubt);
    } while (parser->record.count > 0 && !parser->decimal);
    if (!parser->decimal && doubt->length > 0)
        return FAIL(
            "%s may be thousands or a fraction; give {decimal = \".\"} or {decimal = \",\"}",
            doubt->data);
    return text_status(doubt);
}

static Status settle_decimal(Parser *parser) {
    const Scanner *body = &parser->survey.body;
    char usual = body->delimiter == ';' ? ',' : '.';
    Status status = STATUS_OK;
    Text doubt = {0};
    parser->decimal = parser->options->decimal;
    if (!parser->decimal &&
        (usual == ',' || holds(body->at, body->end, body->delimiter == ',' ? '"' : ',')))
        status = seek_decimal(parser, usual, &doubt);
    if (!parser->decimal)
        parser->decimal = usual;
    text_free(&doubt);
    return status;
}

/* Rows ----------------------------------------------------------------------------------------- */

static Status convert_cell(const Parser *parser, size_t column, char *element) {
    const Dtype *dtype = parser->dtype;
    Number number;
    if (!csv_parse_number(parser->record.cells[column], parser->decimal, &number))
        return fail_not_number(parser, column);
    if (dtype->kind != KIND_FLOAT && number.kind == KIND_FLOAT && isnan(number.re))
        return FAIL("%s: the value is missing, and %s has no NaN; give a float dtype",
                    place(parser, column).text, dtype->name);
    if (dtype->kind != KIND_FLOAT && number_check_fit(number, dtype) != STATUS_OK)
        return FAIL("%s: %s; give another dtype", place(parser, column).text, status_message());
    number_store(number, dtype, element);
    return STATUS_OK;
}

static Status convert_record(const Parser *parser) {
    const Record *record = &parser->record;
    size_t itemsize = parser->dtype->itemsize, width = parser->survey.column_end;
    if (record->count < width || record->filled_count > width)
        return fail_ragged(parser);
    for (size_t column = parser->survey.has_row_names; column < parser->survey.first_column;
         column++)
        if (record->cells[column].length > 0 && !parser->options->column_count)
            return FAIL("%s has a value but no name; list the columns in usecols",
                        place(parser, column).text);
    for (size_t index = 0; index < parser->chosen_count; index++)
        TRY(convert_cell(parser, parser->chosen[index], parser->row + index * itemsize));
    return STATUS_OK;
}

/* Most lines are bare numbers with one delimiter between them, and need no splitting into cells.
 * Returns false, and does not move, at any other. */
static bool convert_bare_line(const Parser *parser, Scanner *body) {
    const char *at = body->at;
    for (size_t column = 0; column < parser->chosen_count; column++) {
        Number number;
        if (column > 0 && (at == body->end || *at++ != body->delimiter))
            return false;
        if (!(at = csv_scan_number(at, body->end, parser->decimal, &number)))
            return false;
        number_store(number, parser->dtype, parser->row + column * parser->dtype->itemsize);
    }
    if (at < body->end && *at != '\n' && *at != '\r')
        return false;
    body->at = at;
    csv_skip_line(body);
    return true;
}

/* Whether a line with nothing in it may be a row of missing values. It then has a cell for each
 * column, which in a table of one column is so of an empty line. */
static bool is_blank_row(const Parser *parser) {
    return parser->record.count >= parser->survey.column_end;
}

/* Reads a line that needs splitting, and says whether it filled the parser's row. */
static Status convert_line(Parser *parser, Scanner *body, CsvTable *table, bool *is_row) {
    TRY(csv_next_line(body, &parser->record));
    *is_row = parser->record.filled_count > 0;
    if (!*is_row && is_blank_row(parser)) {
        *is_row = parser->options->blank_rows == CSV_BLANK_ROWS_KEEP;
        if (parser->options->blank_rows == CSV_BLANK_ROWS_COUNT && table->blank_rows++ == 0)
            table->first_blank_line = parser->record.start.line;
    }
    return *is_row ? convert_record(parser) : STATUS_OK;
}

static Status read_rows(Parser *parser, CsvTable *table) {
    Scanner body = parser->survey.body;
    bool may_be_bare = parser->dtype->kind == KIND_FLOAT && parser->options->column_count == 0 &&
                       parser->survey.first_column == 0 && parser->decimal != body.delimiter;
    /* Empty lines at the end of a file are never rows. */
    while (body.at < body.end && strchr("\r\n ", body.end[-1]))
        body.end--;
    while (body.at < body.end) {
        bool is_row = may_be_bare && convert_bare_line(parser, &body);
        if (!is_row)
            TRY(convert_line(parser, &body, table, &is_row));
        if (is_row)
            text_append_bytes(&table->elements, parser->row,
                              parser->chosen_count * parser->dtype->itemsize);
        table->rows += is_row;
    }
    return text_status(&table->elements);
}

static Status parse(Parser *parser, Scanner text, CsvTable *table) {
    TRY(open_text(parser, &text));
    TRY(csv_survey(text, parser->options, &parser->survey));
    if (parser->survey.header.at)
        TRY(csv_next_record(&parser->survey.header, &parser->header));
    if (parser->survey.has_row_names)
        TRY(csv_record_indent(&parser->header));
    TRY(choose_columns(parser));
    TRY(settle_decimal(parser));
    table->columns = parser->chosen_count;
    for (size_t index = 0; parser->header.count > 0 && index < table->columns; index++)
        append_name(parser, parser->chosen[index], &table->names);
    TRY(text_status(&table->names));
    table->names_are_not_utf8 = !csv_is_utf8(table->names.data, table->names.length);
    return read_rows(parser, table);
}

Status csv_parse(const char *bytes, size_t count, const CsvOptions *options, CsvTable *table) {
    if (count == 0)
        return FAIL("the file is empty");
    if (!csv_locale())
        return FAIL_HOST_MEMORY();
    Parser parser = {.options = options};
    parser.dtype = options->dtype ? options->dtype : dtype_of(DTYPE_FLOAT64);
    Status status = parse(&parser, (Scanner){bytes, bytes + count, 1, options->delimiter}, table);
    if (status != STATUS_OK && parser.survey.body.at && !parser.converted.data &&
        !csv_is_utf8(bytes, count))
        status_describe("%s. The text is not UTF-8: " CSV_ENCODING_ADVICE, status_message());
    csv_record_free(&parser.header);
    csv_record_free(&parser.record);
    text_free(&parser.converted);
    text_free(&parser.names);
    free(parser.by_name);
    free(parser.chosen);
    free(parser.row);
    return status;
}

void csv_table_free(CsvTable *table) {
    text_free(&table->elements);
    text_free(&table->names);
    *table = (CsvTable){0};
}
