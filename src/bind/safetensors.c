#include "bind/safetensors.h"

#include <stdlib.h>
#include <unistd.h>

/* Loading -------------------------------------------------------------------------------------- */

bool bind_is_safetensors(const InputFile *file) {
    char lead[SAFETENSORS_LEAD_BYTES + 1];
    ssize_t count = pread(fileno(file->stream), lead, sizeof lead, 0);
    return file->source.size != SOURCE_SIZE_UNKNOWN && count > 0 &&
           safetensors_detect(lead, (size_t)count);
}

static Status read_exactly(ByteSource *source, char *bytes, size_t count) {
    size_t given = 0;
    TRY(source->read(source, bytes, count, &given));
    return given == count ? STATUS_OK : FAIL("truncated while it was being read");
}

static Status read_header(FileJob *job, int64_t *data_start) {
    ByteSource *source = &job->input.source;
    char lead[SAFETENSORS_LEAD_BYTES];
    size_t length = 0;
    TRY(read_exactly(source, lead, sizeof lead));
    TRY(safetensors_header_length(lead, source->size, &length));
    *data_start = (int64_t)(sizeof lead + length);
    char *text = malloc(length + 1);
    Status status = text ? read_exactly(source, text, length) : FAIL_HOST_MEMORY();
    if (status == STATUS_OK)
        status = safetensors_parse(text, length, source->size - *data_start, &job->tensors);
    free(text);
    return status;
}

static bool is_wanted(lua_State *L, int wanted, const StoredTensor *tensor) {
    if (lua_isnil(L, wanted))
        return true;
    bool is_listed = lua_getfield(L, wanted, tensor->name) != LUA_TNIL;
    lua_pop(L, 1);
    return is_listed;
}

static Status check_wanted(lua_State *L, const FileJob *job, const Device *device, int wanted) {
    size_t bytes = 0;
    for (size_t k = 0; k < job->tensors.count; k++) {
        const StoredTensor *tensor = &job->tensors.tensors[k];
        if (!is_wanted(L, wanted, tensor))
            continue;
        if (!tensor->dtype)
            return FAIL(
                "tensor '%s' is of %s, which no gpuops dtype matches; the option names loads "
                "only some",
                tensor->name, tensor->type_name);
        bytes += (size_t)(tensor->end - tensor->begin);
    }
    return file_job_check_room(device, bytes);
}

static void push_tensor(lua_State *L, FileJob *job, Device *device, const StoredTensor *tensor,
                        int64_t data_start) {
    NpyTransfer *transfer = &job->transfer;
    Array *result = bind_new_array(L);
    job->member = tensor->name;
    if (fseeko(job->input.stream, data_start + tensor->begin, SEEK_SET) != 0)
        file_job_check(L, job, FAIL("%m"));
    file_job_check(L, job, npy_expect_elements(transfer, tensor->dtype, &tensor->shape));
    BIND_RUN(L, file_job_settle(
                    job, npy_load(transfer, &job->input.source, bind_context(L), device, result)));
    npy_transfer_reset(transfer);
    job->member = NULL;
}

void bind_load_safetensors(lua_State *L, FileJob *job, Device *device, int wanted) {
    int64_t data_start = 0;
    file_job_check(L, job, read_header(job, &data_start));
    file_job_check(L, job, check_wanted(L, job, device, wanted));
    lua_newtable(L);
    for (size_t k = 0; k < job->tensors.count; k++) {
        const StoredTensor *tensor = &job->tensors.tensors[k];
        if (is_wanted(L, wanted, tensor)) {
            push_tensor(L, job, device, tensor, data_start);
            lua_setfield(L, -2, tensor->name);
        }
    }
    lua_newtable(L);
    const char *key, *value;
    size_t length;
    for (void *at = NULL; safetensors_next_note(&job->tensors, &at, &key, &value, &length);) {
        lua_pushlstring(L, value, length);
        lua_setfield(L, -2, key);
    }
}

/* Saving --------------------------------------------------------------------------------------- */

bool bind_fits_safetensors(lua_State *L, int arrays) {
    bool fits = true;
    for (lua_pushnil(L); lua_next(L, arrays); lua_pop(L, 1))
        fits = fits && safetensors_has_dtype(bind_check_array(L, lua_gettop(L), NULL)->dtype);
    return fits;
}

static const Array *array_named(lua_State *L, int arrays, const char *name) {
    lua_getfield(L, arrays, name);
    const Array *array = bind_check_array(L, lua_gettop(L), NULL);
    lua_pop(L, 1);
    return array;
}

/* With the widest elements first, every tensor is aligned for a reader that maps the file. */
static const char **push_widest_first(lua_State *L, int arrays, const char **names, size_t count) {
    const char **ordered = bind_push_scratch(L, count * sizeof *ordered), **next = ordered;
    for (size_t itemsize = 8; itemsize > 0; itemsize /= 2)
        for (size_t k = 0; k < count; k++)
            if (array_named(L, arrays, names[k])->dtype->itemsize == itemsize)
                *next++ = names[k];
    return ordered;
}

static void add_metadata(lua_State *L, FileJob *job, int metadata) {
    if (!lua_istable(L, metadata))
        bind_raise(L, "metadata must be a table of strings, not %s", bind_describe(L, metadata));
    for (lua_pushnil(L); lua_next(L, metadata); lua_pop(L, 1)) {
        const char *key = bind_check_string(L, lua_gettop(L) - 1, "a key of the metadata");
        const char *value = bind_check_string(L, lua_gettop(L), "a value of the metadata");
        file_job_check(L, job, safetensors_add_note(&job->tensors, key, value));
    }
}

void bind_save_safetensors(lua_State *L, FileJob *job, int arrays, const char **names, size_t count,
                           int metadata) {
    ByteSink *sink = &job->output.sink;
    int64_t data_bytes = 0;
    names = push_widest_first(L, arrays, names, count);
    if (!lua_isnil(L, metadata))
        add_metadata(L, job, metadata);
    for (size_t k = 0; k < count; k++) {
        const Array *array = array_named(L, arrays, names[k]);
        file_job_check(L, job,
                       safetensors_add_tensor(&job->tensors, names[k], array->dtype,
                                              &array->layout.shape, &data_bytes));
    }
    file_job_check(L, job, safetensors_format(&job->tensors, &job->text));
    file_job_check(L, job, output_file_open(&job->output, job->path));
    file_job_check(L, job, sink->write(sink, job->text.data, job->text.length));
    for (size_t k = 0; k < count; k++) {
        const Array *array = array_named(L, arrays, job->member = names[k]);
        file_job_check(L, job, npy_offer_elements(&job->transfer, bind_context(L), array));
        BIND_RUN(L, file_job_settle(job, npy_save(&job->transfer, sink, bind_context(L), array)));
        npy_transfer_reset(&job->transfer);
    }
    job->member = NULL;
}
