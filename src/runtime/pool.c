/* Small blocks are carved from slabs of one size class, which grow with the class's use, since
 * asking a device for memory is slow. Large ones are allocations of their own, so a small array
 * never pins a large one's memory. */
#include "runtime/pool.h"

#include "base/lock.h"
#include "runtime/recording.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 2 << 20,
    /* Classes double from DEVICE_ALIGNMENT to half a page, then go by whole pages. */
    DOUBLING_CLASSES = 13,
    SMALL_CLASSES = DOUBLING_CLASSES + 8,
    LARGEST_SMALL = (SMALL_CLASSES - DOUBLING_CLASSES) * PAGE_BYTES,
    LARGEST_SLAB_BYTES = 64 << 20,
    MOST_BLOCKS_IN_SLAB = 512,
    /* Idle large blocks are kept up to the peak of use, or this if it is more. */
    IDLE_ALLOWANCE = 64 << 20,
    /* What a GPU's driver and libraries may want for themselves at any time. */
    DRIVER_ALLOWANCE = 512 << 20,
};

typedef struct Slab {
    struct Slab *next;
    size_t bytes;
    int size_class, blocks_in_use;
    Block blocks[];
} Slab;

typedef struct {
    Block *idle_small[SMALL_CLASSES];
    Block *idle_large; /* most recently released first */
    Slab *slabs;
    size_t carved[SMALL_CLASSES]; /* blocks in all of a class's slabs */
    size_t in_use, peak, idle_small_bytes, idle_large_bytes, limit;
    size_t refused; /* a total that the device would not give, others having the rest; or 0 */
} Pool;

_Static_assert((int)MAX_DEVICES <= POOL_LOCKS, "each pool needs a lock");

static Pool pools[MAX_DEVICES];
static pthread_once_t pools_once = PTHREAD_ONCE_INIT;
/* GPUOPS_POOL=0: every block is an allocation of its exact size, for a memory checker. */
static bool pooling;

static void start_pools(void) {
    const char *setting = getenv("GPUOPS_POOL");
    pooling = !setting || strcmp(setting, "0") != 0;
}

static Pool *lock_pool(const Device *device) {
    assert(device->index >= 0 && device->index < MAX_DEVICES);
    pthread_once(&pools_once, start_pools);
    lock_acquire(LOCK_FIRST_POOL + device->index);
    return &pools[device->index];
}

static void unlock_pool(const Device *device) {
    lock_release(LOCK_FIRST_POOL + device->index);
}

static size_t pool_size(const Pool *pool, const Device *device) {
    size_t memory = device->limits.memory_bytes;
    return pool->limit > 0 && pool->limit < memory ? pool->limit : memory;
}

static void destroy_large(Block *block) {
    assert(!block->slab && block->holders == 0);
    block->device->backend->release(block->device, block->address, block->capacity);
    free(block);
}

/* Keeps the most recent idle large blocks that fit in `allowance`. */
static void trim_large(Pool *pool, size_t allowance) {
    pool->idle_large_bytes = 0;
    for (Block **link = &pool->idle_large; *link;) {
        Block *block = *link;
        if (pool->idle_large_bytes + block->capacity <= allowance) {
            pool->idle_large_bytes += block->capacity;
            link = &block->next;
        } else {
            *link = block->next;
            destroy_large(block);
        }
    }
}

static void trim_slabs(Pool *pool, Device *device) {
    for (int size_class = 0; size_class < SMALL_CLASSES; size_class++)
        for (Block **link = &pool->idle_small[size_class]; *link;) {
            if ((*link)->slab->blocks_in_use == 0)
                *link = (*link)->next;
            else
                link = &(*link)->next;
        }
    for (Slab **link = &pool->slabs; *link;) {
        Slab *slab = *link;
        if (slab->blocks_in_use > 0) {
            link = &slab->next;
            continue;
        }
        *link = slab->next;
        assert(pool->idle_small_bytes >= slab->bytes);
        pool->idle_small_bytes -= slab->bytes;
        pool->carved[slab->size_class] -= slab->bytes / slab->blocks[0].capacity;
        device->backend->release(device, slab->blocks[0].address, slab->bytes);
        free(slab);
    }
}

static size_t held_bytes(const Pool *pool) {
    return pool->in_use + pool->idle_small_bytes + pool->idle_large_bytes;
}

