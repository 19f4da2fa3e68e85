#include "kernel/functor.h"

#include "kernel/pass.h"

/* A record goes by the name that its op has for it, which may be from the op's own preamble. */
static const char *operand_ctype(const Program *program, int index) {
    const Operand *operand = &program->operands[index];
    if (operand->dtype->kind != KIND_RECORD)
        return operand->dtype->ctype;
    if (operand_is_written(operand))
        return program_result_port(program, operand->source)->ctype;
    for (const Step *step = program->steps;; step++)
        for (int input = 0; input < step->op->is.input_count; input++)
            if (program->arguments[step->first_argument + input] == (REF_OPERAND | index))
                return step->op->is.ports[input].ctype;
}

static void print_values(const Pass *pass, const PlanForm *form, Text *out) {
    const Program *program = pass->program;
    text_append(out, "    struct Values {\n");
    for (int k = 0; k < program->operand_count; k++) {
        if (!pass->uses_operand[k])
            continue;
        /* A ramp runs on past the last element, where only text that runs alone is kept from it. */
        if (program->operands[k].role != ROLE_POSITION)
            text_printf(out, "        gpuops::Held<%s, _lanes> _x%d;\n", operand_ctype(program, k),
                        k);
        else if (program_runs_alone(program) && form->access[k] != ACCESS_SCATTERED)
            text_printf(out, "        gpuops::Ramp _x%d;\n", k);
        else
            text_printf(out, "        gpuops::Lanes<long long, _lanes> _x%d;\n", k);
    }
    if (pass->reducer && !pass_accumulates(pass))
        text_append(out, "        gpuops::Lanes<Accumulator, _lanes> mapped;\n");
    text_append(out, "    };\n");
}

static void print_transfers(const Pass *pass, Text *out) {
    static const char *const before[] = {[ROLE_READ] = "load",
                                         [ROLE_POSITION] = "number",
                                         [ROLE_WRITE] = "open",
                                         [ROLE_UPDATE] = "load"};
    static const char opening[] =
        "    template <class _At> static GPUOPS_INLINE void %s(const _At &_at, Values &_v) {\n";
    const Program *program = pass->program;
    text_printf(out, opening, "load");
    for (int k = 0; k < program->operand_count; k++)
        if (pass->uses_operand[k])
            text_printf(out, "        _at.%s(_Slot%d(), _v._x%d);\n",
                        before[program->operands[k].role], k, k);
    text_append(out, "    }\n");
    text_printf(out, opening, "store");
    for (int k = 0; k < program->operand_count; k++)
        if (pass->uses_operand[k] && operand_is_written(&program->operands[k]))
            text_printf(out, "        _at.store(_Slot%d(), _v._x%d);\n", k, k);
    text_append(out, "    }\n");
}

static void print_compute(const Pass *pass, Text *out) {
    const char *callback = pass->program->steps[0].op->is.form == OP_SCOPED
                               ? ", _Operation &_operation"
                           : pass_accumulates(pass) ? ", _Operation &_accumulate"
                                                    : "";
    text_printf(out,
                "    %sstatic GPUOPS_INLINE void compute(const Scalars &_scalars, Values &_v, int "
                "_live%s) {\n",
                callback[0] ? "template <class _Operation>\n    " : "", callback);
    pass_print_body(pass, out);
    text_append(out, "    }\n");
}

static void print_finish(const Program *program, const Step *step, Text *out) {
    const OpDefinition *op = &step->op->is;
    text_append(out, "    template <class _At>\n    static GPUOPS_INLINE void finish("
                     "const Reducer &_reducer, Accumulator _total, const _At &_at) {\n");
    for (int output = 0; output < op->output_count; output++) {
        int result = step->first_result + output,
            updated = program_updated_operand(program, result);
        const char *ctype = op_output(step->op, output)->ctype;
        text_printf(out,
                    "        "
                    "gpuops::Lanes<%s, 1> _t%d = {",
                    ctype, result);
        if (updated >= 0)
            text_printf(out, "{_at.template element<%s>(_Slot%d())}", ctype, updated);
        text_append(out, "};\n");
    }
    text_append(out, "        constexpr int _l = 0;\n        _reducer.finish(_total");
    for (int output = 0; output < op->output_count; output++)
        text_printf(out, ", _t%d[_l]", step->first_result + output);
    text_append(out, ");\n");
    for (int k = 0; k < program->operand_count; k++)
        if (program_finishes_into(program, &program->operands[k])) {
            text_printf(out,
                        "        _at.template element<%s>(_Slot%d()) = ", operand_ctype(program, k),
                        k);
            pass_print_lane(program, program->operands[k].source, program->operands[k].dtype, out);
            text_append(out, ";\n");
        }
    text_append(out, "    }\n");
}

