/* gpu.imread, and what the library needs to write PNG files and to draw in a terminal. */
#include "backend/host.h"
#include "bind/file_job.h"

#include <stdlib.h>
#include <sys/ioctl.h>

static int imread(lua_State *L) {
    static const char *const names[] = {"device", "alpha", NULL};
    bind_options(L, 1, 0, names);
    FileJob *job = file_job_push(L);
    Device *device = file_job_device(L, 2);
    bool adds_alpha = bind_opt_boolean(L, 3, "alpha", false);
    file_job_read_all(L, job, image_check_lead);
    file_job_check(L, job, image_decode(job->text.data, job->text.length, adds_alpha, &job->image));
    text_free(&job->text);
    bind_push_uploaded(L, device, job->image.dtype, &job->image.shape, job->image.samples);
    return 1;
}

/* (path, samples) */
static int write_png(lua_State *L) {
    lua_settop(L, 2);
    FileJob *job = file_job_push(L);
    const Array *array = bind_check_array(L, 2, NULL);
    Image *image = &job->image;
    *image = (Image){.dtype = array->dtype, .shape = array->layout.shape};
    file_job_check(L, job, image_check(image));
    file_job_check(L, job, host_check_room("the image", array_bytes(array)));
    image->samples = malloc(array_bytes(array));
    file_job_check(L, job, image->samples ? STATUS_OK : FAIL_HOST_MEMORY());
    BIND_RUN(L, file_job_settle(job, array_download(bind_context(L), array, image->samples)));
    file_job_check(L, job, output_file_open(&job->output, job->path));
    file_job_check(L, job, image_encode(image, &job->output.sink));
    file_job_commit(L, job);
    return 0;
}

/* The columns and rows of the terminal that a Lua file leads to, which may be 0; else nothing. */
static int terminal_size(lua_State *L) {
    const luaL_Stream *file = luaL_testudata(L, 1, LUA_FILEHANDLE);
    struct winsize size;
    if (!file || !file->closef || ioctl(fileno(file->f), TIOCGWINSZ, &size) != 0)
        return 0;
    lua_pushinteger(L, size.ws_col);
    lua_pushinteger(L, size.ws_row);
    return 2;
}

void bind_open_pictures(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {{"imread", imread}, {NULL, NULL}};
    static const luaL_Reg for_library[] = {
        {"write_png", write_png}, {"terminal_size", terminal_size}, {NULL, NULL}};
    bind_set_functions(L, tables->module, functions);
    bind_set_functions(L, tables->core, for_library);
}
