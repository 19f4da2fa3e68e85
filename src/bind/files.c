/* gpu.load and gpu.save. */
#include "bind/file_job.h"
#include "bind/host_options.h"
#include "bind/records.h"
#include "bind/safetensors.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char npy_suffix[] = ".npy";

static bool ends_with(const char *name, const char *suffix) {
    size_t length = strlen(name), suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(name + length - suffix_length, suffix) == 0;
}

/* Loading -------------------------------------------------------------------------------------- */

enum { LOAD_DEVICE = 2, LOAD_NAMES };

static void push_loaded(lua_State *L, FileJob *job, ByteSource *source, Device *device) {
    Array *result = bind_new_array(L);
    job->transfer.names = bind_record_names(L);
    BIND_RUN(
        L, file_job_settle(job, npy_load(&job->transfer, source, bind_context(L), device, result)));
    npy_transfer_reset(&job->transfer);
    if (result->dtype->declaration && bind_binding(L)->forbids_text) {
        array_release(result);
        bind_check_text_allowed(L);
    }
}

/* Replaces the list that the option `names` gives by a set, in which each is also at its place. */
static size_t index_names(lua_State *L) {
    size_t count = file_job_list(L, LOAD_NAMES, "names");
    lua_newtable(L);
    for (size_t position = 1; position <= count; position++) {
        lua_rawgeti(L, LOAD_NAMES, (lua_Integer)position);
        const char *name = bind_check_string(L, lua_gettop(L), "each of names");
        lua_pushboolean(L, true);
        lua_setfield(L, -3, name);
        lua_rawseti(L, -2, (lua_Integer)position);
    }
    lua_replace(L, LOAD_NAMES);
    return count;
}

/* Steps to the next member that is to be loaded, and pushes its array's name. False at the end. */
static bool push_next_name(lua_State *L, FileJob *job) {
    const char *name = job->reader.name;
    while (job->reader.visited < job->reader.count) {
        file_job_check(L, job, archive_reader_next(&job->reader));
        if (ends_with(name, "/") || string_starts_with(name, "__MACOSX/"))
            continue;
        lua_pushlstring(L, name,
                        strlen(name) - (ends_with(name, npy_suffix) ? strlen(npy_suffix) : 0));
        if (lua_isnil(L, LOAD_NAMES))
            return true;
        bool is_wanted = lua_getfield(L, LOAD_NAMES, lua_tostring(L, -1)) != LUA_TNIL;
        lua_pop(L, is_wanted ? 1 : 2);
        if (is_wanted)
            return true;
    }
    return false;
}

/* What could never fit is refused before any of it is inflated. */
static void check_expansion(lua_State *L, FileJob *job, const Device *device) {
    size_t bytes = 0;
    for (; push_next_name(L, job); lua_pop(L, 1))
        bytes += (size_t)job->reader.source.size;
    file_job_check(L, job, file_job_check_room(device, bytes));
    archive_reader_rewind(&job->reader);
}

static void push_member_bytes(lua_State *L, FileJob *job) {
    char bytes[1024];
    size_t count = 0;
    ByteSource *source = &job->reader.source;
    file_job_check(L, job, source->read(source, bytes, sizeof bytes, &count));
    if (count == sizeof bytes)
        file_job_check(L, job, FAIL("it is too long for a label"));
    lua_pushlstring(L, bytes, count);
}

static void check_found(lua_State *L, FileJob *job, int loaded, size_t wanted) {
    for (size_t position = 1; position <= wanted; position++) {
        lua_rawgeti(L, LOAD_NAMES, (lua_Integer)position);
        const char *name = lua_tostring(L, -1);
        if (lua_getfield(L, loaded, name) == LUA_TNIL)
            file_job_check(L, job, FAIL("it holds no array named '%s'", name));
        lua_pop(L, 2);
    }
}

