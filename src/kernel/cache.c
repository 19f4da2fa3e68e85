#include "kernel/cache.h"

#include "kernel/module.h"
#include "kernel/source.h"
#include "kernel/table.h"

#include <assert.h>
#include <string.h>

typedef struct {
    _Atomic(FunctionHandle) function;
    _Atomic int64_t nanoseconds_lost;
    atomic_bool looked_on_disk;
} Kernel;

static Table kernels = {.value_bytes = sizeof(Kernel)};

typedef struct {
    size_t length;
    char bytes[3 * sizeof(uint16_t) + sizeof(PlanForm) + MAX_OPERANDS * sizeof(uint32_t[2]) +
               MAX_STEPS * sizeof(uint32_t) + MAX_ARGUMENTS * sizeof(Ref)];
} Key;

static void key_add(Key *key, const void *bytes, size_t length) {
    assert(key->length + length <= sizeof key->bytes);
    memcpy(key->bytes + key->length, bytes, length);
    key->length += length;
}

/* Everything that source_print reads. The scalars' types follow from the ops that take them. */
static void make_key(const Device *device, const Program *program, const PlanForm *form, Key *key) {
    key->length = 0;
    uint16_t head[] = {(uint16_t)device->index, (uint16_t)program->operand_count,
                       (uint16_t)program->step_count};
    key_add(key, head, sizeof head);
    key_add(key, form, offsetof(PlanForm, access) + (size_t)program->operand_count);
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        uint32_t words[] = {operand->dtype->id, (uint32_t)operand->role << 16 | operand->source};
        key_add(key, words, sizeof words);
    }
    for (int step = 0; step < program->step_count; step++)
        key_add(key, &program->steps[step].op->id, sizeof(uint32_t));
    key_add(key, program->arguments, (size_t)program->argument_count * sizeof(Ref));
}

static const char *title_of(const Program *program) {
    for (int step = 0; step < program->step_count; step++)
        if (program->steps[step].op->is.title)
            return program->steps[step].op->is.title;
    return "a built-in kernel";
}

static Status load_source(Device *device, const Program *program, const char *text, bool disk_only,
                          KernelCounts *counts, FunctionHandle *function) {
    assert(program->step_count > 0);
    /* Only an op that runs alone has options or is kept, and it comes first. */
    const OpDefinition *first = &program->steps[0].op->is;
    if (first->keep)
        TRY(module_keep_source(first->label, text));
    ModuleRequest request = {.source = {.text = text,
                                        .options = first->options,
                                        .option_count = first->option_count,
                                        .exact_rounding = !first->alone},
                             .title = title_of(program),
                             .disk_only = disk_only};
    Module module = {0};
    Status status = module_build(device, &request, &module);
    text_free(&module.log);
    if (status != STATUS_OK || module.origin == MODULE_ABSENT)
        return status;
    if (module.origin == MODULE_COMPILED)
        counts->compiles++;
    else
        counts->disk_hits++;
    return device->backend->find_function(device, module.handle, source_kernel_name(program).text,
                                          function);
}

static Status build(Device *device, const Program *program, const PlanForm *form, bool disk_only,
                    KernelCounts *counts, FunctionHandle *function) {
    Text text = {0};
    source_print(program, form, device->limits.skeletons, &text);
    Status status = text_status(&text);
    if (status == STATUS_OK)
        status = load_source(device, program, text.data, disk_only, counts, function);
    text_free(&text);
    return status;
}

/* Returns the nanoseconds lost in all. */
static double add_loss(Kernel *kernel, double seconds) {
    int64_t lost = (int64_t)(1e9 * seconds);
    return (double)(atomic_fetch_add(&kernel->nanoseconds_lost, lost) + lost);
}

Status cache_find_kernel(Device *device, const Program *program, const PlanForm *form,
                         bool may_wait, double seconds_lost, KernelCounts *counts,
                         FunctionHandle *function) {
    Key key;
    make_key(device, program, form, &key);
    void *entry = NULL;
    TRY(table_intern(&kernels, key.bytes, key.length, NULL, &entry));
    Kernel *kernel = entry;
    *function = kernel->function;
    if (*function)
        return STATUS_OK;

    double compile_seconds = device->limits.compile_seconds;
    bool waits = may_wait && seconds_lost < compile_seconds &&
                 add_loss(kernel, seconds_lost) < 1e9 * compile_seconds;
    if (waits && atomic_exchange(&kernel->looked_on_disk, true))
        return STATUS_OK;
    /* No lock is held, so two threads may build the same kernel; either result will do. */
    TRY(build(device, program, form, waits, counts, function));
    if (!*function)
        return STATUS_OK;
    kernel->function = *function;
    for (int step = 0; step < program->step_count; step++)
        program->steps[step].op->accepted |= 1U << device->index;
    return STATUS_OK;
}
