/* The seam between the core and a kind of device. Every function may be called from any thread. */
#ifndef GPUOPS_BACKEND_BACKEND_H
#define GPUOPS_BACKEND_BACKEND_H

#include "base/status.h"
#include "base/text.h"
#include "device/texture_description.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Backend Backend;
typedef struct Inspector Inspector;
typedef struct Algebra Algebra;   /* algebra.h */
typedef struct Commands Commands; /* commands.h */

/* A back end's own objects. On a device that works synchronously a stream or event may be NULL. */
typedef void *StreamHandle;
typedef void *EventHandle;
typedef void *GraphHandle;
typedef void *ModuleHandle;
typedef void *FunctionHandle;

typedef struct {
    void *object;                           /* what a kernel is given */
    void *filtered_texels, *fetched_texels; /* the back end's copies */
} TextureHandle;

typedef enum {
    SKELETONS_SIMT,   /* device/simt: blocks of threads, a few lanes each */
    SKELETONS_VECTOR, /* device/vector: a block is one host thread's task, in wide vector loops */
} SkeletonFamily;

typedef struct {
    SkeletonFamily skeletons;
    int capability; /* 90 for a GPU of 9.0; 0 where kernels are the host's code */
    size_t memory_bytes;
    bool in_host_memory;    /* the host can use its addresses, and its work is done on return */
    size_t pitch_bytes;     /* rows of a pitched array start at multiples of this */
    int processors;         /* multiprocessors, or host threads */
    size_t cache_bytes;     /* SIMT: of the cache that all multiprocessors share */
    size_t parameter_bytes; /* the most that one kernel's parameters may take, with their padding */
    /* Estimates, which weigh collections and compiles against device work. */
    double bytes_per_second, launch_seconds, compile_seconds;
} Limits;

enum { MAX_DEVICES = 32, DEVICE_ALIGNMENT = 256 };

/* Opened once and kept for the life of the process, so devices compare by address. */
typedef struct {
    const Backend *backend;
    int index;     /* below MAX_DEVICES; for tables kept per device */
    int ordinal;   /* among its back end's devices; 75 for "nvrtc:sm_75" */
    char name[16]; /* "cpu", "cuda:0" */
    Limits limits;
    void *state; /* the back end's */
} Device;

typedef struct {
    const char *text;           /* CUDA C++; may include any of embedded_device_files */
    const char *const *options; /* the user's compiler flags, one to a string */
    int option_count;
    bool exact_rounding; /* a * b + c must round twice */
    /* A user's own __global__ functions, after device/raw.cuh. `names` are the addresses that the
     * text describes with that file's macros, in their order. */
    bool is_raw;
    const char *const *names;
    int name_count;
} Source;

typedef struct {
    uint32_t grid[3], block[3];
    size_t shared_bytes;
    void **parameters; /* the address of each of the kernel's parameters */
    const size_t *parameter_sizes;
    int parameter_count;
    /* The kernel waits for its predecessor itself (griddepcontrol.wait) before it touches memory,
     * so a device may start it early. */
    bool awaits_predecessor;
    bool is_raw;         /* as its Source is */
    bool is_cooperative; /* all its blocks run at once, so they may wait for each other */
    /* Names a kernel that may index memory by hand, after a fault. Never freed; else NULL. */
    const char *label;
} Launch;

/* What a function found by name in a host-compiled module is: it runs blocks [first, last) of
 * the grid, counted with x fastest. */
typedef void HostKernel(void **parameters, int64_t first, int64_t last);

/* Gives a stream some work. */
typedef Status StreamWork(Device *device, StreamHandle stream, const void *arguments);

struct Backend {
    const char *name;
    const Algebra *algebra;

    /* Fills in `limits` and `state`, or says what is missing and where it looked. */
    Status (*open)(Device *device);
    /* Appends "key: value" lines about the hardware and the compiler. */
    void (*describe)(Device *device, Text *out);
    /* Whether every call on the device is known to fail from now on. May be NULL. */
    bool (*is_lost)(const Device *device);

