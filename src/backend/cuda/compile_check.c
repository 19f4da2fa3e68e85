/* The "nvrtc" device. Its arrays are in host memory, and what its kernels would write is left as
 * it was. */
#include "backend/cuda/cuda.h"

#include "backend/cuda/image.h"
#include "backend/cuda/nvrtc.h"
#include "backend/host.h"
#include "backend/launch_shape.h"

#include <string.h>

static const Target h100 = {.capability = 90};

static Status check_open(Device *device) {
    device->limits = (Limits){
        .skeletons = SKELETONS_SIMT,
        .memory_bytes = (size_t)80 << 30,
        .pitch_bytes = DEVICE_ALIGNMENT,
        .processors = 132,
        .cache_bytes = 50 << 20,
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
} Code;

static Status check_load(Device *device, const void *binary, size_t bytes, ModuleHandle *module) {
    TRY(host_allocate_mapped(device, sizeof(Code) + bytes, module));
    Code *code = *module;
    code->length = bytes;
    memcpy(code->bytes, binary, bytes);
    return STATUS_OK;
}

/* A CUBIN keeps each kernel's code in a section named after it. */
static Status check_find_function(Device *device, ModuleHandle module, const char *name,
                                  FunctionHandle *function) {
    (void)device;
    const Code *code = module;
    Text section = {0};
    text_printf(&section, ".text.%s", name);
    *function = memmem(code->bytes, code->length, text_string(&section), section.length + 1);
    text_free(&section);
    return *function ? STATUS_OK : FAIL("the module has no kernel named \"%s\"", name);
}

static Status check_launch(Device *device, StreamHandle stream, FunctionHandle function,
                           const Launch *launch) {
    (void)device, (void)stream, (void)function;
    return launch_check_shape(launch);
}

static Status check_visit_variables(Device *device, const Image *image, VariableVisitor *visit,
                                    void *context) {
    ElfSymbol symbol;
    for (size_t k = 0; elf_symbol(&image->binary, k, &symbol); k++) {
        if (!image_is_variable(&symbol))
            continue;
        Variable variable = {.symbol = symbol.name, .bytes = symbol.bytes, .is_mutable = true};
        TRY(host_allocate_mapped(device, symbol.bytes, &variable.address));
        if (symbol.contents)
            memcpy(variable.address, symbol.contents, symbol.bytes);
        TRY(visit(context, &variable));
    }
    return STATUS_OK;
}

static KernelNeeds check_needs_of(Device *device, const Image *image, const char *symbol,
                                  FunctionHandle function) {
    (void)device, (void)image, (void)symbol, (void)function;
    return (KernelNeeds){.max_shared_bytes = IMITATED_SHARED_BYTES};
}

static const Inspector inspector = {image_symbol_of, check_visit_variables, check_needs_of, NULL};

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
    .inspector = &inspector,
};
