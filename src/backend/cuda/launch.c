#include "backend/cuda/launch.h"

#include "backend/cuda/driver.h"
#include "backend/launch_shape.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_SHARED_BYTES = 48 << 10, /* a kernel must opt in to more */
    EARLY_START_CAPABILITY = 90,
};

typedef struct Function {
    struct Function *next;
    CUmodule module;
    CUfunction handle;
    int max_threads, registers, static_shared_bytes, compiled_for;
    atomic_bool has_large_shared;
    char name[];
} Function;

/* Functions last as long as their modules do, for the life of the process. */
static _Atomic(Function *) functions;

Status cuda_load(Device *device, const void *binary, size_t bytes, ModuleHandle *module) {
    (void)bytes;
    HostThread host;
    CUmodule loaded = NULL;
    TRY(gpu_enter(device, &host));
    CUresult result = driver.cuModuleLoadData(&loaded, binary);
    *module = loaded;
    Status status = gpu_leave(device, host, result, "cannot load a compiled kernel");
    const Gpu *gpu = device->state;
    if (status == STATUS_OK || gpu->fault != CUDA_SUCCESS || result == CUDA_ERROR_OUT_OF_MEMORY)
        return status;
    const Nvrtc *nvrtc = gpu->target.compiler;
    if (!nvrtc)
        return FAIL("%s; the driver is for CUDA %d.%d", status_message(), driver.major,
                    driver.minor);
    return FAIL("%s; it is from NVRTC %d.%d, and the driver is for CUDA %d.%d", status_message(),
                nvrtc->major, nvrtc->minor, driver.major, driver.minor);
}

static CUresult look_up(Function *function) {
    const struct {
        CUfunction_attribute attribute;
        int *value;
    } facts[] = {
        {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &function->max_threads},
        {CU_FUNC_ATTRIBUTE_NUM_REGS, &function->registers},
        {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &function->static_shared_bytes},
        {CU_FUNC_ATTRIBUTE_PTX_VERSION, &function->compiled_for},
    };
    CUresult result =
        driver.cuModuleGetFunction(&function->handle, function->module, function->name);
    for (size_t i = 0; i < sizeof facts / sizeof *facts && result == CUDA_SUCCESS; i++)
        result = driver.cuFuncGetAttribute(facts[i].value, facts[i].attribute, function->handle);
    return result;
}

static Status resolve(Device *device, Function *function) {
    HostThread host;
    TRY(gpu_enter(device, &host));
    CUresult result = look_up(function);
    Status status = gpu_leave(device, host, result, "cannot load a compiled kernel");
    if (result == CUDA_ERROR_NOT_FOUND)
        return FAIL("the module has no kernel named \"%s\"", function->name);
    return status;
}

Status cuda_find_function(Device *device, ModuleHandle module, const char *name,
                          FunctionHandle *function) {
    for (Function *known = functions; known; known = known->next)
        if (known->module == module && strcmp(known->name, name) == 0) {
            *function = known;
            return STATUS_OK;
        }
    size_t name_bytes = strlen(name) + 1;
    Function *found = calloc(1, sizeof *found + name_bytes);
    if (!found)
        return FAIL_HOST_MEMORY();
    found->module = module;
    memcpy(found->name, name, name_bytes);
    if (resolve(device, found) != STATUS_OK) {
        free(found);
        return STATUS_ERROR;
    }
    while (!atomic_compare_exchange_weak(&functions, &found->next, found))
        continue;
    *function = found;
    return STATUS_OK;
}

KernelNeeds cuda_needs_of(Device *device, const Image *image, const char *symbol,
                          FunctionHandle function) {
    (void)image, (void)symbol;
    const Gpu *gpu = device->state;
    const Function *kernel = function;
    return (KernelNeeds){kernel->registers, (size_t)kernel->static_shared_bytes,
                         (size_t)gpu->max_shared_bytes, kernel->max_threads};
}

/* The driver says only "invalid argument"; this replaces that message where it can. */
static Status explain_refusal(const Function *function, const Launch *launch) {
    TRY(launch_check_shape(launch));
    TRY(launch_check_threads(launch, function->registers, function->max_threads));
    return STATUS_ERROR;
}

static CUresult allow_shared(const Gpu *gpu, Function *function, size_t dynamic_bytes) {
    if (dynamic_bytes + (size_t)function->static_shared_bytes <= DEFAULT_SHARED_BYTES ||
        function->has_large_shared)
        return CUDA_SUCCESS;
    CUresult result =
        driver.cuFuncSetAttribute(function->handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                  gpu->max_shared_bytes - function->static_shared_bytes);
    function->has_large_shared = result == CUDA_SUCCESS;
    return result;
}

static CUresult start_kernel(const Function *function, CUstream stream, const Launch *launch) {
    CUlaunchAttribute early_start = {
        .id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
        .value.programmaticStreamSerializationAllowed = 1,
    };
    CUlaunchAttribute together = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    CUlaunchConfig configuration = {
        .gridDimX = launch->grid[0],
        .gridDimY = launch->grid[1],
        .gridDimZ = launch->grid[2],
        .blockDimX = launch->block[0],
        .blockDimY = launch->block[1],
        .blockDimZ = launch->block[2],
        .sharedMemBytes = (unsigned)launch->shared_bytes,
        .hStream = stream,
        .attrs = launch->is_cooperative ? &together : &early_start,
        .numAttrs = launch->is_cooperative || (launch->awaits_predecessor &&
                                               function->compiled_for >= EARLY_START_CAPABILITY),
    };
    return driver.cuLaunchKernelEx(&configuration, function->handle, launch->parameters, NULL);
}

Status cuda_launch(Device *device, StreamHandle stream, FunctionHandle function,
                   const Launch *launch) {
    Gpu *gpu = device->state;
    Function *kernel = function;
    int available = gpu->max_shared_bytes - kernel->static_shared_bytes;
    if (launch->shared_bytes > (size_t)available)
        return FAIL("%zu bytes of shared memory is too much: %s has %d left for this kernel",
                    launch->shared_bytes, device->name, available);
    HostThread host;
    TRY(gpu_enter_to_launch(device, &host));
    CUresult result = allow_shared(gpu, kernel, launch->shared_bytes);
    if (result == CUDA_SUCCESS)
        result = start_kernel(kernel, stream, launch);
    if (result == CUDA_SUCCESS || launches_are_synchronous())
        recent_launches_note(&gpu->recent, stream, launch->label ? launch->label : kernel->name,
                             launch->label != NULL);
    if (gpu_leave(device, host, result, "cannot launch the kernel") != STATUS_OK)
        return gpu->fault != CUDA_SUCCESS ? STATUS_ERROR : explain_refusal(kernel, launch);
    return STATUS_OK;
}

CUresult cuda_set_kernel_node(Device *device, CUgraphExec graph, CUgraphNode node,
                              FunctionHandle function, const Launch *launch) {
    Function *kernel = function;
    CUDA_KERNEL_NODE_PARAMS parameters = {
        .func = kernel->handle,
        .gridDimX = launch->grid[0],
        .gridDimY = launch->grid[1],
        .gridDimZ = launch->grid[2],
        .blockDimX = launch->block[0],
        .blockDimY = launch->block[1],
        .blockDimZ = launch->block[2],
        .sharedMemBytes = (unsigned)launch->shared_bytes,
        .kernelParams = launch->parameters,
    };
    CUresult result = allow_shared(device->state, kernel, launch->shared_bytes);
    return result == CUDA_SUCCESS ? driver.cuGraphExecKernelNodeSetParams(graph, node, &parameters)
                                  : result;
}
