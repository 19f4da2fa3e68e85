/* Matrix Market files, for lua/gpuops/sparse/files.lua. Entries cross as strings of bytes, laid out
 * as in a MarketMatrix. */
#include "bind/file_job.h"
#include "io/gzip.h"

static void push_bytes(lua_State *L, Text *bytes) {
    lua_pushlstring(L, text_string(bytes), bytes->length);
    text_free(bytes);
}

/* (path) gives the shape, the positions, the values, their dtype, and whether zeros are among them;
 * or nothing for an archive. */
static int read_market(lua_State *L) {
    FileJob *job = file_job_push(L);
    MarketMatrix *matrix = &job->market;
    file_job_check(L, job, input_file_open(&job->input, job->path));
    if (archive_detect(&job->input))
        return 0;
    file_job_check(L, job, gzip_read_all(&job->input, &job->text));
    file_job_check(L, job, market_parse(job->text.data, job->text.length, matrix));
    text_free(&job->text);
    bind_push_integers(L, (int64_t[]){matrix->rows, matrix->columns}, 2);
    push_bytes(L, &matrix->positions);
    push_bytes(L, &matrix->values);
    bind_push_dtype(L, matrix->dtype);
    lua_pushboolean(L, matrix->is_dense);
    return 5;
}

static Text borrow_bytes(lua_State *L, int index) {
    Text bytes = {0};
    bytes.data = (char *)luaL_checklstring(L, index, &bytes.length);
    return bytes;
}

/* (path, rows, columns, positions, values, dtype) */
static int write_market(lua_State *L) {
    MarketMatrix matrix = {.rows = luaL_checkinteger(L, 2),
                           .columns = luaL_checkinteger(L, 3),
                           .positions = borrow_bytes(L, 4),
                           .values = borrow_bytes(L, 5),
                           .dtype = bind_check_dtype(L, 6)};
    luaL_argcheck(L,
                  matrix.positions.length / (2 * sizeof(int64_t)) ==
                      matrix.values.length / matrix.dtype->itemsize,
                  4, "one position for each value expected");
    FileJob *job = file_job_push(L);
    ByteSink *sink = &job->output.sink;
    file_job_check(L, job, market_format(&matrix, &job->text));
    file_job_check(L, job, output_file_open(&job->output, job->path));
    file_job_check(L, job, sink->write(sink, job->text.data, job->text.length));
    file_job_commit(L, job);
    return 0;
}

void bind_open_market(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"read_market", read_market}, {"write_market", write_market}, {NULL, NULL}};
    bind_set_functions(L, tables->core, functions);
}
