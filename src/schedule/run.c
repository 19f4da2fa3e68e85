/* Runs a schedule's steps in order.
 *
 * A step is lowered, given memory, launched, and then committed: only then do its values count as
 * stored. Until then the graph is untouched, so a run that stops leaves it whole. A small map is
 * not launched at once, since the next may be able to share its launch.
 *
 * A survey and a draft go through the same steps, but neither launch nor commit. */
#include "schedule/run.h"

#include "graph/collection.h"
#include "schedule/explain.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Memory --------------------------------------------------------------------------------------- */

static bool is_live(const Run *run) {
    return !run->visit && !run->draft;
}

Status run_allocate(Run *run, size_t bytes, Memory *memory) {
    *memory = (Memory){0};
    if (run->draft) {
        TRY(memory_check_size(run->schedule->context, run->schedule->state->device, bytes));
        return draft_allocate(run->draft, bytes, &memory->base);
    }
    if (run->visit) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): a plan looks at addresses, never through them
         */
        memory->base = (char *)run->imagined_end;
        run->imagined_end += (bytes / DEVICE_ALIGNMENT + 1) * DEVICE_ALIGNMENT * 16;
        return STATUS_OK;
    }
    TRY(memory_allocate(run->schedule->context, run->schedule->state, bytes, &memory->block));
    memory->base = memory->block->address;
    return STATUS_OK;
}

Status run_allocate_scratch(Run *run, size_t bytes, Memory *memory) {
    assert(run->scratch_count < (int)(sizeof run->scratch / sizeof(Block *)));
    TRY(run_allocate(run, bytes, memory));
    run->scratch[run->scratch_count++] = memory->block;
    return STATUS_OK;
}

static void release(const Run *run, Block *block) {
    if (block && is_live(run))
        memory_release(run->schedule->state, block);
}

static void release_scratch(Run *run) {
    while (run->scratch_count > 0)
        release(run, run->scratch[--run->scratch_count]);
}

void run_count_copy(const Run *run, size_t bytes) {
    if (run->draft)
        run->draft->replay->copied_bytes += bytes;
    else
        run->current->copied_bytes += bytes;
}

Status run_use(const Run *run, const Memory *memory) {
    return memory->block && is_live(run) ? block_use(memory->block, run->schedule->state->stream)
                                         : STATUS_OK;
}

Status run_take_buffer(Run *run, Lowered **lowered) {
    Lowered **buffer = run->schedule->buffers;
    while (*buffer && (*buffer)->in_use)
        buffer++;
    assert(buffer < run->schedule->buffers + LOWERED_BUFFERS);
    if (!*buffer && !(*buffer = malloc(sizeof(Lowered))))
        return FAIL_HOST_MEMORY();
    (*buffer)->in_use = true;
    *lowered = *buffer;
    return STATUS_OK;
}

/* Committing ----------------------------------------------------------------------------------- */

static void commit(const Run *run, const Step *step) {
    Context *context = run->schedule->context;
    uint64_t stamp = ++context->clock;
    for (const Instance *instance = step->instances; instance; instance = instance->next) {
        instance->node->computations += instance->node->stamp != stamp;
        instance->node->stamp = stamp;
    }
    if (step->copied_bytes > 0)
        context_count_copy(context, step->first_root->site, step->copied_bytes);
    /* Storing one value may drop the last reader of another. */
    for (const Slot *slot = step->finished; slot; slot = slot->next_finished) {
        slot->value->refs++;
        if (slot->donor)
            slot->donor->value->block = slot->donors_copy;
    }
    for (const Slot *slot = step->finished; slot; slot = slot->next_finished)
        if (!slot->value->host)
            value_store(context, slot->value, slot->own_block);
    for (const Slot *slot = step->finished; slot; slot = slot->next_finished)
        value_release(context, slot->value);
    context->collector.done = COLLECT_NONE;
}

static void commit_launched(Run *run) {
    for (; run->uncommitted != run->current; run->uncommitted = run->uncommitted->next)
        if (is_live(run))
            commit(run, run->uncommitted);
}

static void give_back_uncommitted(Run *run) {
    for (const Step *step = run->uncommitted; step; step = step->next)
        for (const Slot *slot = step->finished; slot; slot = slot->next_finished)
            release(run, slot->donor ? slot->donors_copy : slot->own_block);
    release_scratch(run);
}

/* Launching ------------------------------------------------------------------------------------ */

