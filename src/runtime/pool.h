/* Device memory, kept for reuse. One pool to a device, shared by the whole process. */
#ifndef GPUOPS_RUNTIME_POOL_H
#define GPUOPS_RUNTIME_POOL_H

#include "runtime/stream.h"

#include <stdatomic.h>

/* Counts the bytes of some blocks until the pool has them back, however long that takes. */
typedef struct {
    _Atomic size_t bytes, refs;
    size_t peak;
} Account;

typedef struct Block {
    char *address;
    size_t bytes;   /* as asked for */
    Stream *stream; /* the last to use it, even under a former owner; or NULL */
    /* A value, recordings and the host may each hold it. With several it must not be replaced. */
    atomic_int holders;
    bool shared;                          /* the host can reach it */
    bool revoked;                         /* the host has taken it back */
    bool is_constant;                     /* filled while a capture was recorded, and never again */
    Recording *recording;                 /* an unfinished one that holds it, or NULL */
    void (*dispose)(struct Block *block); /* set if the memory is not the pool's */
    /* The pool's own. */
    Device *device;
    size_t capacity;
    Account *account; /* or NULL */
    struct Slab *slab;
    struct Block *next;
} Block;

typedef struct {
    size_t in_use, peak, pooled;
    size_t size; /* the limit, or the device's memory if that is less */
} PoolUsage;

/* A full device, or a request past the limit, is no error: *block is then NULL. */
Status pool_allocate(Device *device, size_t bytes, Block **block);

/* Drops one holder, on any thread. Launched work may still be using the block. */
void pool_release(Block *block);

Status block_move(Block *block, Stream *stream);

/* Call before giving `stream` work that touches the block. */
static inline Status block_use(Block *block, Stream *stream) {
    return block->stream == stream && !block->shared ? STATUS_OK : block_move(block, stream);
}

/* With one reference; or NULL. Only its maker charges it. */
Account *account_create(void);
void account_charge(Account *account, Block *block);
void account_release(Account *account);

PoolUsage pool_usage(Device *device);

/* 0 lifts the limit. */
void pool_set_limit(Device *device, size_t bytes);

/* Gives unused memory back to the device. */
void pool_trim(Device *device);

#endif
