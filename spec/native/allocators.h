/* Stands between gpuops and its allocators, to count their blocks and to make them fail. A program
 * links allocators.c with --wrap for each __wrap_ function there. */
#ifndef GPUOPS_SPEC_ALLOCATORS_H
#define GPUOPS_SPEC_ALLOCATORS_H

#include <stddef.h>

typedef enum { ALLOCATOR_LUA, ALLOCATOR_CORE, ALLOCATOR_DEVICE, ALLOCATOR_NONE } Allocator;

/* Numbers that allocator's requests from 1, and refuses those from `first` to `last`. */
void allocators_refuse(Allocator allocator, long long first, long long last);

/* Refuses no more. Returns how many requests were numbered. */
long long allocators_relent(void);

/* What the core and the devices have been given, and have not given back. */
long long allocators_blocks(void);

/* A lua_Alloc. All states together get 256 MB. */
void *allocate_for_lua(void *unused, void *memory, size_t old_bytes, size_t bytes);

#endif
