/* The "nvrtc" device. Its arrays are in host memory, and what its kernels would write is left as
 * it was. */
#include "backend/cuda/cuda.h"

#include "backend/cuda/launch.h"
#include "backend/cuda/nvrtc.h"
#include "backend/host.h"

#include <string.h>

static const Target h100 = {.capability = 90};

static Status check_open(Device *device) {
    device->limits = (Limits){
        .skeletons = SKELETONS_SIMT,
        .memory_bytes = (size_t)80 << 30,
        .pitch_bytes = DEVICE_ALIGNMENT,
        .processors = 132,
        .bytes_per_second = 3e12,
        .launch_seconds = 4e-6,
        .compile_seconds = 0.1,
    };
    return nvrtc_start(NVRTC_NEWEST_MAJOR);
}

static void check_describe(Device *device, Text *out) {
    (void)device;
    nvrtc_describe(h100, out);
}

static Status check_identify_compiler(Device *device, Text *out) {
    (void)device;
    return nvrtc_identify(h100, out);
}

static Status check_compile(Device *device, const Source *source, Text *binary, Text *log) {
    (void)device;
    return nvrtc_compile(h100, source, binary, log);
}

typedef struct {
    size_t length;
    char bytes[];
} Image;

static Status check_load(Device *device, const void *binary, size_t bytes, ModuleHandle *module) {
    TRY(host_allocate_mapped(device, sizeof(Image) + bytes, module));
    Image *image = *module;
    image->length = bytes;
    memcpy(image->bytes, binary, bytes);
    return STATUS_OK;
}

/* A CUBIN keeps each kernel's code in a section named after it. */
static Status check_find_function(Device *device, ModuleHandle module, const char *name,
                                  FunctionHandle *function) {
    (void)device;
    const Image *image = module;
    Text section = {0};
    text_printf(&section, ".text.%s", name);
    *function = memmem(image->bytes, image->length, text_string(&section), section.length + 1);
    text_free(&section);
    return *function ? STATUS_OK : FAIL("the module has no kernel named \"%s\"", name);
}

static Status check_launch(Device *device, StreamHandle stream, FunctionHandle function,
                           const Launch *launch) {
    (void)device, (void)stream, (void)function;
    return cuda_check_shape(launch);
}

const Backend compile_check_backend = {
    .name = "nvrtc",
    .open = check_open,
    .describe = check_describe,
    HOST_MEMORY_AND_STREAMS,
    .identify_compiler = check_identify_compiler,
    .provides_header = nvrtc_provides_header,
    .compile = check_compile,
    .load = check_load,
    .find_function = check_find_function,
    .launch = check_launch,
};
