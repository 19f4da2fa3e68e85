/* The parts of the module, each of which adds its functions as the module opens. */
#ifndef GPUOPS_BIND_PARTS_H
#define GPUOPS_BIND_PARTS_H

#include <lua.h>

/* The stack indices of the tables that they add to. */
typedef struct {
    int module;    /* gpu; its functions are also the arrays' methods */
    int operators; /* metamethods that arrays and typed scalars share */
    int core;      /* for the Lua library alone */
} BindTables;

typedef void BindPart(lua_State *L, const BindTables *tables);

/* bind_open_arrays needs the operators, and bind_open_library those before it. */
BindPart bind_open_dtypes, bind_open_records, bind_open_complex, bind_open_make, bind_open_readback,
    bind_open_views, bind_open_copies, bind_open_runtime, bind_open_operators, bind_open_reductions,
    bind_open_kernels, bind_open_connect, bind_open_raw, bind_open_files, bind_open_csv,
    bind_open_market, bind_open_pictures, bind_open_streams, bind_open_arrays, bind_open_algebra,
    bind_open_core, bind_open_compile, bind_open_index_checks, bind_open_indexing,
    bind_open_primitives, bind_open_overflow, bind_open_warnings, bind_open_library,
    bind_open_entry, bind_open_host_options, bind_open_interrupts, bind_open_traces,
    bind_open_textures, bind_open_comm;
void bind_open_shapes(lua_State *L);

#endif
