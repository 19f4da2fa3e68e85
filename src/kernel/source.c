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
};

/* What a reader would call the program by: its reduction, or else its last op. */
static const char *label_of(const Program *program) {
    const char *label = "gather";
    for (int index = 0; index < program->instruction_count; index++) {
        const Instruction *instruction = &program->instructions[index];
        label = instruction->op && instruction->op->is.label[0] ? instruction->op->is.label : label;
        if (instruction->kind == INSTRUCTION_REDUCE)
            break;
    }
    return label;
}

KernelName source_kernel_name(const Program *program) {
    bool fused = program->instruction_count > (program->reduces ? 2 : 1);
    KernelName name;
    snprintf(name.text, sizeof name.text, "gpuops_%s%s", fused ? "fused_" : "", label_of(program));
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

static void print_includes(const Program *program, Text *out) {
    bool operators = false, reducers = false, folds = false, from_user = false;
    for (int index = 0; index < program->instruction_count; index++) {
        const Instruction *instruction = &program->instructions[index];
        if (!instruction->op)
            continue;
        const OpDefinition *op = &instruction->op->is;
        from_user |= op->title != NULL;
        operators |= !op->title && op->text[0];
        reducers |= !op->title && op->form == OP_REDUCER;
        folds |= instruction->kind == INSTRUCTION_FOLD;
    }
    if (operators)
        text_printf(out, "#include \"gpuops/%s.cuh\"\n", reducers ? "reducers" : "operators");
    if (folds)
        text_append(out, "#include \"gpuops/fold.cuh\"\n");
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

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static void print_slot(const Program *program, const PlanForm *form, int k, Text *out) {
    static const char *const accesses[] = {"same",    "vector",    "unit",
                                           "strided", "scattered", "across"};
    int walk = program->operands[k].walk;
    if (form->access[k] != ACCESS_WINDOW) {
        text_printf(out, "typedef gpuops::Slot<%d, %d, gpuops::Access::%s> _Slot%d;\n", k, walk,
                    accesses[form->access[k] & ~ACCESS_TOGETHER], k);
        return;
    }
    int leader = form->window[k].leader;
    text_printf(out, "typedef gpuops::InWindow<%d, %d, %d, %d> _Slot%d;\n", leader, walk,
                form->window[leader].place, form->window[k].place, k);
}

/* Everything with an everyday name comes before the user's preamble, whose macros could hit it. */
static void print_plan(const Program *program, const PlanForm *form, Text *out) {
    bool scattered = memchr(form->access, ACCESS_SCATTERED, (size_t)program->operand_count);
    text_printf(
        out,
        "\nconstexpr int _block_threads = %d, _lanes = %d;\n"
        "struct _Plan {\n"
        "    typedef %s Schedule;\n"
        "    typedef %s Index;\n"
        "    static constexpr int threads = _block_threads, lanes = _lanes, step = %d;\n"
        "    static constexpr int operands = %d, walks = %d, axes = %d, reduced_axes = %d;\n"
        "    static constexpr unsigned long long still_walks = %lluULL, evicted_walks = %lluULL;\n"
        "    static constexpr bool scattered = %s, evicts_writes = %s, whole_lanes = %s;\n"
        "    static constexpr bool is_general = %s;\n",
        form->threads, form->lanes, skeletons[form->skeleton].schedule,
        form->wide_index ? "long long" : "int", form->step, program->operand_count,
        program->walk_count, form->axes, program->reduces ? form->leading_axes : 0,
        (unsigned long long)form->still_walks, (unsigned long long)form->evicted_walks,
        truth(scattered), truth(form->evicts_writes), truth(form->whole_lanes),
        truth(form->is_general));
    if (form->skeleton == SKELETON_MAP)
        text_printf(out, "    static constexpr int lane_axes = %d, turn_chunks = %d;\n",
                    form->leading_axes, form->turn_chunks);
    else if (form->skeleton == SKELETON_TILED)
        print_tile_constants(program, form, out);
    else
        text_printf(out,
                    "    static constexpr int batch = %d;\n"
                    "    static constexpr bool lanes_reduced = %s, chained = %s;\n"
                    "    static constexpr bool holds_rows = %s, block_teams = %s;\n"
                    "    static constexpr bool fetches_early = %s;\n",
                    form->batch, truth(form->lanes_reduced), truth(form->chained),
                    truth(form->holds_rows), truth(form->block_teams), truth(form->fetches_early));
    text_append(out, "};\n");
    for (int k = 0; k < program->operand_count; k++)
        print_slot(program, form, k, out);
}

static void print_declarations(const Program *program, Declared *declared, Text *out) {
    for (int k = 0; k < program->operand_count; k++)
        source_declare(program->operands[k].dtype, declared, out);
    for (int index = 0; index < program->instruction_count; index++) {
        const Instruction *instruction = &program->instructions[index];
        if (!instruction->op || program_first_use(program, instruction) != index)
            continue;
        const OpDefinition *op = &instruction->op->is;
        for (int port = 0; port < op->input_count + op->output_count; port++)
            source_declare(op->ports[port].dtype, declared, out);
        for (int k = 0; k < op->named_dtype_count; k++)
            source_declare(op->named_dtypes[k], declared, out);
        if (op->preamble)
            text_append(out, op->preamble);
    }
}

static void print_ops(const Program *program, Text *out) {
    for (int index = 0; index < program->instruction_count; index++) {
        const Instruction *instruction = &program->instructions[index];
        const Op *op = instruction->op;
        if (op && op->is.form != OP_EXPRESSION && op->is.form != OP_LANEWISE &&
            program_first_use(program, instruction) == index)
            text_printf(out, "\nnamespace _op%d {\n%s}\n", index, op->is.text);
    }
}

static void print_scoped_call(const Program *program, const OpDefinition *op, Text *out) {
    text_append(out, "    _op0::_enter(");
    for (int input = 0; input < op->uniform_count; input++)
        text_printf(out, "_call.scalars._s%d, ", ref_index(program->arguments[input]));
    text_append(out, "[&](auto _operation) { gpuops::map<_Kernel>(_call, _operation); });\n");
}

static void print_skeleton_call(const Program *program, const PlanForm *form, Text *out) {
    static const char *const passes[] = {[SKELETON_MAP] = "_Kernel",
                                         [SKELETON_TILED] = "_Kernel",
                                         [SKELETON_REDUCE] = "_Finish, _Pass0",
                                         [SKELETON_SCAN] = "_Pass0",
                                         [SKELETON_ROWS] = "_Kernel, _Finish"};
    text_printf(out, "    gpuops::%s<%s", skeletons[form->skeleton].function,
                passes[form->skeleton]);
    for (int number = 0; form->skeleton == SKELETON_ROWS && number < program->pass_count; number++)
        text_printf(out, ", _Pass%d", number);
    text_append(out, ">(_call);\n");
}

void source_print(const Program *program, const PlanForm *form, SkeletonFamily family, Text *out) {
    text_printf(out, SOURCE_GENERATED_LINE "#include \"gpuops/%s/%s.cuh\"\n",
                family == SKELETONS_SIMT ? "simt" : "vector", skeletons[form->skeleton].function);
    print_includes(program, out);
    print_plan(program, form, out);
    Declared declared = {0};
    print_declarations(program, &declared, out);
    text_free(&declared.ids);
    print_ops(program, out);
    functor_print(program, form, out);
    text_printf(out, "\nGPUOPS_KERNEL(%s) {\n", source_kernel_name(program).text);
    const OpDefinition *isolated = program_isolated_op(program);
    if (isolated && isolated->form == OP_SCOPED)
        print_scoped_call(program, isolated, out);
    else
        print_skeleton_call(program, form, out);
    text_append(out, "}\n");
}

void source_print_bundle(const Program *const *programs, const PlanForm *const *forms, int count,
                         size_t bytes, Text *out) {
    text_append(out, SOURCE_GENERATED_LINE "#include \"gpuops/simt/bundle.cuh\"\n");
    Declared declared = {0};
    for (int kind = 0; kind < count; kind++) {
        print_includes(programs[kind], out);
        print_declarations(programs[kind], &declared, out);
        text_printf(out, "\nnamespace _kind%d {", kind);
        print_plan(programs[kind], forms[kind], out);
        print_ops(programs[kind], out);
        functor_print(programs[kind], forms[kind], out);
        text_append(out, "}\n");
    }
    text_free(&declared.ids);
    text_printf(out, "\nGPUOPS_BUNDLE(" SOURCE_BUNDLE_NAME ", %d, %zu", forms[0]->threads, bytes);
    for (int kind = 0; kind < count; kind++)
        text_printf(out, ", _kind%d::_Kernel", kind);
    text_append(out, ")\n");
}