/* New memory from the device, for which idle memory makes way. */
static Status reserve(Pool *pool, Device *device, size_t bytes, void **address) {
    size_t size = pool_size(pool, device), needed = pool->in_use + bytes;
    size_t room = needed < size ? size - needed : 0;
    size_t allowance = pool->peak > IDLE_ALLOWANCE ? pool->peak : IDLE_ALLOWANCE;
    trim_large(pool, room < allowance ? room : allowance);
    if (pool->idle_small_bytes > room || pool->idle_small_bytes > allowance)
        trim_slabs(pool, device);
    TRY(device->backend->allocate(device, bytes, address));
    if (!*address) {
        trim_large(pool, 0);
        trim_slabs(pool, device);
        TRY(device->backend->allocate(device, bytes, address));
    }
    if (!*address)
        pool->refused = held_bytes(pool) + bytes;
    else if (held_bytes(pool) + bytes >= pool->refused)
        pool->refused = 0;
    return STATUS_OK;
}

/* Idle memory must not keep a GPU from loading a kernel or starting a library. */
static void leave_room_for_driver(Pool *pool, Device *device) {
    size_t most = pool->refused ? pool->refused : device->limits.memory_bytes;
    if (device->limits.in_host_memory || held_bytes(pool) + DRIVER_ALLOWANCE <= most)
        return;
    trim_slabs(pool, device);
    size_t kept = pool->in_use + pool->idle_small_bytes + DRIVER_ALLOWANCE;
    trim_large(pool, kept < most ? most - kept : 0);
}

static size_t class_capacity(int size_class) {
    assert(size_class >= 0 && size_class < SMALL_CLASSES);
    return size_class < DOUBLING_CLASSES ? (size_t)DEVICE_ALIGNMENT << size_class
                                         : (size_t)(size_class - DOUBLING_CLASSES + 1) * PAGE_BYTES;
}

/* As many as the class has already, but a page's worth at least, and little of the memory left. */
static size_t blocks_in_next_slab(const Pool *pool, const Device *device, int size_class) {
    size_t capacity = class_capacity(size_class), bytes = pool->carved[size_class] * capacity;
    size_t size = pool_size(pool, device),
           spare = pool->in_use < size ? (size - pool->in_use) / 64 : 0;
    bytes = bytes < LARGEST_SLAB_BYTES ? bytes : LARGEST_SLAB_BYTES;
    bytes = bytes < spare ? bytes : spare;
    size_t count = (bytes > PAGE_BYTES ? bytes : PAGE_BYTES) / capacity;
    return count < 1 ? 1 : count < MOST_BLOCKS_IN_SLAB ? count : MOST_BLOCKS_IN_SLAB;
}

static Status add_slab(Pool *pool, Device *device, int size_class) {
    size_t capacity = class_capacity(size_class);
    size_t count = blocks_in_next_slab(pool, device, size_class);
    Slab *slab = malloc(sizeof *slab + count * sizeof(Block));
    if (!slab)
        return FAIL_HOST_MEMORY();
    void *address = NULL;
    Status status = reserve(pool, device, count * capacity, &address);
    if (status != STATUS_OK || !address) {
        free(slab);
        return status;
    }
    *slab = (Slab){.next = pool->slabs, .bytes = count * capacity, .size_class = size_class};
    pool->slabs = slab;
    pool->idle_small_bytes += slab->bytes;
    pool->carved[size_class] += count;
    while (count-- > 0) {
        slab->blocks[count] = (Block){.address = (char *)address + count * capacity,
                                      .device = device,
                                      .capacity = capacity,
                                      .slab = slab,
                                      .next = pool->idle_small[size_class]};
        pool->idle_small[size_class] = &slab->blocks[count];
    }
    return STATUS_OK;
}

static Status take_small(Pool *pool, Device *device, size_t bytes, Block **block) {
    int size_class = 0;
    while (class_capacity(size_class) < bytes)
        size_class++;
    if (!pool->idle_small[size_class])
        TRY(add_slab(pool, device, size_class));
    *block = pool->idle_small[size_class];
    if (*block) {
        pool->idle_small[size_class] = (*block)->next;
        pool->idle_small_bytes -= (*block)->capacity;
        (*block)->slab->blocks_in_use++;
    }
    return STATUS_OK;
}

/* The tightest idle block that wastes under a quarter, or NULL. */
static Block *take_idle_large(Pool *pool, size_t capacity) {
    Block **best = NULL;
    for (Block **link = &pool->idle_large; *link; link = &(*link)->next) {
        size_t offered = (*link)->capacity;
        if (offered < capacity || offered > capacity + capacity / 4)
            continue;
        if (!best || offered < (*best)->capacity)
            best = link;
        if (offered == capacity)
            break;
    }
    if (!best)
        return NULL;
    Block *block = *best;
    *best = block->next;
    pool->idle_large_bytes -= block->capacity;
    return block;
}

