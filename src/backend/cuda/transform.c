/* Fourier transforms by cuFFT. */
#include "backend/cuda/driver.h"
#include "backend/cuda/libraries.h"
#include "backend/plans.h"

typedef struct {
    const Fourier *fourier;
    void *input, *output;
} Problem;

/* cuFFT frees the plan's tables through the driver, which waits for work that still reads them. */
static void destroy_plan(const FourierPlan *plan) {
    HostThread host;
    if (gpu_enter(plan->device, &host) != STATUS_OK)
        return;
    libraries.cufftDestroy(plan->handle.number);
    gpu_leave(plan->device, host, CUDA_SUCCESS, "cannot free a cuFFT plan");
}

static Status configure_plan(FourierPlan *plan) {
    const Fourier *fourier = &plan->fourier;
    cudaDataType complex = cuda_data_type(plan->element);
    cudaDataType real = cuda_real_type(plan->element);
    long long lengths[FOURIER_MAX_RANK];
    for (int axis = 0; axis < fourier->rank; axis++)
        lengths[axis] = fourier->lengths[axis];
    TRY(cufft_check(libraries.cufftSetAutoAllocation(plan->handle.number, false)));
    return cufft_check(
        libraries.cufftXtMakePlanMany(plan->handle.number, fourier->rank, lengths, NULL, 1, 0,
                                      fourier->kind == FOURIER_FROM_REAL ? real : complex, NULL, 1,
                                      0, fourier->kind == FOURIER_TO_REAL ? real : complex,
                                      fourier->batch, &plan->work_bytes, complex));
}

static Status make_plan(FourierPlan *plan) {
    TRY(cufft_check(libraries.cufftCreate(&plan->handle.number)));
    Status status = configure_plan(plan);
    if (status != STATUS_OK)
        libraries.cufftDestroy(plan->handle.number);
    return status;
}

/* cuFFT reads real numbers in pairs, so they must be aligned as complex ones are. */
static Status align_input(AlgebraCall *call, const Fourier *fourier, void **input) {
    const void *given = *input;
    if (fourier->kind != FOURIER_FROM_REAL || (uintptr_t)given % call->itemsize == 0)
        return STATUS_OK;
    size_t bytes = (size_t)fourier->batch * call->itemsize / 2;
    for (int axis = 0; axis < fourier->rank; axis++)
        bytes *= (size_t)fourier->lengths[axis];
    TRY(call->reserve(call, bytes, input));
    if (call->is_dry_run)
        return STATUS_OK;
    return call->device->backend->copy(call->device, call->stream, *input, given, bytes);
}

static Status run_plan(AlgebraCall *call, const FourierPlan *plan, void *input, void *output) {
    FourierKind kind = plan->fourier.kind;
    bool forward = kind == FOURIER_FORWARD || kind == FOURIER_FROM_REAL;
    void *work;
    if (plan->work_bytes > 0) {
        TRY(call->reserve(call, plan->work_bytes, &work));
        TRY(cufft_check(libraries.cufftSetWorkArea(plan->handle.number, work)));
    }
    TRY(align_input(call, &plan->fourier, &input));
    if (call->is_dry_run)
        return STATUS_OK;
    TRY(cufft_check(libraries.cufftSetStream(plan->handle.number, call->stream)));
    return cufft_check(libraries.cufftXtExec(plan->handle.number, input, output,
                                             forward ? CUFFT_FORWARD : CUFFT_INVERSE));
}

static Status transform_with(AlgebraCall *call, Handles *handles, void *given) {
    (void)handles;
    const Problem *problem = given;
    FourierPlan plan = {call->device, call->element, *problem->fourier, .destroy = destroy_plan};
    TRY(cufft_open());
    if (!plan_take(&plan))
        TRY(make_plan(&plan));
    Status status = run_plan(call, &plan, problem->input, problem->output);
    const Gpu *gpu = call->device->state;
    if (!call->is_dry_run && call->stream && call->stream == gpu->capture_stream)
        plan.destroy = NULL; /* a graph will read its tables */
    plan_keep(&plan);
    return status;
}

Status cuda_transform(AlgebraCall *call, const Fourier *fourier, void *input, void *output) {
    return libraries_run(call, transform_with, &(Problem){fourier, input, output});
}
