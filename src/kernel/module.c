#include "kernel/module.h"

#include "backend/stack.h"
#include "base/clock.h"
#include "base/embedded.h"
#include "base/files.h"
#include "kernel/diagnostics.h"
#include "kernel/disk_cache.h"
#include "kernel/includes.h"
#include "runtime/profile.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

/* With its length, so that no two lists of fields give the same bytes. */
static void hash_field(XXH3_state_t *state, const void *bytes, size_t length) {
    XXH3_128bits_update(state, &length, sizeof length);
    XXH3_128bits_update(state, bytes, length);
}

static void hash_string(XXH3_state_t *state, const char *string) {
    hash_field(state, string, strlen(string));
}

static CacheKey key_of(const Source *source, const Text *compiler, uint64_t includes_digest) {
    XXH3_state_t state = {0};
    XXH3_128bits_reset(&state);
    hash_field(&state, text_string(compiler), compiler->length);
    for (const EmbeddedFile *file = embedded_device_files; file->name; file++) {
        hash_string(&state, file->name);
        hash_field(&state, file->text, file->length);
    }
    hash_string(&state, source->text);
    hash_field(&state, &includes_digest, sizeof includes_digest);
    hash_field(&state, &source->exact_rounding, sizeof source->exact_rounding);
    for (int i = 0; i < source->option_count; i++)
        hash_string(&state, source->options[i]);
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    return (CacheKey){hash.high64, hash.low64};
}

static Status make_key(Device *device, const Source *source, uint64_t includes_digest,
                       CacheKey *key) {
    Text compiler = {0};
    Status status = device->backend->identify_compiler(device, &compiler);
    if (status == STATUS_OK)
        status = text_status(&compiler);
    *key = key_of(source, &compiler, includes_digest);
    text_free(&compiler);
    return status;
}

Status module_key(Device *device, const Source *source, CacheKey *key, bool *is_sure) {
    Includes includes = includes_scan(source, device);
    *is_sure = includes.complete;
    return make_key(device, source, includes.digest, key);
}

static bool load_from_disk(Device *device, CacheKey key, bool keeps_binary, Module *module) {
    Text storage = {0};
    CacheEntry entry;
    bool loaded = disk_cache_read(key, &storage, &entry) &&
                  device->backend->load(device, entry.binary, entry.binary_bytes,
                                        &module->handle) == STATUS_OK;
    if (loaded) {
        module->origin = MODULE_FROM_DISK;
        if (keeps_binary)
            text_append_bytes(&module->binary, entry.binary, entry.binary_bytes);
        if (entry.log_bytes > 0)
            text_append_bytes(&module->log, entry.log, entry.log_bytes);
    }
    text_free(&storage);
    return loaded;
}

static Status fail_to_compile(const ModuleRequest *request, const Text *log) {
    if (log->length == 0)
        return FAIL("%s cannot be compiled: %s", request->title, status_message());
    Text errors = {0};
    diagnostics_explain(request->source.text, text_string(log), &errors);
    status_describe("%s does not compile:%s", request->title, text_string(&errors));
    text_free(&errors);
    return STATUS_ERROR;
}

static Status compile_and_load(Device *device, const ModuleRequest *request, Text *binary,
                               Module *module) {
    if (device->backend->compile(device, &request->source, binary, &module->log) != STATUS_OK)
        return fail_to_compile(request, &module->log);
    TRY(device->backend->load(device, binary->data, binary->length, &module->handle));
    module->origin = MODULE_COMPILED;
    return STATUS_OK;
}

static Status find_or_compile(Device *device, const ModuleRequest *request, Module *module) {
    const Source *source = &request->source;
    Includes includes = includes_scan(source, device);
    CacheKey key;
    TRY(make_key(device, source, includes.digest, &key));
    if ((includes.complete && load_from_disk(device, key, source->is_raw, module)) ||
        request->disk_only)
        return text_status(&module->binary);
    Text binary = {0};
    Status status = compile_and_load(device, request, &binary, module);
    /* A file edited during the compile would leave new code under the old key. */
    if (status == STATUS_OK && includes.complete &&
        module_includes_digest(source) == includes.digest)
        disk_cache_write(
            key, &(CacheEntry){binary.data, module->log.data, binary.length, module->log.length});
    if (source->is_raw)
        module->binary = binary;
    else
        text_free(&binary);
    return status;
}

typedef struct {
    Device *device;
    const ModuleRequest *request;
    Module *module;
} Build;

static Status run_build(void *given) {
    const Build *build = given;
    return find_or_compile(build->device, build->request, build->module);
}

Status module_build(Device *device, const ModuleRequest *request, Module *module) {
    double start = clock_seconds();
    *module = (Module){.origin = MODULE_ABSENT};
    Status status = stack_call_with_room(run_build, &(Build){device, request, module});
    assert(status != STATUS_OK || module->origin != MODULE_ABSENT || request->disk_only);
    if (profile_enabled && module->origin != MODULE_ABSENT)
        profile_add_build(module->origin == MODULE_FROM_DISK, clock_seconds() - start);
    return status;
}

uint64_t module_includes_digest(const Source *source) {
    return includes_scan(source, NULL).digest;
}

Status module_keep_source(const char *label, const char *text) {
    static const char portable[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    static const char suffix[] = ".cu";
    char stem[64];
    snprintf(stem, sizeof stem, "%s", label);
    for (char *character = stem; *character; character++)
        if (!strchr(portable, *character))
            *character = '_';
    Path path;
    path_format(&path, "%s/gpuops-%s-XXXXXX%s", temporary_folder(), stem, suffix);
    if (!file_fill(mkostemps(path.text, sizeof suffix - 1, O_CLOEXEC), text, strlen(text)))
        return FAIL("cannot keep the source of \"%s\" in %s: %s", label, temporary_folder(),
                    strerror(errno));
    fprintf(stderr, "gpuops: the source of \"%s\" is kept in %s\n", label, path.text);
    return STATUS_OK;
}