    /* Aligned to DEVICE_ALIGNMENT. A full device is no error: *address is then NULL. */
    Status (*allocate)(Device *device, size_t bytes, void **address);
    /* Launched work that still uses the memory finishes unharmed. */
    void (*release)(Device *device, void *address, size_t bytes);
    /* Host memory that kernels can write through the same address. Never released. */
    Status (*allocate_mapped)(Device *device, size_t bytes, void **address);
    /* Fails if the device is known not to reach someone else's address. May be NULL. */
    Status (*check_address)(Device *device, const void *address);

    /* In stream order. Host memory is free to reuse, or filled, on return. */
    Status (*upload)(Device *device, StreamHandle stream, void *to, const void *from, size_t bytes);
    Status (*download)(Device *device, StreamHandle stream, void *to, const void *from,
                       size_t bytes);
    Status (*copy)(Device *device, StreamHandle stream, void *to, const void *from, size_t bytes);
    /* From another device of this back end. NULL where memory is the host's. */
    Status (*copy_from_peer)(Device *device, StreamHandle stream, void *to, Device *peer,
                             const void *from, size_t bytes);
    Status (*zero)(Device *device, StreamHandle stream, void *to, size_t bytes);

    /* The texels are ready in stream order, and last as long as the texture. It is destroyed even
     * if making it fails. Both NULL where a kernel is given the description itself. */
    Status (*texture_create)(Device *device, StreamHandle stream, const GpuopsTexture *description,
                             TextureHandle *texture);
    void (*texture_destroy)(Device *device, TextureHandle *texture);

    /* Streams are recycled by the core, never destroyed. */
    Status (*stream_create)(Device *device, StreamHandle *stream);
    Status (*stream_synchronize)(Device *device, StreamHandle stream);
    Status (*stream_wait)(Device *device, StreamHandle stream, EventHandle event);
    Status (*event_create)(Device *device, EventHandle *event);
    Status (*event_record)(Device *device, EventHandle event, StreamHandle stream);
    Status (*event_synchronize)(Device *device, EventHandle event);
    Status (*event_query)(Device *device, EventHandle event, bool *is_done);
    void (*event_destroy)(Device *device, EventHandle event);

    /* A graph holds a copy of some commands, and launches them as one. `will_change`, unless it is
     * NULL, marks those that are expected to be patched. Patching gives one of them the arguments
     * that it has in `commands`; if that fails, the graph can only be destroyed. Neither patching
     * nor destroying affects the launches so far. All NULL on a device that would gain nothing. */
    Status (*graph_create)(Device *device, const Commands *commands, const bool *will_change,
                           GraphHandle *graph);
    Status (*graph_patch)(Device *device, GraphHandle graph, const Commands *commands, int index);
    Status (*graph_launch)(Device *device, StreamHandle stream, GraphHandle graph);
    void (*graph_destroy)(Device *device, GraphHandle graph);

    /* Appends whatever, besides a Source, decides what `compile` produces: the compiler's version,
     * the target, the fixed flags. Starts no process. */
    Status (*identify_compiler)(Device *device, Text *out);
    /* Whether `#include <name>` finds a file that is versioned with the compiler. May be NULL. */
    bool (*provides_header)(const Device *device, const char *name);
    /* When the compiler rejects the text, returns STATUS_ERROR with a `log` that is not empty. */
    Status (*compile)(Device *device, const Source *source, Text *binary, Text *log);
    /* Modules stay loaded for the life of the process. */
    Status (*load)(Device *device, const void *binary, size_t bytes, ModuleHandle *module);
    Status (*find_function)(Device *device, ModuleHandle module, const char *name,
                            FunctionHandle *function);
    Status (*launch)(Device *device, StreamHandle stream, FunctionHandle function,
                     const Launch *launch);
    const Inspector *inspector;
};

static inline bool device_is_lost(const Device *device) {
    return device->backend->is_lost && device->backend->is_lost(device);
}

#endif