/* A scan has one output, which is its last operand. */
static void print_scan_finish(const Program *program, const Step *step, Text *out) {
    int last = program->operand_count - 1;
    text_printf(out,
                "    static GPUOPS_INLINE void finish(const Reducer &_reducer, Values &_v) {\n"
                "        gpuops::Lanes<%s, _lanes> _t%d;\n"
                "        GPUOPS_ALL_LANES(_l, _lanes) {\n"
                "            _reducer.finish(_v.mapped[_l], _t%d[_l]);\n"
                "            _v._x%d[_l] = ",
                op_output(step->op, 0)->ctype, step->first_result, step->first_result, last);
    pass_print_lane(program, program->operands[last].source, program->operands[last].dtype, out);
    text_append(out, ";\n        }\n    }\n");
}

static void print_row_finish(const Step *step, Text *out) {
    text_printf(out,
                "    static GPUOPS_INLINE void finish(const Reducer &_reducer, Accumulator _total, "
                "Scalars &_scalars) {\n"
                "        _scalars._s%d = gpuops::zero<%s>();\n"
                "        _reducer.finish(_total, _scalars._s%d);\n    }\n",
                ref_index(step->row_result), op_output(step->op, 0)->ctype,
                ref_index(step->row_result));
}

static void print_reducer(const Program *program, const Step *step, Text *out) {
    text_append(
        out,
        "    static GPUOPS_INLINE Reducer reducer(const Scalars &_scalars) {\n        return {");
    pass_print_arguments(program, step, out);
    text_append(out, "};\n    }\n");
    if (!program->reduces)
        print_row_finish(step, out);
    else if (program->scans)
        print_scan_finish(program, step, out);
    else
        print_finish(program, step, out);
}

static void print_members(const Program *program, const PlanForm *form, const Step *row_reducer,
                          Text *out) {
    Pass pass;
    pass_init(&pass, program, row_reducer, form->threads > 1);
    text_append(out, " {\n    typedef _Plan Plan;\n    typedef _Scalars Scalars;\n");
    if (pass.reducer)
        text_printf(out, "    typedef _op%d::_Reducer Reducer;\n    typedef %s Accumulator;\n",
                    program_first_use(program, (int)(pass.reducer - program->steps)),
                    pass.reducer->op->is.accumulator.ctype);
    print_values(&pass, form, out);
    print_transfers(&pass, out);
    print_compute(&pass, out);
    if (pass.reducer)
        print_reducer(program, pass.reducer, out);
    text_append(out, "};\n");
}

void functor_print(const Program *program, const PlanForm *form, Text *out) {
    text_append(out, "\nstruct _Scalars {\n");
    for (int k = 0; k < program->scalar_count; k++) {
        const Port *port = program->scalar_ports[k];
        /* A user's own declaration may be less aligned than its dtype. */
        if (port->dtype && port->dtype->kind == KIND_RECORD)
            text_printf(out, "    alignas(%zu)\n", port->dtype->alignment);
        text_printf(out, "    %s _s%d;\n", port->ctype, k);
    }
    text_append(out, "};\n");
    for (int step = 0; step < program->step_count; step++)
        if (program_reduces_rows_at(program, step)) {
            text_printf(out, "\nstruct _Pass%d", step);
            print_members(program, form, &program->steps[step], out);
        }
    text_append(out, "\nstruct _Kernel");
    print_members(program, form, NULL, out);
}
