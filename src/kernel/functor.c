#include "kernel/functor.h"

#include "kernel/pass.h"

/* A record goes by the name that its op has for it, which may be from the op's own preamble. */
static const char *operand_ctype(const Program *program, int index) {
    const Operand *operand = &program->operands[index];
    if (operand->dtype->kind != KIND_RECORD || !program_isolated_op(program))
        return operand->dtype->ctype;
    if (operand->role == ROLE_WRITE)
        return program_port(program, operand->source).ctype;
    for (const Instruction *instruction = program->instructions;; instruction++) {
        int inputs = instruction_input_count(instruction);
        for (int k = 0; k < instruction_argument_count(instruction); k++)
            if (program_arguments(program, instruction)[k] == (REF_OPERAND | index))
                return instruction->op->is.ports[k < inputs ? k : k - instruction->element_count]
                    .ctype;
    }
}

static void print_holder(const Pass *pass, int index, Text *out) {
    const Program *program = pass->program;
    Role role = program->operands[index].role;
    /* A ramp runs on past the last element. Isolated text is kept from those lanes, and a bare pass
     * drops them. */
    if (role == ROLE_POSITION && (program_isolated_op(program) || pass_is_bare(pass)) &&
        pass->form->access[index] != ACCESS_SCATTERED) {
        text_printf(out, "        gpuops::Ramp _x%d;\n", index);
        return;
    }
    bool in_memory = (role == ROLE_READ || role == ROLE_WRITE) && pass->number != PASS_FINISHING;
    text_printf(out, "        gpuops::%s<%s, _lanes> _x%d;\n", in_memory ? "Held" : "Lanes",
                role == ROLE_ADDRESS ? "const char *" : operand_ctype(program, index), index);
}

static void print_values(const Pass *pass, Text *out) {
    text_append(out, "    struct Values {\n");
    for (int k = 0; k < pass->program->operand_count; k++)
        if (pass->uses_operand[k])
            print_holder(pass, k, out);
    if (pass->reduction_count > 0 && !pass_accumulates(pass))
        text_append(out, "        gpuops::Lanes<Accumulator, _lanes> mapped;\n");
    text_append(out, "    };\n");
}

static void print_transfers(const Pass *pass, Text *out) {
    static const char *const before[] = {[ROLE_READ] = "load",
                                         [ROLE_POSITION] = "number",
                                         [ROLE_ADDRESS] = "locate",
                                         [ROLE_WRITE] = "open"};
    static const char opening[] =
        "    template <class _At> static GPUOPS_INLINE void %s(const _At &_at, Values &_v) {\n";
    const Program *program = pass->program;
    text_printf(out, opening, "load");
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        if (!pass->uses_operand[k])
            continue;
        text_printf(out, "        _at.%s(_Slot%d(), _v._x%d", before[operand->role], k, k);
        if (operand->role == ROLE_ADDRESS)
            text_printf(out, ", %zu", operand->dtype->itemsize);
        text_append(out, ");\n");
    }
    text_append(out, "    }\n");
    text_printf(out, opening, "store");
    for (int k = 0; k < program->operand_count; k++)
        if (pass->uses_operand[k] && program->operands[k].role == ROLE_WRITE)
            text_printf(out, "        _at.store(_Slot%d(), _v._x%d);\n", k, k);
    text_append(out, "    }\n");
}

static void print_compute(const Pass *pass, Text *out) {
    const Program *program = pass->program;
    const OpDefinition *isolated = program_isolated_op(program);
    const char *types = NULL, *parameters = "";
    if (isolated && isolated->form == OP_SCOPED) {
        types = "class _Operation";
        parameters = ", _Operation &_operation";
    } else if (pass_accumulates(pass)) {
        types = "class _Known, class _Run";
        parameters = ", const _Known &_known, _Run &_run";
    } else if (program->reduces && !program->scans) {
        types = "class _Known";
        parameters = ", const _Known &_known";
    }
    if (types)
        text_printf(out, "    template <%s>\n", types);
    text_printf(out,
                "    static GPUOPS_INLINE void compute(const Scalars &_scalars, Values &_v, int "
                "_live%s) {\n",
                parameters);
    pass_print_body(pass, out);
    text_append(out, "    }\n");
}

