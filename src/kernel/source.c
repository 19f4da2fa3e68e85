#include "kernel/source.h"

#include "kernel/functor.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *function, *schedule;
} skeletons[] = {
    [SKELETON_MAP] = {"map", "GpuopsMapSchedule"},
    [SKELETON_TILED] = {"tiled", "GpuopsTileSchedule"},
    [SKELETON_REDUCE] = {"reduce", "GpuopsReduceSchedule"},
    [SKELETON_SCAN] = {"scan", "GpuopsScanSchedule"},
    [SKELETON_ROWS] = {"rows", "GpuopsReduceSchedule"},
    [SKELETON_SHORT_REDUCE] = {"short_reduce", "GpuopsReduceSchedule"},
};

KernelName source_kernel_name(const Program *program) {
    const Op *last = program->steps[program->step_count - 1].op;
    bool fused = program->step_count > (program->reduces ? 2 : 1);
    KernelName name;
    snprintf(name.text, sizeof name.text, "gpuops_%s%s", fused ? "fused_" : "", last->is.label);
    for (char *c = name.text; *c; c++) {
        bool letter = (*c | ' ') >= 'a' && (*c | ' ') <= 'z', digit = *c >= '0' && *c <= '9';
        if (!letter && !digit)
            *c = '_';
    }
    return name;
}

void source_declare(const Dtype *dtype, Declared *declared, Text *out) {
    if (!dtype || !dtype->declaration)
        return;
    char id[16];
    snprintf(id, sizeof id, "<%u>", dtype->id);
    if (strstr(text_string(&declared->ids), id))
        return;
    text_append(&declared->ids, id);
    out->failed |= declared->ids.failed;
    for (int field = 0; field < dtype->field_count; field++)
        source_declare(dtype->fields[field].dtype, declared, out);
    text_printf(out, "%s\n", dtype->declaration);
}

static void print_includes(const Program *program, const PlanForm *form, SkeletonFamily family,
                           Text *out) {
    bool built_in = false, from_user = false;
    for (int step = 0; step < program->step_count; step++) {
        const OpDefinition *op = &program->steps[step].op->is;
        from_user |= op->title != NULL;
        built_in |= !op->title && op->text[0];
    }
    text_printf(out, "#include \"gpuops/%s/%s.cuh\"\n",
                family == SKELETONS_SIMT ? "simt" : "vector", skeletons[form->skeleton].function);
    if (built_in)
        text_printf(out, "#include \"gpuops/%s.cuh\"\n",
                    program->reducer ? "reducers" : "operators");
    if (from_user)
        text_append(out, "#include \"gpuops/parameters.cuh\"\n");
}

static void print_tile_constants(const Program *program, const PlanForm *form, Text *out) {
    size_t across_bytes = 0;
    int last_across = 0;
    for (int k = 0; k < program->operand_count; k++)
        if (form->access[k] == ACCESS_ACROSS) {
            size_t itemsize = program->operands[k].dtype->itemsize;
            across_bytes = itemsize > across_bytes ? itemsize : across_bytes;
            last_across = k;
        }
    text_printf(out, "    static constexpr int tile = %d, across_bytes = %zu, last_across = %d;\n",
                form->tile, across_bytes, last_across);
}

/* Everything with an everyday name comes before the user's preamble, whose macros could hit it. */
static void print_plan(const Program *program, const PlanForm *form, Text *out) {
    static const char *const accesses[] = {"same",    "vector",    "unit",
                                           "strided", "scattered", "across"};
    bool scattered = memchr(form->access, ACCESS_SCATTERED, (size_t)program->operand_count);
    text_printf(out,
                "\nconstexpr int _block_threads = %d, _lanes = %d;\n"
                "struct _Plan {\n"
                "    typedef %s Schedule;\n"
                "    typedef %s Index;\n"
                "    static constexpr int threads = _block_threads, lanes = _lanes, step = %d;\n"
                "    static constexpr int operands = %d, axes = %d;\n"
                "    static constexpr bool scattered = %s;\n",
                form->threads, form->lanes, skeletons[form->skeleton].schedule,
                form->wide_index ? "long long" : "int", form->step, program->operand_count,
                form->axes, scattered ? "true" : "false");
    if (form->skeleton == SKELETON_MAP)
        text_printf(out,
                    "    static constexpr int lane_axes = %d;\n"
                    "    static constexpr bool weaves_lines = %s;\n",
                    form->leading_axes, form->weaves_lines ? "true" : "false");
    else if (form->skeleton == SKELETON_TILED)
        print_tile_constants(program, form, out);
    else
        text_printf(
            out,
            "    static constexpr int reduced_axes = %d, batch = %d;\n"
            "    static constexpr bool lanes_reduced = %s, chained = %s, holds_rows = %s;\n",
            form->leading_axes, form->batch, form->lanes_reduced ? "true" : "false",
            form->chained ? "true" : "false", form->holds_rows ? "true" : "false");
    text_append(out, "};\n");
    for (int k = 0; k < program->operand_count; k++)
        text_printf(out, "typedef gpuops::Slot<%d, gpuops::Access::%s> _Slot%d;\n", k,
                    accesses[form->access[k]], k);
}

static void print_declarations(const Program *program, Text *out) {
    Declared declared = {0};
    for (int step = 0; step < program->step_count; step++) {
        const OpDefinition *op = &program->steps[step].op->is;
        for (int port = 0; port < op->input_count + op->output_count; port++)
            source_declare(op->ports[port].dtype, &declared, out);
        for (int k = 0; k < op->named_dtype_count; k++)
            source_declare(op->named_dtypes[k], &declared, out);
    }
    text_free(&declared.ids);
}

static void print_ops(const Program *program, Text *out) {
    for (int step = 0; step < program->step_count; step++) {
        const OpDefinition *op = &program->steps[step].op->is;
        if (op->preamble)
            text_append(out, op->preamble);
        if (op->form != OP_EXPRESSION && op->form != OP_LANEWISE &&
            program_first_use(program, step) == step)
            text_printf(out, "\nnamespace _op%d {\n%s}\n", step, op->text);
    }
}

static void print_entry(const Program *program, const PlanForm *form, Text *out) {
    const OpDefinition *first = &program->steps[0].op->is;
    text_printf(out, "\nGPUOPS_KERNEL(%s) {\n", source_kernel_name(program).text);
    if (first->form == OP_SCOPED) {
        text_append(out, "    _op0::_enter(");
        for (int input = 0; input < first->uniform_count; input++)
            text_printf(out, "_call.scalars._s%d, ", ref_index(program->arguments[input]));
        text_append(out, "[&](auto _operation) { gpuops::map(_call, _operation); });\n");
    } else {
        text_printf(out, "    gpuops::%s<_Kernel", skeletons[form->skeleton].function);
        for (int step = 0; step < program->step_count; step++)
            if (program_reduces_rows_at(program, step))
                text_printf(out, ", _Pass%d", step);
        text_append(out, ">(_call);\n");
    }
    text_append(out, "}\n");
}

void source_print(const Program *program, const PlanForm *form, SkeletonFamily family, Text *out) {
    text_append(out, SOURCE_GENERATED_LINE);
    print_includes(program, form, family, out);
    print_plan(program, form, out);
    print_declarations(program, out);
    print_ops(program, out);
    functor_print(program, form, out);
    print_entry(program, form, out);
}
