#include "ops/raw.h"

#include "backend/commands.h"
#include "backend/launch_shape.h"
#include "graph/compiled.h"
#include "graph/ownership.h"
#include "ops/adopt.h"
#include "ops/nodes.h"
#include "ops/task.h"
#include "schedule/schedule.h"

#include <stdlib.h>

_Static_assert((int)GPUOPS_MAX_ARGUMENTS <= MOST_LAUNCH_PARAMETERS, "any launch can be packed");

/* Whole rows, one pitch apart. */
static bool is_pitched(const Array *array) {
    const Layout *layout = &array->layout;
    int last = layout->shape.ndim - 1;
    int64_t itemsize = (int64_t)array->dtype->itemsize;
    if (last < 1 || (layout->strides[last] != itemsize && layout->shape.extent[last] > 1))
        return false;
    int64_t step = layout->strides[last - 1];
    if (step < layout->shape.extent[last] * itemsize ||
        step % (int64_t)array->device->limits.pitch_bytes != 0)
        return false;
    for (int axis = last - 1; axis >= 0; step *= layout->shape.extent[axis--])
        if (layout->strides[axis] != step && layout->shape.extent[axis] > 1)
            return false;
    return true;
}

static bool may_write(const RawType *type) {
    return type->is.is_pointer && !type->is.is_const;
}

static Status check_array(const Array *array, const RawType *type, const Device *device) {
    TRY(array_check_contents(array));
    TRY(array_check_device(array, device));
    if (!type->is.is_pointer) /* a texture */
        return STATUS_OK;
    if (!raw_type_takes(type, array->dtype))
        return FAIL("the kernel takes %s, but the array is of %s%s", raw_type_name(type).text,
                    array->dtype->name,
                    array->dtype->kind == KIND_RECORD || type->is.kind == KIND_RECORD
                        ? "; :view gives the same bytes as another dtype"
                        : ": convert it with :astype");
    /* The library's own kernels are told the strides. */
    if (!array->buffer->context->in_implementation && !array_is_contiguous(array) &&
        !is_pitched(array))
        return FAIL("a pointer takes a contiguous or pitched array: pass its :contiguous() copy");
    if (array->readonly && !type->is.is_const)
        return FAIL("the array is read-only, and the pointer is not const: pass a :copy of it");
    return STATUS_OK;
}

static Status check_call(const RawCall *call) {
    const RawSymbol *kernel = call->kernel;
    for (int k = 0; k < kernel->type_count; k++)
        if (call->arrays[k] &&
            check_array(call->arrays[k], &kernel->types[k], kernel->instance->device) != STATUS_OK)
            return FAIL("argument %d: %s", k + 1, status_message());
    const Device *device = kernel->instance->device;
    if (call->is_cooperative && device->limits.capability == 0 &&
        (call->grid[0] | call->grid[1] | call->grid[2]) > 1)
        return FAIL("a cooperative launch of several blocks needs a GPU: on %s they take turns",
                    device->name);
    if (call->shared_bytes + kernel->needs.shared_bytes > kernel->needs.max_shared_bytes)
        return FAIL("%zu bytes of shared memory is too much: a block on %s has %zu, and the kernel "
                    "declares %zu",
                    call->shared_bytes, kernel->instance->device->name,
                    kernel->needs.max_shared_bytes, kernel->needs.shared_bytes);
    return STATUS_OK;
}

static Status prepare_arrays(Context *context, const RawCall *call) {
    for (int k = 0; k < call->kernel->type_count; k++)
        if (call->arrays[k])
            TRY(array_store(context, &call->arrays[k], 1));
    for (int k = 0; k < call->kernel->type_count; k++)
        if (call->arrays[k] && may_write(&call->kernel->types[k]))
            TRY(buffer_own(context, call->arrays[k]->buffer));
    return STATUS_OK;
}

/* Any launch may read and write all of its module's variables. */
static Status use_variables(const RawCall *call, Stream *stream) {
    const RawInstance *instance = call->kernel->instance;
    TRY(block_use(instance->state, stream));
    for (const Exposure *exposure = call->exposures; exposure; exposure = exposure->next)
        if (exposure->variable->instance == instance && exposure->array->buffer)
            TRY(block_use(exposure->array->buffer->value->block, stream));
    return STATUS_OK;
}

static double bytes_passed(const RawCall *call) {
    double bytes = 0;
    for (int k = 0; k < call->kernel->type_count; k++)
        if (call->arrays[k])
            bytes += (double)array_bytes(call->arrays[k]);
    return bytes;
}

static Status launch_between_copies(const RawCall *call, Stream *stream, const Launch *launch) {
    const RawSymbol *kernel = call->kernel;
    for (const Mirror *mirror = kernel->mirrors; mirror; mirror = mirror->next)
        TRY(stream_copy(stream, mirror->copy, mirror->original, mirror->bytes));
    TRY(profile_enabled
            ? profile_launch(stream, kernel->function, launch, kernel->name, bytes_passed(call))
            : stream_launch(stream, kernel->function, launch));
    for (const Mirror *mirror = kernel->mirrors; mirror; mirror = mirror->next)
        TRY(stream_copy(stream, mirror->original, mirror->copy, mirror->bytes));
    return STATUS_OK;
}

