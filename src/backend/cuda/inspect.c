/* A loaded module's kernels and variables on a GPU. */
#include "backend/cuda/driver.h"
#include "backend/cuda/image.h"
#include "backend/cuda/launch.h"

#include <string.h>

/* Leaves the address NULL for a symbol that the driver does not offer. */
static Status locate(Device *device, ModuleHandle module, Variable *variable) {
    HostThread host;
    CUdeviceptr address = 0;
    TRY(gpu_enter(device, &host));
    CUresult result =
        driver.cuModuleGetGlobal(&address, &variable->bytes, module, variable->symbol);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers */
    variable->address = result == CUDA_SUCCESS ? (void *)address : NULL;
    return gpu_leave(device, host, result == CUDA_ERROR_NOT_FOUND ? CUDA_SUCCESS : result,
                     "cannot find a module's variable");
}

static Status cuda_visit_variables(Device *device, const Image *image, VariableVisitor *visit,
                                   void *context) {
    Text symbols = {0};
    image_list_variables(&image->binary, &symbols);
    Status status = text_status(&symbols);
    for (size_t at = 0; at < symbols.length && status == STATUS_OK;
         at += strlen(symbols.data + at) + 1) {
        Variable variable = {.symbol = symbols.data + at, .is_mutable = true};
        status = locate(device, image->handle, &variable);
        if (status == STATUS_OK && variable.address)
            status = visit(context, &variable);
    }
    text_free(&symbols);
    return status;
}

const Inspector cuda_inspector = {image_symbol_of, cuda_visit_variables, cuda_needs_of, NULL};
