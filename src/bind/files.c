/* gpu.load and gpu.save. */
#include "bind/records.h"
#include "io/file.h"
#include "io/npy.h"

/* Everything that one call holds. It is closed as the call returns or raises. */
typedef struct {
    const char *path;
    InputFile input;
    OutputFile output;
    NpyTransfer transfer;
} FileJob;

static void job_close(FileJob *job) {
    npy_transfer_close(&job->transfer);
    input_file_close(&job->input);
    output_file_close(&job->output);
}

static int close_job(lua_State *L) {
    job_close(lua_touserdata(L, 1));
    return 0;
}

static FileJob *push_job(lua_State *L, const char *path) {
    FileJob *job = lua_newuserdatauv(L, sizeof *job, 0);
    *job = (FileJob){.path = path, .transfer.names = bind_record_names(L)};
    if (luaL_newmetatable(L, "gpuops.file_job")) {
        lua_pushcfunction(L, close_job);
        lua_setfield(L, -2, "__close");
    }
    lua_setmetatable(L, -2);
    lua_toclose(L, -1);
    return job;
}

/* An error names the path, and closes the job at once, which a dying coroutine would not. */
static Status settle(FileJob *job, Status status) {
    if (status != STATUS_ERROR)
        return status;
    job_close(job);
    return FAIL("'%s': %s", job->path, status_message());
}

static int load_array(lua_State *L) {
    static const char *const names[] = {"device", NULL};
    bind_options(L, 1, 0, names);
    const char *path = bind_check_string(L, 1, "the path");
    Device *device = lua_isnil(L, 2) ? bind_current_device(L) : bind_opt_device(L, 2, NULL);
    FileJob *job = push_job(L, path);
    Array *result = bind_new_array(L);
    bind_check(L, settle(job, input_file_open(&job->input, path)));
    BIND_RUN(L, settle(job, npy_load(&job->transfer, &job->input.source, bind_context(L), device,
                                     result)));
    return 1;
}

static int save_array(lua_State *L) {
    bind_options(L, 2, 0, bind_no_options);
    const char *path = bind_check_string(L, 1, "the path");
    const Array *array = bind_check_array(L, 2, NULL);
    FileJob *job = push_job(L, path);
    bind_check(L, settle(job, output_file_open(&job->output, path)));
    BIND_RUN(L, settle(job, npy_save(&job->transfer, &job->output.sink, bind_context(L), array)));
    bind_check(L, settle(job, output_file_commit(&job->output)));
    return 0;
}

void bind_open_files(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {{"load", load_array}, {"save", save_array}, {NULL, NULL}};
    bind_set_functions(L, tables->module, functions);
}
