/* One compiled and loaded form of a SourceModule's source. */
#ifndef GPUOPS_USER_RAW_BINARY_H
#define GPUOPS_USER_RAW_BINARY_H

#include "backend/inspector.h"
#include "kernel/build.h"
#include "runtime/stream.h"
#include "user/first_values.h"
#include "user/raw_source.h"

typedef struct RawVariable {
    struct RawVariable *next;
    Variable is;
    char symbol[];
} RawVariable;

typedef struct RawBinary {
    Image image;
    Text log;
    void *by_symbol; /* a search tree of the variables */
    RawVariable *variables;
    struct Copies *copies; /* of its source, which it is kept among; NULL if that is in doubt */
    /* With none it has no state, and the whole process uses this one copy. */
    FirstValues *first_values;
    /* While it is idle. */
    const Stream *last_user;
    struct RawBinary *next;
} RawBinary;

typedef struct {
    Device *device;
    const RawSource *source;
    const char *kept_name; /* if not NULL, the source is left on disk under this name */
    const KernelSupply *supply;
} RawBuild;

/* Builds with the first of the `count` sets of exports that compiles, and says which that is. None
 * is compiled if any is in a cache. If none compiles, the error is that of exports[blamed]. */
Status raw_binary_build(const RawBuild *build, RawExports *exports, int count, int blamed,
                        RawBinary **binary, int *chosen);

/* Nothing more may be launched from it. `last_user`, unless NULL, may still be running it. */
void raw_binary_release(RawBinary *binary, const Stream *last_user);

/* NULL if there is none. */
const Variable *raw_binary_variable(const RawBinary *binary, const char *symbol);

/* Whether kernels or the script can change it. */
bool raw_variable_is_state(const Variable *variable);

#endif
