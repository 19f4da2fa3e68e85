#include "backend/cpu/cpu.h"

#include "backend/cpu/compiler.h"
#include "backend/cpu/grid.h"
#include "backend/host.h"
#include "backend/launch_shape.h"
#include "backend/stack.h"
#include "backend/workers.h"
#include "base/lock.h"
#include "base/scratch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Status cpu_open(Device *device) {
    int threads;
    TRY(workers_configure(&threads));
    device->limits = (Limits){
        .skeletons = SKELETONS_VECTOR,
        .in_host_memory = true,
        .memory_bytes = host_memory_bytes(),
        .pitch_bytes = 64,
        .processors = threads,
        .parameter_bytes = MAX_PARAMETER_BYTES,
        .bytes_per_second = 10e9 * (threads < 6 ? threads : 6), /* a few cores fill the bus */
        .launch_seconds = 0.3e-6,
        .compile_seconds = 0.1,
    };
    return STATUS_OK;
}

static void cpu_describe(Device *device, Text *out) {
    text_printf(out, "threads: %d\nmemory: %zu MiB\n", device->limits.processors,
                device->limits.memory_bytes >> 20);
    host_compiler_describe(out);
}

static void *open_library(const char *path) {
    fork_defer();
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    fork_allow();
    return library;
}

Status cpu_load(Device *device, const void *binary, size_t bytes, ModuleHandle *module) {
    (void)device;
    /* dlopen answers a name that it has seen before with the old library. */
    static atomic_uint serial;
    Path path;
    Scratch scratch = {0};
    int descriptor = -1;
    if (scratch_folder(&scratch) &&
        *path_format(&path, "%s/%u-XXXXXX", scratch.path.text, serial++))
        descriptor = mkostemp(path.text, O_CLOEXEC);
    Status status = STATUS_OK;
    if (!file_fill(descriptor, binary, bytes))
        status = FAIL("cannot write a compiled kernel in %s (TMPDIR names another folder): %s",
                      temporary_folder(), strerror(errno));
    else if (!(*module = open_library(path.text)))
        status = FAIL("cannot load a compiled kernel (TMPDIR must allow programs to run): %s",
                      dlerror());
    if (descriptor >= 0)
        unlink(path.text);
    scratch_release(&scratch);
    return status;
}

Status cpu_find_function(Device *device, ModuleHandle module, const char *name,
                         FunctionHandle *function) {
    (void)device;
    *function = dlsym(module, name);
    return *function ? STATUS_OK : FAIL("the module has no kernel named \"%s\"", name);
}

typedef struct {
    HostKernel *kernel;
    void **parameters;
    int64_t count;
} Blocks;

static Status run_blocks(void *given) {
    const Blocks *blocks = given;
    return workers_run_until_deadline(blocks->kernel, blocks->parameters, blocks->count);
}

static Status cpu_launch(Device *device, StreamHandle stream, FunctionHandle function,
                         const Launch *launch) {
    (void)device, (void)stream;
    if (launch->is_raw)
        return grid_run(function, launch, false);
    const uint32_t *grid = launch->grid;
    int64_t blocks;
    if (__builtin_mul_overflow((uint64_t)grid[0] * grid[1], grid[2], &blocks))
        return FAIL("a grid of (%u, %u, %u) blocks is too large", grid[0], grid[1], grid[2]);
    return stack_call_with_room(run_blocks,
                                &(Blocks){(HostKernel *)function, launch->parameters, blocks});
}

const Backend cpu_backend = {
    .name = "cpu",
    .open = cpu_open,
    .describe = cpu_describe,
    HOST_MEMORY_AND_STREAMS,
    .identify_compiler = host_compiler_identify,
    .compile = host_compile,
    .load = cpu_load,
    .find_function = cpu_find_function,
    .launch = cpu_launch,
    .inspector = &host_inspector,
};