static void print_scan_finish(const Program *program, const Instruction *scan, Text *out) {
    int written = 0;
    while (program->operands[written].role != ROLE_WRITE ||
           program->operands[written].source != (REF_RESULT | scan->first_result))
        written++;
    text_printf(out,
                "    static GPUOPS_INLINE void finish(const Reducer &_reducer, Values &_v) {\n"
                "        gpuops::Lanes<%s, _lanes> _t%d;\n"
                "        GPUOPS_ALL_LANES(_l, _lanes) {\n"
                "            _reducer.finish(_v.mapped[_l], _t%d[_l]);\n"
                "            _v._x%d[_l] = ",
                op_output(scan->op, 0)->ctype, scan->first_result, scan->first_result, written);
    const Operand *operand = &program->operands[written];
    pass_print_lane(program, operand->source, operand->dtype, out);
    text_append(out, ";\n        }\n    }\n");
}

static void print_repeated(const char *text, int count, Text *out) {
    for (int k = 0; k < count; k++)
        text_append(out, text);
}

/* Several reducers are nested in pairs, as are their accumulators. */
static void print_reducer(const Pass *pass, Text *out) {
    const Program *program = pass->program;
    int last = pass->reduction_count - 1;
    text_printf(out, "    static constexpr int number = %d;\n    typedef ", pass->number);
    for (int k = 0; k <= last; k++)
        text_printf(out, k < last ? "gpuops::Both<_op%d::_Reducer, " : "_op%d::_Reducer",
                    program_first_use(program, pass->reductions[k]));
    print_repeated(">", last, out);
    text_append(out, " Reducer;\n    typedef ");
    for (int k = 0; k <= last; k++)
        text_printf(out, k < last ? "gpuops::Pair<%s, " : "%s",
                    pass->reductions[k]->op->is.accumulator.ctype);
    print_repeated(">", last, out);
    text_append(
        out,
        " Accumulator;\n"
        "    static GPUOPS_INLINE Reducer reducer(const Scalars &_scalars) {\n        return ");
    for (int k = 0; k <= last; k++) {
        text_append(out, k < last ? "{" : "");
        pass_print_reducer(program, pass->reductions[k], out);
        text_append(out, k < last ? ", " : "");
    }
    print_repeated("}", last, out);
    text_append(out, ";\n    }\n");
}

static void print_pass(const Program *program, const PlanForm *form, int number, Text *out) {
    Pass pass;
    pass_init(&pass, program, form, number);
    if (number >= 0)
        text_printf(out, "\nstruct _Pass%d {\n", number);
    else
        text_append(out, number == PASS_LAST ? "\nstruct _Kernel {\n" : "\nstruct _Finish {\n");
    text_append(out, "    typedef _Plan Plan;\n    typedef _Scalars Scalars;\n");
    if (number == PASS_FINISHING)
        text_printf(out, "    static constexpr int _lanes = %d;\n",
                    pass.simt && form->lanes_reduced ? 1 : form->lanes);
    if (pass.reduction_count > 0)
        print_reducer(&pass, out);
    print_values(&pass, out);
    print_transfers(&pass, out);
    print_compute(&pass, out);
    if (program->scans)
        print_scan_finish(program, pass.reductions[0], out);
    text_append(out, "};\n");
}

static void print_scalars(const Program *program, Text *out) {
    text_append(out, "\nstruct _Scalars {\n");
    for (int k = 0; k < program->scalar_count; k++) {
        const Port *port = program->scalar_places[k].port;
        /* A user's own declaration may be less aligned than its dtype. */
        if (port->dtype && port->dtype->kind == KIND_RECORD)
            text_printf(out, "    alignas(%zu)\n", port->dtype->alignment);
        text_printf(out, "    %s _s%d;\n", port->ctype, k);
    }
    text_append(out, "};\n");
}

static bool has_finishing_pass(const Program *program) {
    for (int k = 0; k < program->operand_count; k++)
        if (program_writes_totals(program, &program->operands[k]))
            return true;
    return false;
}

void functor_print(const Program *program, const PlanForm *form, Text *out) {
    print_scalars(program, out);
    for (int number = 0; number < program->pass_count; number++)
        print_pass(program, form, number, out);
    if (!program->reduces || program->has_last_pass)
        print_pass(program, form, PASS_LAST, out);
    else if (form->skeleton == SKELETON_ROWS)
        text_append(out, "\ntypedef gpuops::NoPass _Kernel;\n");
    if (has_finishing_pass(program))
        print_pass(program, form, PASS_FINISHING, out);
    else if (form->skeleton == SKELETON_ROWS)
        text_append(out, "\ntypedef gpuops::NoPass _Finish;\n");
}