/* The member named `label`, unless that is NULL, is given as its bytes. */
static void push_archive(lua_State *L, FileJob *job, Device *device, const char *label) {
    size_t wanted = lua_isnil(L, LOAD_NAMES) ? 0 : index_names(L);
    file_job_check(L, job, archive_reader_open(&job->reader, &job->input));
    check_expansion(L, job, device);
    for (lua_newtable(L); push_next_name(L, job); lua_rawset(L, -3)) {
        job->member = job->reader.name;
        file_job_check(L, job, archive_reader_begin(&job->reader));
        if (label && strcmp(lua_tostring(L, -1), label) == 0)
            push_member_bytes(L, job);
        else
            push_loaded(L, job, &job->reader.source, device);
        file_job_check(L, job, archive_reader_end(&job->reader));
        job->member = NULL;
    }
    check_found(L, job, lua_gettop(L), wanted);
}

static int load(lua_State *L) {
    static const char *const options[] = {"device", "names", NULL};
    bind_options(L, 1, 0, options);
    FileJob *job = file_job_push(L);
    Device *device = file_job_device(L, LOAD_DEVICE);
    file_job_check(L, job, input_file_open(&job->input, job->path));
    if (bind_is_safetensors(&job->input)) {
        size_t wanted = lua_isnil(L, LOAD_NAMES) ? 0 : index_names(L);
        bind_load_safetensors(L, job, device, LOAD_NAMES);
        check_found(L, job, lua_gettop(L) - 1, wanted);
        return 2;
    }
    if (archive_detect(&job->input))
        push_archive(L, job, device, NULL);
    else if (lua_isnil(L, LOAD_NAMES))
        push_loaded(L, job, &job->input.source, device);
    else
        file_job_check(L, job, FAIL("names is for a .npz or .safetensors file, and this is none"));
    return 1;
}

/* (path, device, nil, label) loads an archive in which one member holds text, as no array can. */
static int load_labelled(lua_State *L) {
    const char *label = luaL_checkstring(L, 4);
    FileJob *job = file_job_push(L);
    file_job_check(L, job, input_file_open(&job->input, job->path));
    push_archive(L, job, file_job_device(L, LOAD_DEVICE), label);
    return 1;
}

/* Saving --------------------------------------------------------------------------------------- */

enum { SAVE_VALUE = 2, SAVE_COMPRESSED, SAVE_METADATA };

static bool has_entries(lua_State *L, int table) {
    lua_pushnil(L);
    bool has_entry = lua_next(L, table);
    lua_pop(L, has_entry ? 2 : 0);
    return has_entry;
}

static void save_array(lua_State *L, FileJob *job, ByteSink *sink, const Array *array) {
    BIND_RUN(L, file_job_settle(job, npy_save(&job->transfer, sink, bind_context(L), array)));
    npy_transfer_reset(&job->transfer);
}

static int compare_names(const void *first, const void *second) {
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

static size_t count_members(lua_State *L, FileJob *job) {
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, SAVE_VALUE); lua_pop(L, 1))
        file_job_check(L, job, archive_check_count(++count));
    return count;
}

/* Replaces the table to be saved by a new one that holds only arrays. */
static void check_members(lua_State *L) {
    lua_newtable(L);
    int arrays = lua_gettop(L), key = arrays + 1, value = arrays + 2;
    for (lua_pushnil(L); lua_next(L, SAVE_VALUE);) {
        const char *name = bind_check_string(L, key, "an array's name");
        if (!lua_isuserdata(L, value) && !lua_istable(L, value) && !lua_isboolean(L, value) &&
            lua_type(L, value) != LUA_TNUMBER)
            bind_raise(L, "'%s' must be an array, not %s", name, bind_describe(L, value));
        if (bind_is_options(L, value) && has_entries(L, value))
            bind_raise(L,
                       "'%s' is a table with named keys; a file holds one flat table of arrays, "
                       "so use names such as '%s.weight'",
                       name, name);
        bind_check_array(L, value, NULL);
        lua_setfield(L, arrays, name);
    }
    lua_replace(L, SAVE_VALUE);
}

