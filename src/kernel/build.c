#include "kernel/build.h"

#include "kernel/module.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>

enum { MOST_THREADS = 16, COMPILER_STACK_BYTES = 16 << 20 };

void build_describe_program(Build *build, const Program *program, const PlanForm *form) {
    source_print(program, form, build->device->limits.skeletons, &build->source);
    build->name = source_kernel_name(program);
    build->isolated = program_isolated_op(program);
    build->title = NULL;
    for (int index = 0; index < program->instruction_count && !build->title; index++)
        if (program->instructions[index].op)
            build->title = program->instructions[index].op->is.title;
}

/* No lock is held, so two threads may build the same kernel; either result will do. */
static Status load(Build *build, bool disk_only) {
    const OpDefinition *isolated = build->isolated;
    TRY(text_status(&build->source));
    if (isolated && isolated->keep)
        TRY(module_keep_source(isolated->label, build->source.data));
    ModuleRequest request = {.source = {.text = build->source.data,
                                        .options = isolated ? isolated->options : NULL,
                                        .option_count = isolated ? isolated->option_count : 0,
                                        .exact_rounding = !isolated},
                             .title = build->title ? build->title : "a built-in kernel",
                             .disk_only = disk_only};
    Module module = {0};
    Status status = module_build(build->device, &request, &module);
    text_free(&module.log);
    if (status != STATUS_OK || module.origin == MODULE_ABSENT)
        return status;
    FunctionHandle function = NULL;
    TRY(build->device->backend->find_function(build->device, module.handle, build->name.text,
                                              &function));
    build->was_compiled = module.origin == MODULE_COMPILED;
    build->kernel->function = function;
    return STATUS_OK;
}

static void count(const Build *build, KernelCounts *counts) {
    if (build->kernel->function)
        ++*(build->was_compiled ? &counts->compiles : &counts->disk_hits);
}

Status build_from_disk(Build *build, KernelCounts *counts) {
    TRY(load(build, true));
    count(build, counts);
    return STATUS_OK;
}

typedef struct {
    _Atomic(Build *) next;
    atomic_bool failed;
    char message[STATUS_MESSAGE_BYTES]; /* of the first failure */
} Queue;

static void *work_through(void *argument) {
    Queue *queue = argument;
    for (Build *build = queue->next; build && !queue->failed;) {
        if (!atomic_compare_exchange_weak(&queue->next, &build, build->next))
            continue;
        if (load(build, false) != STATUS_OK && !atomic_exchange(&queue->failed, true))
            snprintf(queue->message, sizeof queue->message, "%s", status_message());
        build = queue->next;
    }
    return NULL;
}

static int count_helpers(const Build *builds) {
    cpu_set_t cores;
    int most = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1, helpers = 0;
    for (const Build *build = builds; build && build->next; build = build->next)
        helpers++;
    return (int)least(helpers, least(most, MOST_THREADS) - 1);
}

/* Returns how many were started, which may be fewer. Signals are left to the host's threads. */
static int start_helpers(Queue *queue, int wanted, pthread_t *threads) {
    pthread_attr_t attributes;
    if (wanted == 0 || pthread_attr_init(&attributes) != 0)
        return 0;
    pthread_attr_setstacksize(&attributes, COMPILER_STACK_BYTES);
    sigset_t all, former;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    int started = 0;
    while (started < wanted &&
           pthread_create(&threads[started], &attributes, work_through, queue) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &former, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

Status build_all(Build *builds, KernelCounts *counts) {
    Queue queue = {.next = builds};
    pthread_t threads[MOST_THREADS];
    int helpers = start_helpers(&queue, count_helpers(builds), threads);
    work_through(&queue);
    while (helpers > 0)
        pthread_join(threads[--helpers], NULL);
    for (const Build *build = builds; build; build = build->next)
        count(build, counts);
    return queue.failed ? FAIL("%s", queue.message) : STATUS_OK;
}
