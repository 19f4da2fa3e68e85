/* gpu.read_csv and gpu.write_csv. */
#include "bind/file_job.h"
#include "bind/warnings.h"
#include "io/csv/records.h"

#include <string.h>

enum { BLOCK_ELEMENTS = 1 << 16 };

/* These two give 0 for nil. */
static char opt_delimiter(lua_State *L, int index) {
    if (lua_isnil(L, index))
        return 0;
    const char *text = bind_check_string(L, index, "delimiter");
    if (strlen(text) != 1 || csv_is_digit(*text) || strchr("\"#.+-eEdD\r\n", *text))
        bind_raise(L, "delimiter must be one character that is no part of a number, not '%s'",
                   text);
    return *text;
}

static char opt_decimal(lua_State *L, int index) {
    if (lua_isnil(L, index))
        return 0;
    const char *text = bind_check_string(L, index, "decimal");
    if (strcmp(text, ".") != 0 && strcmp(text, ",") != 0)
        bind_raise(L, "decimal must be \".\" or \",\", not '%s'", text);
    return *text;
}

static const Dtype *check_real(lua_State *L, const Dtype *dtype) {
    if (dtype->kind == KIND_COMPLEX || dtype->kind == KIND_RECORD)
        bind_raise(L, "a CSV file holds real numbers, not %s", dtype->name);
    return dtype;
}

/* Reading -------------------------------------------------------------------------------------- */

enum { DELIMITER = 2, DECIMAL, SKIP_ROWS, USECOLS, DTYPE, HEADER, DEVICE, BLANK_ROWS, ENCODING };

static CsvBlankRows opt_blank_rows(lua_State *L) {
    if (lua_isnil(L, BLANK_ROWS))
        return CSV_BLANK_ROWS_COUNT;
    const char *choice = bind_check_string(L, BLANK_ROWS, "blank_rows");
    if (strcmp(choice, "keep") != 0 && strcmp(choice, "skip") != 0)
        bind_raise(L, "blank_rows must be \"keep\" or \"skip\", not '%s'", choice);
    return choice[0] == 'k' ? CSV_BLANK_ROWS_KEEP : CSV_BLANK_ROWS_SKIP;
}

/* To iconv an empty name is the locale's encoding, and a slash begins a rule for dropping text. */
static const char *opt_encoding(lua_State *L) {
    if (lua_isnil(L, ENCODING))
        return NULL;
    const char *name = bind_check_string(L, ENCODING, "encoding");
    if (!name[0] || strchr(name, '/'))
        bind_raise(L, "encoding must be a name such as \"windows-1252\", not '%s'", name);
    return name;
}

static void check_columns(lua_State *L, CsvOptions *options) {
    size_t count = file_job_list(L, USECOLS, "usecols");
    CsvColumn *columns = bind_push_scratch(L, count * sizeof *columns);
    int item = lua_gettop(L) + 1;
    for (size_t index = 0; index < count; index++, lua_pop(L, 1)) {
        if (lua_rawgeti(L, USECOLS, (lua_Integer)index + 1) == LUA_TSTRING)
            columns[index] = (CsvColumn){.name = bind_check_string(L, item, "each of usecols")};
        else
            columns[index] = (CsvColumn){.number = bind_check_integer(L, item, "each of usecols")};
    }
    options->columns = columns;
    options->column_count = count;
}

static CsvOptions check_read_options(lua_State *L) {
    CsvOptions options = {.delimiter = opt_delimiter(L, DELIMITER)};
    options.decimal = opt_decimal(L, DECIMAL);
    options.dtype = check_real(L, bind_opt_dtype(L, DTYPE, dtype_of(DTYPE_FLOAT64)));
    options.blank_rows = opt_blank_rows(L);
    options.encoding = opt_encoding(L);
    int64_t skipped = lua_isnil(L, SKIP_ROWS) ? 0 : bind_check_integer(L, SKIP_ROWS, "skip_rows");
    if (skipped < 0)
        bind_raise(L, "skip_rows must not be negative");
    options.skip_rows = (size_t)skipped;
    if (!lua_isnil(L, HEADER))
        options.header =
            bind_opt_boolean(L, HEADER, "header", true) ? CSV_HEADER_PRESENT : CSV_HEADER_ABSENT;
    if (!lua_isnil(L, USECOLS))
        check_columns(L, &options);
    return options;
}

static void push_names(lua_State *L, const CsvTable *table) {
    const char *name = table->names.data;
    if (!name) {
        lua_pushnil(L);
        return;
    }
    lua_newtable(L);
    for (size_t column = 1; column <= table->columns; column++, name += strlen(name) + 1) {
        lua_pushstring(L, name);
        lua_rawseti(L, -2, (lua_Integer)column);
    }
}

static void warn_of_doubts(lua_State *L, const FileJob *job) {
    const CsvTable *table = &job->table;
    if (table->blank_rows > 0)
        bind_warn(L,
                  "'%s': line %I has only blank cells, and is skipped (%I such in all); give "
                  "{blank_rows = \"keep\"} for rows of NaN, or {blank_rows = \"skip\"}",
                  job->path, (lua_Integer)table->first_blank_line, (lua_Integer)table->blank_rows);
    if (table->names_are_not_utf8)
        bind_warn(L, "'%s': the names in the header are not UTF-8; " CSV_ENCODING_ADVICE,
                  job->path);
}

