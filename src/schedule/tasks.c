/* Runs the steps of tasks, whose work the scheduler cannot look into. */
#include "schedule/run.h"

#include "runtime/profile.h"

/* As a program of no operands that takes each array whole, which is all that place_results needs.
 */
static void lower_task(const Node *node, Lowered *lowered) {
    program_init(&lowered->program, &node->shape);
    lowered->placed_count = 0;
    lowered->whole_count = node->input_count;
    for (int k = 0; k < node->input_count; k++) {
        const Input *input = &node->inputs[k];
        Memory memory = {.slot = input_slot(input), .is_written = input->successor != NO_SUCCESSOR};
        lowered->wholes[k] = (WholeArray){input, NULL, memory};
    }
}

static Status fill_in(Run *run, const Task *task, const Lowered *lowered, char *arguments) {
    memcpy(arguments, task->arguments, task->bytes);
    for (int k = 0; k < lowered->whole_count; k++) {
        const WholeArray *whole = &lowered->wholes[k];
        intptr_t address = (intptr_t)whole->memory.base + whole->input->offset;
        memcpy(arguments + whole->input->field, &address, sizeof address);
        TRY(run_use(run, &whole->memory));
    }
    for (int k = 0; k < task->work_area_count; k++) {
        Memory area;
        TRY(run_allocate_scratch(run, task->work_areas[k].bytes, &area));
        memcpy(arguments + task->work_areas[k].field, &area.base, sizeof area.base);
        TRY(run_use(run, &area));
    }
    return STATUS_OK;
}

typedef struct {
    const Task *task;
    const void *arguments;
} FilledTask;

static Status submit(Stream *stream, const void *filled) {
    const FilledTask *own = filled;
    return stream_submit(stream, own->task->work, own->arguments, own->task->bytes);
}

static Status launch(Run *run, const Node *node, const void *arguments) {
    Context *context = run->schedule->context;
    Stream *stream = run->schedule->state->stream;
    const Task *task = node->task;
    FilledTask filled = {task, arguments};
    ProfileSubject subject = {task->name, task->name, (double)task->array_bytes};
    TRY(profile_enabled ? profile_run(stream, subject, submit, &filled) : submit(stream, &filled));
    context->counts.launches++;
    if (context->explanation)
        explain_task(context, task->name, node->site, task->array_bytes);
    return STATUS_OK;
}

Status run_task(Run *run, Step *step, Lowered *lowered) {
    const Node *node = step->first_root;
    Schedule *schedule = run->schedule;
    lower_task(node, lowered);
    TRY(place_results(run, step, lowered));
    if (node->task->work)
        TRY(run_flush(run));
    if (node->task->work && !run->visit) {
        if (!LIST_RESERVE(&schedule->task_arguments, (int)node->task->bytes))
            return FAIL_HOST_MEMORY();
        char *arguments = schedule->task_arguments.at;
        TRY(fill_in(run, node->task, lowered, arguments));
        TRY(run->draft ? draft_add_task(run->draft, node, arguments)
                       : launch(run, node, arguments));
    }
    lowered->in_use = false;
    return STATUS_OK;
}