void schedule_describe(const ScheduledLaunch *launch, Device *device, Build *build) {
    *build = (Build){.device = device, .kernel = launch->kernel};
    if (launch->bundle)
        bundle_describe(launch->bundle, build);
    else
        build_describe_program(build, launch->program, launch->form);
}

static Status find_function(Run *run, const ScheduledLaunch *launch, FunctionHandle *function) {
    *function = launch->kernel->function;
    if (*function)
        return STATUS_OK;
    run->lacks_kernel = !run->builds_kernels;
    if (run->lacks_kernel)
        return STATUS_ERROR; /* which only stops the run */
    Build build;
    schedule_describe(launch, run->schedule->state->device, &build);
    Status status = build_all(&build, 1, &run->schedule->context->supply);
    text_free(&build.source);
    *function = launch->kernel->function;
    return status;
}

static Status submit_copy(Run *run, StreamCopy copy) {
    return run->draft ? draft_add_copy(run->draft, &copy)
                      : stream_copy(run->schedule->state->stream, copy.to, copy.from, copy.bytes);
}

static Status prepare_launch(Run *run, Lowered *lowered, ProgramLaunch *prepared) {
    Stream *stream = run->schedule->state->stream;
    size_t bytes = lowered->plan.scratch_bytes;
    Memory scratch = {0};
    uint32_t *counters = NULL;
    if (bytes > 0) {
        TRY(run_allocate_scratch(run, bytes, &scratch));
        TRY(run_use(run, &scratch));
    }
    if (bytes > 0 && lowered->program.scans) {
        TRY(submit_copy(run, (StreamCopy){scratch.base, NULL, bytes}));
    } else if (bytes > 0) {
        TRY(run->draft ? STATUS_OK : stream_need_counters(stream));
        counters = run->draft ? draft_counters() : stream->counters;
    }
    return launch_prepare(&lowered->program, &lowered->plan, scratch.base, counters, prepared);
}

static Status draft_alone(Draft *draft, FunctionHandle function, const Lowered *lowered,
                          const Launch *launch) {
    size_t starts[KERNEL_PARAMETERS];
    for (int k = 0; k < KERNEL_PARAMETERS; k++)
        starts[k] = packed_launch_offset(launch, k);
    TRY(draft_note_program(draft, lowered, starts));
    return draft_add_launch(draft, function, launch, 0);
}

static void count_launch(Run *run) {
    Context *context = run->schedule->context;
    context->counts.launches++;
    run->explained = context->explanation ? context->explanation->length : 0;
}

Status run_launch(Run *run, ScheduledLaunch *launch, Lowered *lowered) {
    if (run->visit)
        return run->visit(launch, run->argument);
    if (run->draft)
        run->draft->fields.count = 0; /* noted in case it became part of a bundle */
    FunctionHandle function = NULL;
    ProgramLaunch prepared;
    TRY(find_function(run, launch, &function));
    TRY(prepare_launch(run, lowered, &prepared));
    if (run->draft)
        return draft_alone(run->draft, function, lowered, &prepared.launch);
    TRY(launch_program(run->schedule->state->stream, function, &lowered->program,
                       &prepared.launch));
    count_launch(run);
    return STATUS_OK;
}

static Status launch_bundle(Run *run) {
    ScheduledLaunch launch = {.nodes = (int)run->bundle.parameters.header.count,
                              .bundle = &run->bundle};
    TRY(bundle_find_kernel(&run->bundle, &launch.kernel));
    if (run->visit)
        return run->visit(&launch, run->argument);
    FunctionHandle function = NULL;
    TRY(find_function(run, &launch, &function));
    if (run->draft) {
        Launch prepared = bundle_prepare(&run->bundle);
        return draft_add_launch(run->draft, function, &prepared,
                                packed_launch_offset(&prepared, 0));
    }
    TRY(bundle_launch(&run->bundle, run->schedule->state->stream, function));
    count_launch(run);
    return STATUS_OK;
}

static void release_kinds(Run *run) {
    for (int k = 0; k < LOWERED_BUFFERS && run->schedule->buffers[k]; k++)
        for (int kind = 0; kind < run->bundle.kind_count; kind++)
            if (run->bundle.programs[kind] == &run->schedule->buffers[k]->program)
                run->schedule->buffers[k]->in_use = false;
}

Status run_flush(Run *run) {
    Lowered *first = run->first_lowered;
    run->first_lowered = NULL;
    if (first) {
        TRY(run->bundle.parameters.header.count > 1 ? launch_bundle(run)
                                                    : run_launch(run, &run->first, first));
        release_kinds(run);
    }
    commit_launched(run);
    return STATUS_OK;
}

