/* SourceModules and their functions as Lua values. */
#ifndef GPUOPS_BIND_RAW_H
#define GPUOPS_BIND_RAW_H

#include "bind/resources.h"
#include "ops/raw.h"

typedef struct {
    const Handle *core; /* of a RawModule */
    RawInstance *first; /* on the device that it was made on */
    const Exposure *exposures;
    bool is_librarys; /* and so no script's text */
} ModuleObject;

typedef struct {
    ModuleObject *module;
    const char *name;
    const RawSymbol *kernels[MAX_DEVICES];
    bool is_prepared;
} FunctionObject;

/* Compiles for the device if need be. */
const RawSymbol *bind_find_raw(lua_State *L, ModuleObject *module, Device *device, const char *name,
                               bool is_kernel);

static inline const RawSymbol *bind_raw_kernel(lua_State *L, FunctionObject *function,
                                               Device *device) {
    const RawSymbol **kernel = &function->kernels[device->index];
    if (!*kernel || !bind_contents(L, function->module->core))
        *kernel = bind_find_raw(L, function->module, device, function->name, true);
    return *kernel;
}

/* These take the arguments from stack index 2 on. */
void bind_raw_call(lua_State *L, FunctionObject *function);
void bind_raw_prepared_call(lua_State *L, FunctionObject *function);
void bind_raw_prepare(lua_State *L, FunctionObject *function);

#endif
