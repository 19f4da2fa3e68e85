/* Turns source into a loaded module, through the packs and the disk cache. Safe to call from any
 * thread. */
#ifndef GPUOPS_KERNEL_MODULE_H
#define GPUOPS_KERNEL_MODULE_H

#include "backend/backend.h"
#include "kernel/disk_cache.h"
#include "kernel/supply.h"

typedef enum { MODULE_ABSENT, MODULE_FROM_DISK /* or a pack */, MODULE_COMPILED } ModuleOrigin;

typedef struct {
    Source source;
    /* Opens the message of a compile error: `kernel "blend" (T = float32)`. The message then quotes
     * the line at fault, which `#line 1 "operation"` directives in the source place in the user's
     * text. */
    const char *title;
    bool disk_only; /* on a miss, give MODULE_ABSENT rather than compile */
} ModuleRequest;

typedef struct {
    ModuleOrigin origin;
    ModuleHandle handle;
    Text log;    /* the compiler's warnings; the caller frees it, after a failure too */
    Text binary; /* only of a raw source; the caller frees it likewise */
} Module;

Status module_build(Device *device, const ModuleRequest *request, const KernelSupply *supply,
                    Module *module);

/* Gives the code for a target of backend/targets.h, and loads nothing. */
Status module_compile_for(const char *target, const ModuleRequest *request, Text *binary,
                          Text *log);

/* The error where the host allows no compile. */
Status module_refuse_to_compile(void);

/* Tells sources apart, for sure unless one includes a file that was not found. */
CacheKey module_key(Device *device, const Source *source, bool *is_sure);

/* A digest of the files, other than the embedded ones, that the source includes; 0 for none. */
uint64_t module_includes_digest(const Source *source);

/* Leaves the text on disk in a file named after `label`, and says where on stderr. */
Status module_keep_source(const char *label, const char *text);

#endif
