/* A SourceModule: a user's whole CUDA file, with its kernels and variables on each device.
 *
 * The first binary describes all that a look at the text finds. Anything else, such as a template's
 * instance, gets a binary of its own, with second copies of the variables. A launch from there
 * brings those up to date before, and the originals after. */
#ifndef GPUOPS_USER_RAW_MODULE_H
#define GPUOPS_USER_RAW_MODULE_H

#include "array/layout.h"
#include "runtime/pool.h"
#include "user/raw_binary.h"
#include "user/raw_type.h"

typedef struct Mirror {
    struct Mirror *next;
    void *original, *copy;
    size_t bytes;
} Mirror;

typedef struct RawPart {
    struct RawPart *next;
    RawBinary *binary;
    Mirror *mirrors;
} RawPart;

/* A module on one device. */
typedef struct {
    Device *device;
    RawPart *parts; /* oldest first */
    struct RawSymbol *symbols;
    /* Stands for its variables in ordering streams, and keeps them for a capture or an array that
     * outlives the module. NULL if none can change. */
    Block *state;
} RawInstance;

typedef struct RawSymbol {
    struct RawSymbol *next;
    RawInstance *instance;
    const char *name;        /* lasts as long as the process */
    bool is_outlined;        /* the first binary describes it */
    FunctionHandle function; /* NULL for a variable */
    KernelNeeds needs;
    const Mirror *mirrors;
    Variable variable;
    Shape shape;
    int type_count; /* a kernel's parameters; 1 for a variable */
    RawType types[];
} RawSymbol;

/* Start from {0}, and fill `source`. */
typedef struct {
    RawSource source;
    const char *kept_name; /* as in RawBuild */
    RawInstance *instances[MAX_DEVICES];
} RawModule;

/* Compiles for the device, unless that has been done. */
Status raw_module_instance(RawModule *module, Device *device, const KernelSupply *supply,
                           RawInstance **instance);

/* `name` is as C++ has it. The symbol lasts as long as the module. */
Status raw_module_find(RawModule *module, Device *device, const char *name, bool is_kernel,
                       const KernelSupply *supply, const RawSymbol **symbol);

void raw_module_free(RawModule *module);

#endif
