#include "bind/file_job.h"

#include "bind/host_options.h"
#include "bind/pacing.h"

#include <stdlib.h>

static void job_close(FileJob *job) {
    npy_transfer_close(&job->transfer);
    archive_reader_close(&job->reader);
    archive_writer_close(&job->writer);
    input_file_close(&job->input);
    output_file_close(&job->output);
    text_free(&job->text);
    csv_table_free(&job->table);
    market_free(&job->market);
    safetensors_free(&job->tensors);
    free(job->image.samples);
    job->image.samples = NULL;
}

static int close_job(lua_State *L) {
    job_close(lua_touserdata(L, 1));
    return 0;
}

FileJob *file_job_push(lua_State *L) {
    bind_check_files_allowed(L);
    const char *path = bind_check_string(L, 1, "the path");
    bind_pace_collector(L, bind_binding(L), sizeof(FileJob));
    FileJob *job = lua_newuserdatauv(L, sizeof *job, 0);
    *job = (FileJob){.path = path};
    /* Filled each time, since memory may have run out the first. */
    luaL_newmetatable(L, "gpuops.file_job");
    luaL_setfuncs(L, (const luaL_Reg[]){{"__close", close_job}, {"__gc", close_job}, {0}}, 0);
    lua_setmetatable(L, -2);
    lua_toclose(L, -1);
    return job;
}

Status file_job_settle(FileJob *job, Status status) {
    if (status != STATUS_ERROR)
        return status;
    if (job->member)
        status = FAIL("'%s', member '%s': %s", job->path, job->member, status_message());
    else
        status = FAIL("'%s': %s", job->path, status_message());
    job_close(job);
    return status;
}

Status file_job_check_room(const Device *device, size_t bytes) {
    if (bytes > device->limits.memory_bytes)
        return FAIL(
            "its arrays would take %zu bytes, over the limit of %zu that the device's memory "
            "sets; the option names loads only some",
            bytes, device->limits.memory_bytes);
    return STATUS_OK;
}

void file_job_read_all(lua_State *L, FileJob *job, LeadCheck *check_lead) {
    file_job_check(L, job, input_file_open(&job->input, job->path));
    file_job_check(L, job, input_file_read_all(&job->input, check_lead, &job->text));
}

size_t file_job_list(lua_State *L, int index, const char *what) {
    bool is_list = lua_istable(L, index);
    lua_Integer count = is_list ? (lua_Integer)lua_rawlen(L, index) : 1;
    lua_newtable(L);
    for (lua_Integer position = 1; position <= count; position++) {
        if (is_list)
            lua_rawgeti(L, index, position);
        else
            lua_pushvalue(L, index);
        if (lua_isnil(L, -1))
            bind_raise(L, "%s has a hole: item %lld is nil", what, position);
        lua_rawseti(L, -2, position);
    }
    lua_replace(L, index);
    if (lua_rawlen(L, index) == 0)
        bind_raise(L, "%s must be a list that is not empty", what);
    return lua_rawlen(L, index);
}