static bool follows_waiting_parts(const Run *run, const Lowered *lowered) {
    for (const Memory *own = lowered->memories;
         own < lowered->memories + lowered->program.operand_count; own++)
        for (const Memory *other = run->memories;
             own->base && other < run->memories + run->memory_count; other++)
            if (own->base == other->base && (own->is_written || other->is_written) &&
                !(own->part_of && own->part_of == other->part_of))
                return true;
    return false;
}

/* Memory that the host shares may overlap other such memory at another address. Only a compiled
 * call knows that it does not. */
static bool can_wait(const Run *run, const Lowered *lowered) {
    const CompiledCall *call = &run->schedule->context->call;
    bool may_overlap = !call->is_open || call->shared_overlaps;
    for (int k = 0; may_overlap && k < lowered->program.operand_count; k++)
        if (lowered->memories[k].block && lowered->memories[k].block->shared)
            return false;
    return bundle_suits(&lowered->program, &lowered->plan, run->schedule->limits);
}

static bool add_to_bundle(Run *run, const ScheduledLaunch *launch, Lowered *lowered) {
    if (!run->first_lowered) {
        bundle_clear(&run->bundle);
        run->memory_count = 0;
    }
    int operands = lowered->program.operand_count, kinds = run->bundle.kind_count;
    if (run->memory_count + operands > MOST_BUNDLE_MEMORIES ||
        !bundle_add(&run->bundle, launch->kernel, &lowered->program, &lowered->plan,
                    follows_waiting_parts(run, lowered)))
        return false;
    memcpy(run->memories + run->memory_count, lowered->memories, (size_t)operands * sizeof(Memory));
    run->memory_count += operands;
    lowered->in_use = run->bundle.kind_count > kinds;
    if (!run->first_lowered) {
        run->first = *launch;
        run->first_lowered = lowered;
    }
    return true;
}

static Status bind(const Run *run, Lowered *lowered) {
    Program *program = &lowered->program;
    for (int k = 0; k < program->operand_count; k++) {
        program->operands[k].address += (intptr_t)lowered->memories[k].base;
        TRY(run_use(run, &lowered->memories[k]));
    }
    for (const WholeArray *whole = lowered->wholes; whole < lowered->wholes + lowered->whole_count;
         whole++) {
        intptr_t address = (intptr_t)whole->memory.base + whole->input->offset;
        memcpy(whole->address_field, &address, sizeof address);
        if (whole->input->swept)
            program_note_sweep(program, address, whole->input->dtype->itemsize);
        TRY(run_use(run, &whole->memory));
    }
    program_assign_walks(program);
    return STATUS_OK;
}

static void count_nodes(const Run *run, const Step *step, ScheduledLaunch *launch) {
    uint64_t stamp = ++run->schedule->context->clock;
    for (const Instance *instance = step->instances; instance; instance = instance->next) {
        Node *node = instance->node;
        launch->nodes += node->stamp != stamp;
        launch->recomputed_nodes += node->stamp != stamp && node->computations > 0;
        if (node->stamp != stamp && node->primitive->method == METHOD_JOIN)
            launch->moves += node->input_count - 1;
        launch->moves += node->stamp != stamp && node->primitive->method == METHOD_GATHER;
        node->stamp = stamp;
    }
    for (const Write *write = step->writes; write; write = write->next) {
        launch->nodes += write->piece != NULL;
        launch->moves += write->piece != NULL;
    }
}

static Status check_parameters(const Run *run, const Lowered *lowered) {
    const Device *device = run->schedule->state->device;
    size_t bytes = launch_parameter_bytes(&lowered->program, &lowered->plan);
    if (bytes <= device->limits.parameter_bytes)
        return STATUS_OK;
    return FAIL(
        "the kernel's arguments take %zu bytes with their strides, and the limit on %s is %zu",
        bytes, device->name, device->limits.parameter_bytes);
}

static void explain(const Run *run, const Lowered *lowered, const Step *step, bool shares_launch) {
    if (run->schedule->context->explanation && is_live(run))
        explain_program(run->current, &lowered->program, !step, shares_launch);
}

static Status note_new_part(const Run *run, const Lowered *lowered, const Step *step) {
    explain(run, lowered, step, run->bundle.parameters.header.count > 1);
    return run->draft ? draft_note_program(run->draft, lowered, run->bundle.starts) : STATUS_OK;
}