static Status take_large(Pool *pool, Device *device, size_t capacity, Block **block) {
    *block = take_idle_large(pool, capacity);
    if (*block)
        return STATUS_OK;
    Block *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return FAIL_HOST_MEMORY();
    void *address = NULL;
    Status status = reserve(pool, device, capacity, &address);
    if (status != STATUS_OK || !address) {
        free(fresh);
        return status;
    }
    *fresh = (Block){.address = address, .device = device, .capacity = capacity};
    *block = fresh;
    return STATUS_OK;
}

static Status take(Pool *pool, Device *device, size_t bytes, Block **block) {
    if (pool->in_use + bytes > pool_size(pool, device) && bytes > 0)
        return STATUS_OK;
    if (!pooling)
        return take_large(pool, device, bytes > 0 ? bytes : 1, block);
    if (bytes <= LARGEST_SMALL)
        return take_small(pool, device, bytes, block);
    return take_large(pool, device, (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES, block);
}

Status pool_allocate(Device *device, size_t bytes, Block **block) {
    Pool *pool = lock_pool(device);
    *block = NULL;
    Status status = take(pool, device, bytes, block);
    if (*block) {
        assert((*block)->holders == 0 && !(*block)->recording);
        assert((*block)->capacity >= bytes && (uintptr_t)(*block)->address % DEVICE_ALIGNMENT == 0);
        (*block)->bytes = bytes;
        atomic_store_explicit(&(*block)->holders, 1, memory_order_relaxed);
        (*block)->shared = (*block)->is_constant = false;
        pool->in_use += bytes;
        if (pool->in_use > pool->peak)
            pool->peak = pool->in_use;
    }
    unlock_pool(device);
    return status;
}

Account *account_create(void) {
    Account *account = calloc(1, sizeof *account);
    if (account)
        account->refs = 1;
    return account;
}

void account_charge(Account *account, Block *block) {
    size_t bytes = atomic_fetch_add(&account->bytes, block->bytes) + block->bytes;
    account->peak = bytes > account->peak ? bytes : account->peak;
    account->refs++;
    block->account = account;
}

void account_release(Account *account) {
    if (account && --account->refs == 0)
        free(account);
}

static void take_back(Block *block) {
    if (block->account) {
        block->account->bytes -= block->bytes;
        account_release(block->account);
        block->account = NULL;
    }
    Device *device = block->device;
    Pool *pool = lock_pool(device);
    bool is_large = block->capacity >= PAGE_BYTES;
    assert(pool->in_use >= block->bytes);
    assert(!block->slab || block->slab->blocks_in_use > 0);
    pool->in_use -= block->bytes;
    if (block->slab) {
        block->slab->blocks_in_use--;
        block->next = pool->idle_small[block->slab->size_class];
        pool->idle_small[block->slab->size_class] = block;
        pool->idle_small_bytes += block->capacity;
    } else if (pooling) {
        block->next = pool->idle_large;
        pool->idle_large = block;
        pool->idle_large_bytes += block->capacity;
    } else {
        destroy_large(block);
    }
    if (is_large)
        leave_room_for_driver(pool, device);
    unlock_pool(device);
}

void pool_release(Block *block) {
    assert(block->holders > 0);
    if (--block->holders > 0)
        return;
    if (block->dispose)
        block->dispose(block);
    else
        take_back(block);
}

Status block_move(Block *block, Stream *stream) {
    assert(block->holders > 0);
    assert(!block->stream || block->stream->device == stream->device);
    if (stream->recording)
        return recording_hold(stream->recording, block);
    if (block->shared && stream->home && !stream->away) {
        TRY(stream_follow(stream, stream->home));
        stream->away = true;
    }
    if (block->stream && block->stream != stream)
        TRY(stream_follow(stream, block->stream));
    block->stream = stream;
    return STATUS_OK;
}

PoolUsage pool_usage(Device *device) {
    Pool *pool = lock_pool(device);
    PoolUsage usage = {.in_use = pool->in_use,
                       .peak = pool->peak,
                       .pooled = pool->idle_small_bytes + pool->idle_large_bytes,
                       .size = pool_size(pool, device)};
    unlock_pool(device);
    return usage;
}

void pool_set_limit(Device *device, size_t bytes) {
    Pool *pool = lock_pool(device);
    pool->limit = bytes;
    size_t size = pool_size(pool, device);
    trim_large(pool, pool->in_use < size ? size - pool->in_use : 0);
    if (pool->in_use + pool->idle_small_bytes > size)
        trim_slabs(pool, device);
    unlock_pool(device);
}

void pool_trim(Device *device) {
    Pool *pool = lock_pool(device);
    trim_large(pool, 0);
    trim_slabs(pool, device);
    unlock_pool(device);
}