/* A launch that points into itself, and into its call. */
typedef struct {
    Launch launch;
    char *pointers[GPUOPS_MAX_ARGUMENTS];
    size_t sizes[GPUOPS_MAX_ARGUMENTS];
} RawLaunch;

/* Leaves the pointers NULL. */
static void describe_launch(RawCall *call, RawLaunch *raw) {
    const RawSymbol *kernel = call->kernel;
    for (int k = 0; k < kernel->type_count; k++) {
        raw->sizes[k] = call->arrays[k] ? sizeof(void *) : kernel->types[k].is.size;
        raw->pointers[k] = NULL;
        if (call->arrays[k])
            call->values[k] = &raw->pointers[k];
    }
    raw->launch = (Launch){.grid = {call->grid[0], call->grid[1], call->grid[2]},
                           .block = {call->block[0], call->block[1], call->block[2]},
                           .shared_bytes = call->shared_bytes,
                           .parameters = call->values,
                           .parameter_sizes = raw->sizes,
                           .parameter_count = kernel->type_count,
                           .is_raw = true,
                           .awaits_predecessor = call->awaits_predecessor,
                           .is_cooperative = call->is_cooperative,
                           .label = kernel->name};
}

static Status launch_now(Context *context, DeviceState *state, const RawCall *call,
                         RawLaunch *raw) {
    if (context->call.is_open)
        TRY(compiled_flush(context));
    TRY(prepare_arrays(context, call));
    if (call->kernel->instance->state)
        TRY(use_variables(call, state->stream));
    for (int k = 0; k < call->kernel->type_count; k++) {
        const Array *array = call->arrays[k];
        if (!array)
            continue;
        TRY(block_use(array->buffer->value->block, state->stream));
        raw->pointers[k] = array->buffer->value->block->address + array->layout.offset;
    }
    TRY(launch_between_copies(call, state->stream, &raw->launch));
    context->counts.launches++;
    context_count_call(context, PRIMITIVE_RAW_LAUNCH);
    if (context->explanation)
        explain_task(context, call->kernel->name, context_site(context),
                     (size_t)bytes_passed(call));
    return STATUS_OK;
}

/* What the device would refuse is refused here, at the script's line. The library's own kernels
 * only write arrays, which may turn out to be dead. */
static Status record(Context *context, DeviceState *state, const RawCall *call,
                     const Launch *launch) {
    const RawSymbol *kernel = call->kernel;
    TRY(launch_check_shape(launch));
    if (kernel->needs.max_threads > 0)
        TRY(launch_check_threads(launch, kernel->needs.registers, kernel->needs.max_threads));
    TaskArray arrays[GPUOPS_MAX_ARGUMENTS];
    int count = 0;
    for (int k = 0; k < kernel->type_count; k++)
        if (call->arrays[k])
            arrays[count++] = (TaskArray){call->arrays[k], packed_launch_offset(launch, k),
                                          may_write(&kernel->types[k])};
    size_t bytes = packed_launch_offset(launch, launch->parameter_count);
    void *packed = calloc(1, bytes);
    if (!packed)
        return FAIL_HOST_MEMORY();
    packed_launch_write(packed, kernel->function, launch);
    Task task = {packed_launch_run, packed_launch_identity(kernel->function, launch), kernel->name,
                 packed, .bytes = bytes};
    Status status = task_submit(context, state, PRIMITIVE_RAW_LAUNCH, &task, arrays, count,
                                !context->in_implementation);
    free(packed);
    return status;
}

Status raw_launch(Context *context, RawCall *call) {
    const RawInstance *instance = call->kernel->instance;
    DeviceState *state = NULL;
    RawLaunch raw;
    TRY(check_call(call));
    TRY(context_state(context, instance->device, &state));
    describe_launch(call, &raw);
    /* The graph knows nothing of a module's variables, so their kernels end a part of a compiled
     * call. */
    if (context->call.is_open && !instance->state && !call->kernel->mirrors)
        return record(context, state, call, &raw.launch);
    return launch_now(context, state, call, &raw);
}

static void release_state(void *state) {
    pool_release(state);
}

Status raw_expose(Context *context, const RawSymbol *variable, Array *result) {
    const RawType *type = &variable->types[0];
    if (!type->dtype)
        return FAIL("\"%s\" holds %s, for which there is no dtype: give it one with "
                    "register_dtype before making the module",
                    variable->name, raw_type_name(type).text);
    Layout layout;
    layout_contiguous(&layout, &variable->shape, type->dtype->itemsize);
    Block *state = variable->instance->state;
    ForeignMemory memory = {.device = variable->instance->device,
                            .address = variable->variable.address,
                            .bytes = variable->variable.bytes,
                            .release = state ? release_state : NULL,
                            .owner = state};
    TRY(array_adopt(context, &memory, type->dtype, &layout, type->is.is_const, result));
    if (state) {
        state->holders++;
        result->buffer->value->block->stream = state->stream;
    }
    return STATUS_OK;
}
