/* The devices "nvrtc" and "nvrtc:sm_NN". Their arrays are in host memory, and what their kernels
 * would write is left as it was. */
#include "backend/cuda/cuda.h"

#include "backend/cuda/image.h"
#include "backend/cuda/nvrtc.h"
#include "backend/host.h"
#include "backend/launch_shape.h"

#include <string.h>

enum { H100_CAPABILITY = 90 };

static Target targets[MAX_DEVICES];

static Target target_of(const Device *device) {
    return targets[device->index];
}

/* The most shared memory that a block may ask for, as CUDA's programming guide lists it. */
static size_t shared_bytes_of(int capability) {
    switch (capability) {
    case 70:
    case 72:
        return 96 << 10;
    case 75:
        return 64 << 10;
    case 80:
    case 87:
        return 163 << 10;
    case 86:
    case 88:
    case 89:
    case 120:
    case 121:
        return 99 << 10;
    default:
        return capability < 70 ? 48 << 10 : IMITATED_SHARED_BYTES;
    }
}

static Status check_open(Device *device) {
    int capability = device->ordinal > 0 ? device->ordinal : H100_CAPABILITY;
    Target *target = &targets[device->index];
    TRY(compilers_choose_target(capability, NVRTC_NEWEST_MAJOR, target));
    if (target->as_ptx)
        return FAIL("NVRTC %d.%d does not know sm_%d; the nearest before it is sm_%d",
                    target->compiler->major, target->compiler->minor, capability,
                    target->capability);
    device->limits = (Limits){
        .skeletons = SKELETONS_SIMT,
        .capability = capability,
        .memory_bytes = (size_t)80 << 30,
        .pitch_bytes = DEVICE_ALIGNMENT,
        .processors = 132,
        .cache_bytes = 50 << 20,
        .parameter_bytes = target_parameter_bytes(*target),
        .bytes_per_second = 3e12,
        .launch_seconds = 4e-6,
        .compile_seconds = 0.1,
    };
    return STATUS_OK;
}

static void check_describe(Device *device, Text *out) {
    nvrtc_describe(target_of(device), out);
}

static Status check_identify_compiler(Device *device, Text *out) {
    return nvrtc_identify(target_of(device), out);
}

static bool check_provides_header(const Device *device, const char *name) {
    return nvrtc_provides_header(target_of(device), name);
}

static Status check_compile(Device *device, const Source *source, Text *binary, Text *log) {
    return nvrtc_compile(target_of(device), source, binary, log);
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
    (void)image, (void)symbol, (void)function;
    return (KernelNeeds){.max_shared_bytes = shared_bytes_of(target_of(device).capability)};
}

static const Inspector inspector = {image_symbol_of, check_visit_variables, check_needs_of, NULL};

const Backend compile_check_backend = {
    .name = "nvrtc",
    .open = check_open,
    .describe = check_describe,
    HOST_MEMORY_AND_STREAMS,
    .identify_compiler = check_identify_compiler,
    .provides_header = check_provides_header,
    .compile = check_compile,
    .load = check_load,
    .find_function = check_find_function,
    .launch = check_launch,
    .inspector = &inspector,
};