Status run_submit(Run *run, Lowered *lowered, const Step *step) {
    TRY(bind(run, lowered));
    plan_program(&lowered->program, run->schedule->limits, &lowered->plan);
    TRY(check_parameters(run, lowered));
    ScheduledLaunch launch = {.program = &lowered->program, .form = &lowered->plan.form};
    TRY(cache_find(run->schedule->state->device, launch.program, launch.form, &launch.kernel));
    if (step && run->visit)
        count_nodes(run, step, &launch);
    bool waits = run->may_bundle && can_wait(run, lowered);
    if (waits && add_to_bundle(run, &launch, lowered))
        return note_new_part(run, lowered, step);
    TRY(run_flush(run));
    if (waits && add_to_bundle(run, &launch, lowered))
        return note_new_part(run, lowered, step);
    explain(run, lowered, step, false);
    TRY((run->schedule->kernels == KERNELS_EXACT ? run_launch : run_stand_in)(run, &launch,
                                                                              lowered));
    lowered->in_use = false;
    return STATUS_OK;
}

Status run_copy_bytes(Run *run, const Memory *to, const Memory *from, Span span) {
    size_t bytes = (size_t)(span.end - span.first);
    TRY(run_flush(run));
    if (run->visit)
        return STATUS_OK;
    TRY(run_use(run, to));
    TRY(run_use(run, from));
    run_count_copy(run, bytes);
    if (run->schedule->context->explanation && is_live(run))
        explain_copy(run->current, bytes);
    return submit_copy(run, (StreamCopy){to->base + span.first, from->base + span.first, bytes});
}

/* Running -------------------------------------------------------------------------------------- */

static Status run_program(Run *run, Step *step, Lowered *lowered) {
    TRY(lower_step(step, lowered));
    TRY(place_results(run, step, lowered));
    if (run->schedule->kernels == KERNELS_GENERAL)
        TRY(survey_possible_copies(run, &lowered->program));
    return run_submit(run, lowered, step);
}

static Status run_step(Run *run, Step *step) {
    const Text *explanation = run->schedule->context->explanation;
    Lowered *lowered = NULL;
    TRY(run_take_buffer(run, &lowered));
    TRY((step->first_root->task ? run_task : run_program)(run, step, lowered));
    run->current = step->next;
    if (run->first_lowered && run->scratch_count == 0 && step->next)
        return STATUS_OK;
    TRY(run_flush(run));
    release_scratch(run);
    run->explained = explanation ? explanation->length : 0;
    return STATUS_OK;
}

/* After a failure. The steps that were not launched will be explained when they are. */
static void undo(Run *run) {
    Schedule *schedule = run->schedule;
    Text *explanation = schedule->context->explanation;
    give_back_uncommitted(run);
    for (int k = 0; k < LOWERED_BUFFERS && schedule->buffers[k]; k++)
        schedule->buffers[k]->in_use = false;
    if (explanation && explanation->length > run->explained)
        explanation->data[explanation->length = run->explained] = '\0';
}

Status run_steps(Run *run, Schedule *schedule) {
    const Text *explanation = schedule->context->explanation;
    Step *first = schedule->steps;
    run->schedule = schedule;
    run->lacks_kernel = false;
    run->imagined_end = UINT64_C(1) << 56;
    run->uncommitted = run->current = first;
    run->may_bundle = schedule->mode == SCHEDULE_FUSED && schedule->kernels == KERNELS_EXACT &&
                      schedule->limits->skeletons == SKELETONS_SIMT && first &&
                      (first->next || first->overwrites);
    run->explained = explanation ? explanation->length : 0;
    run->first_lowered = NULL;
    run->scratch_count = 0;
    Status status = STATUS_OK;
    while (run->current && status == STATUS_OK)
        status = run_step(run, run->current);
    /* The steps that were waiting free memory, which is what a collection was wanted for. */
    if (status == STATUS_COLLECT && run->first_lowered && run->uncommitted != run->current) {
        Status flushed = run_flush(run);
        status = flushed == STATUS_OK ? status : flushed;
    }
    if (status != STATUS_OK)
        undo(run);
    return status;
}

Status schedule_survey(Schedule *schedule, Status (*visit)(const ScheduledLaunch *, void *),
                       void *argument) {
    Run run;
    run.builds_kernels = false;
    run.visit = visit;
    run.argument = argument;
    run.draft = NULL;
    return run_steps(&run, schedule);
}