static int read_csv(lua_State *L) {
    static const char *const names[] = {"delimiter", "decimal", "skip_rows",  "usecols",  "dtype",
                                        "header",    "device",  "blank_rows", "encoding", NULL};
    bind_options(L, 1, 1, names);
    CsvOptions options = check_read_options(L);
    Device *device = file_job_device(L, DEVICE);
    FileJob *job = file_job_push(L);
    const CsvTable *table = &job->table;
    file_job_read_all(L, job, options.encoding ? NULL : csv_check_lead);
    file_job_check(L, job, csv_parse(job->text.data, job->text.length, &options, &job->table));
    text_free(&job->text);
    Shape shape = {.ndim = 2, .extent = {(int64_t)table->rows, (int64_t)table->columns}};
    bind_push_uploaded(L, device, options.dtype, &shape, text_string(&table->elements));
    push_names(L, table);
    warn_of_doubts(L, job);
    return 2;
}

/* Writing -------------------------------------------------------------------------------------- */

enum { WRITE_ARRAY = 2, WRITE_NAMES, WRITE_DELIMITER, WRITE_DECIMAL };

static CsvOptions check_write_options(lua_State *L, const Array *array) {
    CsvOptions options = {.dtype = check_real(L, array->dtype)};
    options.decimal = opt_decimal(L, WRITE_DECIMAL) == ',' ? ',' : '.';
    options.delimiter = opt_delimiter(L, WRITE_DELIMITER);
    if (!options.delimiter)
        options.delimiter = options.decimal == ',' ? ';' : ',';
    if (options.delimiter == options.decimal)
        bind_raise(L, "delimiter and decimal must differ");
    return options;
}

/* A vector is one column. */
static Layout check_table_layout(lua_State *L, const Array *array) {
    Layout layout = array->layout;
    if (layout.shape.ndim == 1) {
        layout.shape.extent[layout.shape.ndim++] = 1;
        layout.strides[1] = (int64_t)array->dtype->itemsize;
    }
    if (layout.shape.ndim == 2 && layout.shape.extent[1] > CSV_MAX_COLUMNS)
        bind_raise(L, "a CSV file has at most %d columns", CSV_MAX_COLUMNS);
    if (layout.shape.ndim != 2 || layout.shape.extent[1] == 0)
        bind_raise(L, "expected a vector, or a matrix with columns, got shape %s",
                   shape_text(&array->layout.shape).text);
    return layout;
}

static void format_names(lua_State *L, FileJob *job, const CsvOptions *options, size_t columns) {
    size_t count = file_job_list(L, WRITE_NAMES, "names");
    if (count != columns)
        bind_raise(L, "names has %zu entries, but there are %zu columns", count, columns);
    const char **names = bind_push_scratch(L, count * sizeof *names);
    for (size_t column = 0; column < count; column++, lua_pop(L, 1)) {
        lua_rawgeti(L, WRITE_NAMES, (lua_Integer)column + 1);
        names[column] = bind_check_string(L, lua_gettop(L), "each of names");
    }
    file_job_check(L, job, csv_format_names(names, count, options, &job->text));
}

static void flush_text(lua_State *L, FileJob *job) {
    ByteSink *sink = &job->output.sink;
    file_job_check(L, job, sink->write(sink, text_string(&job->text), job->text.length));
    text_free(&job->text);
}

static void write_rows(lua_State *L, FileJob *job, const CsvOptions *options, Layout block) {
    const Array *array = bind_check_array(L, WRITE_ARRAY, NULL);
    int64_t left = block.shape.extent[0], columns = block.shape.extent[1];
    int64_t step = BLOCK_ELEMENTS / columns + 1;
    void *host = bind_push_scratch(L, (size_t)(step * columns) * array->dtype->itemsize);
    for (; left > 0; left -= step, block.offset += step * block.strides[0]) {
        int64_t rows = block.shape.extent[0] = left < step ? left : step;
        Array *part = bind_push_view(L, array, &block);
        BIND_RUN(L, file_job_settle(job, array_download(bind_context(L), part, host)));
        array_release(part);
        lua_pop(L, 1);
        file_job_check(L, job,
                       csv_format_rows(host, (size_t)rows, (size_t)columns, options, &job->text));
        flush_text(L, job);
        bind_allow_interruption(L);
    }
}

static int write_csv(lua_State *L) {
    static const char *const names[] = {"names", "delimiter", "decimal", NULL};
    bind_options(L, 2, 1, names);
    FileJob *job = file_job_push(L);
    const Array *array = bind_check_array(L, WRITE_ARRAY, NULL);
    CsvOptions options = check_write_options(L, array);
    Layout layout = check_table_layout(L, array);
    if (!lua_isnil(L, WRITE_NAMES))
        format_names(L, job, &options, (size_t)layout.shape.extent[1]);
    file_job_check(L, job, output_file_open(&job->output, job->path));
    flush_text(L, job);
    write_rows(L, job, &options, layout);
    file_job_commit(L, job);
    return 0;
}

void bind_open_csv(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"read_csv", read_csv}, {"write_csv", write_csv}, {NULL, NULL}};
    bind_set_functions(L, tables->module, functions);
}
