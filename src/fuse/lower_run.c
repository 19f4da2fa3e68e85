/* Plans, compiles and launches a program that lower.c has gathered. */
#include "fuse/lower.h"
#include "fuse/memory.h"
#include "kernel/source.h"

/* Fused kernels that a script may compile before each further one has to earn its compile. */
enum { FREE_COMPILES = 32 };
/* So many steps take about as long to compile as the rest of a kernel does. */
enum { STEPS_PER_COMPILE = 24 };

static int fused_steps(const Program *program) {
    return program->step_count - (program->reduces ? 2 : 1);
}

static Status find_kernel(Lowering *lowering, const Plan *plan, FunctionHandle *function) {
    Context *context = lowering->context;
    Device *device = lowering->tenancy->device;
    const Program *program = &lowering->program;
    int fused = fused_steps(program);
    size_t parameter_bytes = launch_parameter_bytes(program, plan);
    if (parameter_bytes > device->limits.parameter_bytes) {
        if (fused > 0)
            return STATUS_OK; /* with no function, so the steps run one by one */
        return FAIL(
            "the kernel's arguments take %zu bytes with their strides, and the limit on %s is %zu",
            parameter_bytes, device->name, device->limits.parameter_bytes);
    }
    bool may_wait =
        fused > 0 && context->fusion == FUSION_BUDGETED && context->fused_compiles >= FREE_COMPILES;
    double seconds_lost = 0;
    if (may_wait) {
        /* Unfused, each further step is a launch, and a temporary that is written and read. */
        double bytes = 0;
        for (int step = 0; step < fused; step++)
            if (program->steps[step].op->is.form != OP_REDUCER)
                bytes += (double)op_output(program->steps[step].op, 0)->dtype->itemsize;
        bytes *= (double)shape_size(&program->shape);
        seconds_lost =
            fused * device->limits.launch_seconds + 2 * bytes / device->limits.bytes_per_second;
        seconds_lost /= 1 + (double)fused / STEPS_PER_COMPILE;
        may_wait = bytes < (double)SIZE_MAX / 2 && memory_is_ample(device, (size_t)bytes);
    }
    int64_t compiles = context->counts.compiles;
    TRY(cache_find_kernel(device, program, &plan->form, may_wait, seconds_lost, &context->counts,
                          function));
    if (fused > 0 && context->counts.compiles > compiles)
        context->fused_compiles++;
    return STATUS_OK;
}

static void release_stores(Lowering *lowering, int count) {
    for (int k = 0; k < count; k++)
        memory_release(lowering->tenancy, lowering->stores[k].block);
}

static Status allocate_stores(Lowering *lowering) {
    for (int k = 0; k < lowering->store_count; k++) {
        Block **block = &lowering->stores[k].block;
        Status status = memory_allocate(lowering->context, lowering->tenancy,
                                        lowering->stores[k].value->bytes, block);
        if (status != STATUS_OK) {
            release_stores(lowering, k);
            return status;
        }
        lowering->stores[k].operand->address = (intptr_t)(*block)->address;
        lowering->blocks[lowering->block_count++] = *block;
    }
    return STATUS_OK;
}

/* So that running out of memory need not wait for a compile. */
static Status check_stores_fit(Lowering *lowering) {
    TRY(allocate_stores(lowering));
    release_stores(lowering, lowering->store_count);
    lowering->block_count -= lowering->store_count;
    return STATUS_OK;
}

static Status launch_with(Lowering *lowering, Plan *plan, FunctionHandle function, Block *scratch) {
    Stream *stream = lowering->tenancy->stream;
    for (int k = 0; k < lowering->block_count; k++)
        TRY(block_use(lowering->blocks[k], stream));
    if (scratch)
        TRY(block_use(scratch, stream));
    TRY(launch_program(stream, function, &lowering->program, plan,
                       scratch ? scratch->address : NULL));
    lowering->context->counts.launches++;
    return STATUS_OK;
}

static Status launch(Lowering *lowering, Plan *plan, FunctionHandle function) {
    if (plan->scratch_bytes == 0)
        return launch_with(lowering, plan, function, NULL);
    Block *scratch = NULL;
    TRY(memory_allocate(lowering->context, lowering->tenancy, plan->scratch_bytes, &scratch));
    Status status = launch_with(lowering, plan, function, scratch);
    memory_release(lowering->tenancy, scratch);
    return status;
}

static void commit(Lowering *lowering) {
    for (int k = 0; k < lowering->node_count; k++)
        lowering->nodes[k]->computations++;
    /* Storing one value may drop the last reader of another. */
    for (int k = 0; k < lowering->store_count; k++)
        lowering->stores[k].value->refs++;
    for (int k = 0; k < lowering->store_count; k++) {
        value_store(lowering->context, lowering->stores[k].value, lowering->stores[k].block);
        value_release(lowering->context, lowering->stores[k].value);
        lowering->context->collected = COLLECT_NONE;
    }
}

static bool make_plan(Lowering *lowering, Plan *plan) {
    if (lower_is_stuck(lowering))
        return false;
    plan_program(&lowering->program, &lowering->tenancy->device->limits, plan);
    if (!plan_is_sound(&lowering->program, plan))
        lowering->blocker = lowering->first_row_reduction;
    return !lowering->blocker;
}

/* Ever more rarely, since there may be no garbage to find. */
static bool should_collect_for_room(const Lowering *lowering) {
    uint64_t computations = lowering->most_computations;
    return lowering->lacks_room && (computations & (computations - 1)) == 0 &&
           lowering->context->collected != COLLECT_FULL;
}

static Status fail_too_large(void) {
    return FAIL("the kernel's scalar and raw arguments take over %d bytes", MAX_SCALAR_BYTES);
}

Status lower_run(Lowering *lowering, bool *ran) {
    *ran = false;
    Plan plan;
    if (!make_plan(lowering, &plan))
        return lowering->takes_pending ? STATUS_OK : fail_too_large();
    /* No pending node is empty, so empty work has nothing to store. */
    *ran = plan.blocks == 0;
    if (*ran)
        return STATUS_OK;
    if (should_collect_for_room(lowering))
        return memory_ask_for(lowering->context, COLLECT_FULL);
    if (lowering->lacks_room)
        TRY(check_stores_fit(lowering));
    FunctionHandle function = NULL;
    TRY(find_kernel(lowering, &plan, &function));
    if (!function)
        return STATUS_OK;
    TRY(allocate_stores(lowering));
    Status status = launch(lowering, &plan, function);
    if (status != STATUS_OK) {
        release_stores(lowering, lowering->store_count);
        return status;
    }
    commit(lowering);
    *ran = true;
    return STATUS_OK;
}

Status lower_compile(Lowering *lowering) {
    Plan plan;
    if (!make_plan(lowering, &plan))
        return fail_too_large();
    FunctionHandle function = NULL;
    return find_kernel(lowering, &plan, &function);
}

void lower_print(Lowering *lowering, Text *source) {
    Plan plan;
    if (make_plan(lowering, &plan))
        source_print(&lowering->program, &plan.form, lowering->tenancy->device->limits.skeletons,
                     source);
}
