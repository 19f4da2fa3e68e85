/* The "emulator" device: the GPU's plans and skeletons, compiled for the host and run on fibers. */
#include "backend/cpu/cpu.h"

#include "backend/commands.h"
#include "backend/cpu/compiler.h"
#include "backend/cpu/grid.h"
#include "backend/cuda/nvrtc.h"
#include "backend/host.h"

#include <stdlib.h>

/* Small, so that small arrays already reach every path of a skeleton. */
enum { PROCESSORS = 4, CACHE_BYTES = 1 << 20 };

/* Its compiler is NULL where there is no NVRTC to check each source as well. */
static Target h100;

static Status emulator_open(Device *device) {
    if (compilers_choose_target(90, NVRTC_NEWEST_MAJOR, &h100) != STATUS_OK)
        h100.compiler = NULL;
    TRY(cpu_backend.open(device));
    device->limits.skeletons = SKELETONS_SIMT;
    device->limits.pitch_bytes = DEVICE_ALIGNMENT;
    device->limits.processors = PROCESSORS;
    device->limits.cache_bytes = CACHE_BYTES;
    return STATUS_OK;
}

static void emulator_describe(Device *device, Text *out) {
    text_printf(out, "multiprocessors: %d\nchecked by NVRTC: %s\n", device->limits.processors,
                h100.compiler ? "yes" : "no");
}

static Status emulator_identify_compiler(Device *device, Text *out) {
    if (h100.compiler)
        TRY(nvrtc_identify(h100, out));
    return host_compiler_identify(device, out);
}

static Status emulator_compile(Device *device, const Source *source, Text *binary, Text *log) {
    if (h100.compiler) {
        TRY(nvrtc_compile(h100, source, binary, log));
        text_free(binary);
        text_free(log);
    }
    return host_compile(device, source, binary, log);
}

static Status emulator_launch(Device *device, StreamHandle stream, FunctionHandle function,
                              const Launch *launch) {
    (void)device, (void)stream;
    return grid_run(function, launch, true);
}

/* A graph is a copy of its commands, so that one which has not been patched gives wrong results
 * here as it would on a GPU. */
static void emulator_graph_destroy(Device *device, GraphHandle graph) {
    (void)device;
    commands_free(graph);
    free(graph);
}

static Status emulator_graph_create(Device *device, const Commands *commands,
                                    const bool *will_change, GraphHandle *graph) {
    (void)will_change;
    Commands *copy = calloc(1, sizeof *copy);
    Status status = copy ? commands_append(copy, commands) : FAIL_HOST_MEMORY();
    *graph = status == STATUS_OK ? copy : NULL;
    if (copy && status != STATUS_OK)
        emulator_graph_destroy(device, copy);
    return status;
}

static Status emulator_graph_patch(Device *device, GraphHandle graph, const Commands *commands,
                                   int index) {
    (void)device;
    memcpy(commands_arguments(graph, index), commands_arguments(commands, index),
           (size_t)commands->list.at[index].bytes);
    return STATUS_OK;
}

static Status emulator_graph_launch(Device *device, StreamHandle stream, GraphHandle graph) {
    return commands_run(graph, device, stream);
}

const Backend emulator_backend = {
    .name = "emulator",
    .open = emulator_open,
    .describe = emulator_describe,
    HOST_MEMORY_AND_STREAMS,
    .graph_create = emulator_graph_create,
    .graph_patch = emulator_graph_patch,
    .graph_launch = emulator_graph_launch,
    .graph_destroy = emulator_graph_destroy,
    .identify_compiler = emulator_identify_compiler,
    .compile = emulator_compile,
    .load = cpu_load,
    .find_function = cpu_find_function,
    .launch = emulator_launch,
    .inspector = &host_inspector,
};
