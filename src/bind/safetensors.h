/* The part of gpu.load and gpu.save that is for .safetensors files. */
#ifndef GPUOPS_BIND_SAFETENSORS_H
#define GPUOPS_BIND_SAFETENSORS_H

#include "bind/file_job.h"

bool bind_is_safetensors(const InputFile *file);

/* Pushes a table of arrays by name, and the metadata. At `wanted` is nil, or a set of names. */
void bind_load_safetensors(lua_State *L, FileJob *job, Device *device, int wanted);

/* Whether the format has the dtype of each array in the table at `arrays`. */
bool bind_fits_safetensors(lua_State *L, int arrays);

/* `names` are that table's keys. At `metadata` is nil, or a table of strings. */
void bind_save_safetensors(lua_State *L, FileJob *job, int arrays, const char **names, size_t count,
                           int metadata);

#endif
