#include "kernel/module.h"

#include "backend/stack.h"
#include "base/clock.h"
#include "base/files.h"
#include "kernel/diagnostics.h"
#include "kernel/disk_cache.h"
#include "kernel/includes.h"
#include "kernel/packer.h"
#include "kernel/packs.h"
#include "kernel/source_key.h"
#include "runtime/profile.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

CacheKey module_key(Device *device, const Source *source, bool *is_sure) {
    Includes includes = includes_scan(source, device);
    *is_sure = includes.complete;
    return source_key_with(source, &(Text){0}, includes.digest);
}

Status module_refuse_to_compile(void) {
    return FAIL("the host has set the option compile to \"never\"");
}

static Status load(Device *device, const CacheEntry *entry, bool keeps_binary, Module *module) {
    TRY(device->backend->load(device, entry->binary, entry->binary_bytes, &module->handle));
    module->origin = MODULE_FROM_DISK;
    if (keeps_binary)
        text_append_bytes(&module->binary, entry->binary, entry->binary_bytes);
    if (entry->log_bytes > 0)
        text_append_bytes(&module->log, entry->log, entry->log_bytes);
    return STATUS_OK;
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

typedef struct {
    Device *device;
    const ModuleRequest *request;
    const KernelSupply *supply;
    Module *module;
} Order;

/* `compiler` identifies the one that the device has. */
static Status find_on_disk_or_compile(const Order *order, const Text *compiler) {
    const Source *source = &order->request->source;
    const char *folder = order->supply->cache_folder;
    Module *module = order->module;
    Includes includes = includes_scan(source, order->device);
    CacheKey key = source_key_with(source, compiler, includes.digest);
    Text binary = {0};
    CacheEntry entry;
    bool loaded = includes.complete && disk_cache_read(folder, key, &binary, &entry) &&
                  load(order->device, &entry, source->is_raw, module) == STATUS_OK;
    text_free(&binary);
    if (loaded || order->request->disk_only)
        return STATUS_OK;
    if (order->supply->policy == COMPILE_NEVER) {
        (void)module_refuse_to_compile();
        return fail_to_compile(order->request, &module->log);
    }
    Status status = compile_and_load(order->device, order->request, &binary, module);
    /* A file edited during the compile would leave new code under the old key. */
    if (status == STATUS_OK && includes.complete &&
        module_includes_digest(source) == includes.digest)
        disk_cache_write(
            folder, key,
            &(CacheEntry){binary.data, module->log.data, binary.length, module->log.length});
    if (source->is_raw)
        module->binary = binary;
    else
        text_free(&binary);
    return status;
}

static Status find_or_compile(const Order *order) {
    Device *device = order->device;
    const ModuleRequest *request = order->request;
    const CacheEntry *packed =
        order->supply->has_pack ? packs_find(device, source_key(&request->source)) : NULL;
    if (packed)
        return load(device, packed, request->source.is_raw, order->module);
    Text compiler = {0};
    Status status = device->backend->identify_compiler(device, &compiler);
    if (status == STATUS_OK)
        status = compiler.failed ? FAIL_HOST_MEMORY() : find_on_disk_or_compile(order, &compiler);
    else if (!order->supply->has_pack)
        status = request->disk_only ? STATUS_OK : STATUS_ERROR;
    else
        status = request->disk_only ? STATUS_OK
                                    : FAIL("%s is not in the pack, and cannot be compiled: %s",
                                           request->title, status_message());
    text_free(&compiler);
    return status;
}

static Status fill_order(void *given) {
    const Order *order = given;
    TRY(find_or_compile(order));
    TRY(text_status(&order->module->binary));
    bool is_used = order->module->origin != MODULE_ABSENT;
    return packer_is_on && is_used ? packer_note(order->device, order->request) : STATUS_OK;
}

static Status compile_through_cache(const char *target, const ModuleRequest *request,
                                    Text *compiler, Text *storage, Text *binary, Text *log) {
    TRY(target_identify_compiler(target, compiler));
    Includes includes = includes_scan(&request->source, NULL);
    CacheKey key = source_key_with(&request->source, compiler, includes.digest);
    CacheEntry entry;
    if (includes.complete && disk_cache_read(NULL, key, storage, &entry)) {
        text_append_bytes(binary, entry.binary, entry.binary_bytes);
        text_append_bytes(log, entry.log, entry.log_bytes);
        return text_status(binary);
    }
    if (target_compile(target, &request->source, binary, log) != STATUS_OK)
        return fail_to_compile(request, log);
    if (includes.complete)
        disk_cache_write(NULL, key,
                         &(CacheEntry){binary->data, log->data, binary->length, log->length});
    return STATUS_OK;
}

Status module_compile_for(const char *target, const ModuleRequest *request, Text *binary,
                          Text *log) {
    Text compiler = {0}, storage = {0};
    Status status = compile_through_cache(target, request, &compiler, &storage, binary, log);
    text_free(&compiler);
    text_free(&storage);
    return status;
}

Status module_build(Device *device, const ModuleRequest *request, const KernelSupply *supply,
                    Module *module) {
    double start = clock_seconds();
    *module = (Module){.origin = MODULE_ABSENT};
    Status status = stack_call_with_room(fill_order, &(Order){device, request, supply, module});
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
