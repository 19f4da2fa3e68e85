#include "kernel/build.h"

#include "base/threads.h"
#include "kernel/packs.h"

#include <string.h>
#include <xxhash.h>

static atomic_uint kernels_built;

unsigned build_epoch(void) {
    return kernels_built + packs_count();
}

void build_describe_program(Build *build, const Program *program, const PlanForm *form) {
    source_print(program, form, build->device->limits.skeletons, &build->source);
    build->name = source_kernel_name(program);
    build->isolated = program_isolated_op(program);
    build->title = NULL;
    for (int index = 0; index < program->instruction_count && !build->title; index++)
        if (program->instructions[index].op)
            build->title = program->instructions[index].op->is.title;
}

ModuleRequest build_request(const Build *build) {
    const OpDefinition *isolated = build->isolated;
    return (ModuleRequest){.source = {.text = build->source.data,
                                      .options = isolated ? isolated->options : NULL,
                                      .option_count = isolated ? isolated->option_count : 0,
                                      .exact_rounding = !isolated},
                           .title = build->title ? build->title : "a built-in kernel"};
}

/* No lock is held, so two threads may build the same kernel; either result will do. */
static Status load(Build *build, const KernelSupply *supply, bool disk_only) {
    TRY(text_status(&build->source));
    ModuleRequest request = build_request(build);
    request.disk_only = disk_only;
    Module module = {0};
    Status status = module_build(build->device, &request, supply, &module);
    text_free(&module.log);
    bool is_absent = status == STATUS_OK && module.origin == MODULE_ABSENT;
    if (build->isolated && build->isolated->keep && !is_absent &&
        module_keep_source(build->isolated->label, build->source.data) != STATUS_OK)
        return STATUS_ERROR;
    if (status != STATUS_OK || is_absent)
        return status;
    FunctionHandle function = NULL;
    TRY(build->device->backend->find_function(build->device, module.handle, build->name.text,
                                              &function));
    build->was_compiled = module.origin == MODULE_COMPILED;
    build->kernel->function = function;
    kernels_built++;
    return STATUS_OK;
}

static void count_build(const Build *build, KernelCounts *counts) {
    if (build->kernel->function)
        ++*(build->was_compiled ? &counts->compiles : &counts->disk_hits);
}

bool build_is_worth_seeking(Kernel *kernel, const KernelSupply *supply) {
    const char *folder = supply->cache_folder;
    uint64_t places = 1 + (supply->has_pack ? packs_count() : 0) +
                      (folder ? XXH3_64bits(folder, strlen(folder)) : 0);
    return atomic_exchange(&kernel->sought_in, places) != places;
}

Status build_without_compiling(Build *build, const KernelSupply *supply) {
    if (load(build, supply, true) != STATUS_OK) {
        build->kernel->sought_in = 0;
        return STATUS_ERROR;
    }
    count_build(build, supply->counts);
    return STATUS_OK;
}

typedef struct {
    Build *builds;
    const KernelSupply *supply;
} Batch;

static Status build_one(void *given, int number) {
    const Batch *batch = given;
    return load(&batch->builds[number], batch->supply, false);
}

Status build_all(Build *builds, int count, const KernelSupply *supply) {
    Status status = threads_share(build_one, &(Batch){builds, supply}, count);
    for (int k = 0; k < count; k++)
        count_build(&builds[k], supply->counts);
    return status;
}