/* In order, so that the same table always makes the same file. */
static const char **push_sorted_names(lua_State *L, size_t count) {
    const char **names = bind_push_scratch(L, count * sizeof *names), **next = names;
    for (lua_pushnil(L); lua_next(L, SAVE_VALUE); lua_pop(L, 1))
        *next++ = lua_tostring(L, -2);
    qsort(names, count, sizeof *names, compare_names);
    return names;
}

/* A member that is a string is written as it stands. */
static void save_archive(lua_State *L, FileJob *job, bool compressed) {
    ByteSink *sink = &job->writer.sink;
    size_t count = count_members(L, job);
    const char **names = push_sorted_names(L, count);
    file_job_check(L, job, output_file_open(&job->output, job->path));
    file_job_check(L, job, archive_writer_open(&job->writer, &job->output));
    for (size_t index = 0; index < count; index++) {
        job->member = lua_pushfstring(L, "%s%s", names[index], npy_suffix);
        lua_getfield(L, SAVE_VALUE, names[index]);
        file_job_check(L, job, archive_writer_begin(&job->writer, job->member, compressed));
        if (lua_type(L, -1) == LUA_TSTRING)
            file_job_check(L, job, sink->write(sink, lua_tostring(L, -1), lua_rawlen(L, -1)));
        else
            save_array(L, job, sink, bind_check_array(L, lua_gettop(L), NULL));
        file_job_check(L, job, archive_writer_end(&job->writer));
        job->member = NULL;
        lua_pop(L, 2);
    }
    file_job_check(L, job, archive_writer_finish(&job->writer));
}

static int save(lua_State *L) {
    static const char *const options[] = {"compressed", "metadata", NULL};
    bind_options(L, 2, 0, options);
    bool compressed = bind_opt_boolean(L, SAVE_COMPRESSED, "compressed", false);
    FileJob *job = file_job_push(L);
    bool is_npz = ends_with(job->path, ".npz"), is_named = bind_is_options(L, SAVE_VALUE);
    bool is_safetensors = is_named && !compressed && ends_with(job->path, ".safetensors");
    if (is_named && !is_npz) /* {} is then an empty list */
        is_named = has_entries(L, SAVE_VALUE);
    if (!is_named && (is_npz || compressed))
        bind_raise(L, "a %s file takes a table of arrays by name, such as {x = x}, not %s",
                   is_npz ? ".npz" : "compressed",
                   lua_istable(L, SAVE_VALUE) ? "a list" : bind_describe(L, SAVE_VALUE));
    if (is_named && ends_with(job->path, npy_suffix))
        bind_raise(L, "a .npy file holds one array; save a table of arrays as .npz");
    size_t count = is_named ? count_members(L, job) : 0; /* before any is made an array */
    if (is_named)
        check_members(L);
    if (is_named && is_safetensors && bind_fits_safetensors(L, SAVE_VALUE)) {
        bind_save_safetensors(L, job, SAVE_VALUE, push_sorted_names(L, count), count,
                              SAVE_METADATA);
    } else if (!lua_isnil(L, SAVE_METADATA)) {
        bind_raise(L, "metadata is for a .safetensors file, of a table of arrays whose dtypes that "
                      "format has");
    } else if (is_named) {
        save_archive(L, job, compressed);
    } else {
        const Array *array = bind_check_array(L, SAVE_VALUE, NULL);
        file_job_check(L, job, output_file_open(&job->output, job->path));
        save_array(L, job, &job->output.sink, array);
    }
    file_job_commit(L, job);
    return 0;
}

/* (path, members, compressed) is the reverse of load_labelled. */
static int save_labelled(lua_State *L) {
    luaL_checktype(L, SAVE_VALUE, LUA_TTABLE);
    bool compressed = lua_toboolean(L, SAVE_COMPRESSED);
    FileJob *job = file_job_push(L);
    save_archive(L, job, compressed);
    file_job_commit(L, job);
    return 0;
}

void bind_open_files(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {{"load", load}, {"save", save}, {NULL, NULL}};
    bind_set_functions(L, tables->module, functions);
    bind_set_functions(L, tables->core,
                       (const luaL_Reg[]){{"load_labelled", load_labelled},
                                          {"save_labelled", save_labelled},
                                          {0}});
}
