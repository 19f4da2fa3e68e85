#include "kernel/functor.h"

#define LANES_OF(type) "gpuops::Lanes<" type ", _lanes>"

int functor_namespace(const Program *program, int step) {
    int first = 0;
    while (program->steps[first].op != program->steps[step].op)
        first++;
    return first;
}

static const Port *result_port(const Program *program, int result) {
    const Step *step = &program->steps[program->step_count - 1];
    while (step->first_result > result)
        step--;
    return op_output(step->op, result - step->first_result);
}

/* A record goes by the name that its op has for it, which may be from the op's own preamble. */
static const char *operand_ctype(const Program *program, int index) {
    const Operand *operand = &program->operands[index];
    if (operand->dtype->kind != KIND_RECORD)
        return operand->dtype->ctype;
    if (operand_is_written(operand))
        return result_port(program, ref_index(operand->source))->ctype;
    for (const Step *step = program->steps;; step++)
        for (int input = 0; input < step->op->is.input_count; input++)
            if (program->arguments[step->first_argument + input] == (REF_OPERAND | index))
                return step->op->is.ports[input].ctype;
}

/* One lane of `ref`, as `dtype` if that is given. */
static void print_lane(const Program *program, Ref ref, const Dtype *dtype, Text *out) {
    int index = ref_index(ref);
    if (ref_kind(ref) == REF_SCALAR) {
        text_printf(out, "_scalars._s%d", index);
        return;
    }
    bool is_operand = ref_kind(ref) == REF_OPERAND;
    const Dtype *own =
        is_operand ? program->operands[index].dtype : result_port(program, index)->dtype;
    bool casts = dtype && own != dtype;
    if (casts)
        text_printf(out, "gpuops::cast<%s>(", dtype->ctype);
    text_printf(out, is_operand ? "_v._x%d[_l]" : "_t%d[_l]", index);
    if (casts)
        text_append(out, ")");
}

static void print_argument(const Program *program, const Step *step, int input, Text *out) {
    print_lane(program, program->arguments[step->first_argument + input],
               step->op->is.ports[input].dtype, out);
}

static void print_arguments(const Program *program, const Step *step, int first, Text *out) {
    for (int input = first; input < step->op->is.input_count; input++) {
        text_append(out, input > first ? ", " : "");
        print_argument(program, step, input, out);
    }
}

static void print_data(const Program *program, const PlanForm *form, Text *out) {
    text_append(out, "    struct Scalars {\n");
    for (int k = 0; k < program->scalar_count; k++)
        text_printf(out, "        %s _s%d;\n", program->scalar_ports[k]->ctype, k);
    text_append(out, "    };\n    struct Values {\n");
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        if (program_finishes_into(program, operand))
            continue;
        /* A ramp runs on past the last element, where only text that runs alone is kept from it. */
        if (operand->role != ROLE_POSITION)
            text_printf(out, "        gpuops::Held<%s, _lanes> _x%d;\n", operand_ctype(program, k),
                        k);
        else if (program_runs_alone(program) && form->access[k] != ACCESS_SCATTERED)
            text_printf(out, "        gpuops::Ramp _x%d;\n", k);
        else
            text_printf(out, "        " LANES_OF("long long") " _x%d;\n", k);
    }
    if (program->reduces)
        text_append(out, "        " LANES_OF("Accumulator") " mapped;\n");
    text_append(out, "    };\n");
}

static void print_transfers(const Program *program, Text *out) {
    static const char *const before[] = {[ROLE_READ] = "load",
                                         [ROLE_POSITION] = "number",
                                         [ROLE_WRITE] = "open",
                                         [ROLE_UPDATE] = "load"};
    text_append(
        out,
        "    template <class _At> static GPUOPS_INLINE void load(const _At &_at, Values &_v) {\n");
    for (int k = 0; k < program->operand_count; k++)
        if (!program_finishes_into(program, &program->operands[k]))
            text_printf(out, "        _at.%s(_Slot%d(), _v._x%d);\n",
                        before[program->operands[k].role], k, k);
    text_append(
        out,
        "    }\n"
        "    template <class _At> static GPUOPS_INLINE void store(const _At &_at, Values &_v) {\n");
    for (int k = 0; k < program->operand_count; k++)
        if (operand_is_written(&program->operands[k]) &&
            !program_finishes_into(program, &program->operands[k]))
            text_printf(out, "        _at.store(_Slot%d(), _v._x%d);\n", k, k);
    text_append(out, "    }\n");
}

/* The operand whose contents are this result's first value, or -1. */
static int updated_operand(const Program *program, int result) {
    for (int k = 0; k < program->operand_count; k++)
        if (program->operands[k].role == ROLE_UPDATE &&
            program->operands[k].source == (REF_RESULT | result))
            return k;
    return -1;
}

/* Prints the statements of `compute`, opening a loop over the lanes when one is needed. */
typedef struct {
    const Program *program;
    Text *out;
    bool in_loop;
} Body;

static void start_statement(Body *body) {
    if (!body->in_loop)
        text_append(body->out, program_runs_alone(body->program)
                                   ? "        GPUOPS_LIVE_LANES(_l, _lanes, _live) {\n"
                                   : "        GPUOPS_ALL_LANES(_l, _lanes) {\n");
    body->in_loop = true;
    text_append(body->out, "            ");
}

static void end_loop(Body *body) {
    if (body->in_loop)
        text_append(body->out, "        }\n");
    body->in_loop = false;
}

static void print_expression(Body *body, const Step *step) {
    start_statement(body);
    text_printf(body->out, "_t%d[_l] = %s(", step->first_result, step->op->is.text);
    print_arguments(body->program, step, 0, body->out);
    text_append(body->out, ");\n");
}

static void print_lanewise(Body *body, const Step *step) {
    bool binary = step->op->is.input_count == 2;
    for (int input = 0; input < step->op->is.input_count; input++) {
        start_statement(body);
        text_printf(body->out, "_%c%d[_l] = ", input == 0 ? 't' : 'u', step->first_result);
        print_argument(body->program, step, input, body->out);
        text_append(body->out, ";\n");
    }
    end_loop(body);
    text_printf(body->out, "        %s(_t%d.at", step->op->is.text, step->first_result);
    if (binary)
        text_printf(body->out, ", _u%d.at", step->first_result);
    text_append(body->out, ");\n");
}

static void print_statements(Body *body, int index) {
    const Step *step = &body->program->steps[index];
    const OpDefinition *op = &step->op->is;
    for (int output = 0; output < op->output_count; output++) {
        int result = step->first_result + output, updated = updated_operand(body->program, result);
        start_statement(body);
        if (updated >= 0)
            text_printf(body->out, "_t%d[_l] = _v._x%d[_l];\n", result, updated);
        else
            text_printf(body->out, "_t%d[_l] = gpuops::zero<%s>();\n", result,
                        op_output(step->op, output)->ctype);
    }
    start_statement(body);
    int first = op->form == OP_SCOPED ? op->uniform_count : 0;
    if (op->form == OP_SCOPED)
        text_append(body->out, "_operation(");
    else
        text_printf(body->out, "_op%d::_run(", functor_namespace(body->program, index));
    print_arguments(body->program, step, first, body->out);
    for (int output = 0; output < op->output_count; output++)
        text_printf(body->out, "%s_t%d[_l]", output > 0 || op->input_count > first ? ", " : "",
                    step->first_result + output);
    text_append(body->out, ");\n");
}

static void print_step(Body *body, int index) {
    const Step *step = &body->program->steps[index];
    if (step->op->is.form == OP_EXPRESSION) {
        print_expression(body, step);
    } else if (step->op->is.form == OP_LANEWISE) {
        print_lanewise(body, step);
    } else if (step->op->is.alone) {
        print_statements(body, index);
    } else {
        /* In a loop of its own, a user's text is vectorised, or not, whatever it is fused with. */
        end_loop(body);
        print_statements(body, index);
        end_loop(body);
    }
}

static void print_write(Body *body, int index) {
    const Operand *operand = &body->program->operands[index];
    start_statement(body);
    text_printf(body->out, "_v._x%d[_l] = ", index);
    print_lane(body->program, operand->source, operand->dtype, body->out);
    text_append(body->out, ";\n");
}

static void print_results(Body *body) {
    const Program *program = body->program;
    if (program->reduces) {
        start_statement(body);
        text_append(body->out, "_v.mapped[_l] = ");
        print_lane(program, program->reduced,
                   program->steps[program->step_count - 1].op->is.accumulator.dtype, body->out);
        text_append(body->out, ";\n");
    }
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        if (operand_is_written(operand) && !program_reduces_into(program, operand))
            print_write(body, k);
    }
    end_loop(body);
}

static void print_compute(const Program *program, Text *out) {
    int step_count = program->step_count - (program->reduces ? 1 : 0);
    bool scoped = program->steps[0].op->is.form == OP_SCOPED;
    text_printf(out,
                "    %sstatic GPUOPS_INLINE void compute(const Scalars &_scalars, Values &_v, int "
                "_live%s) {\n",
                scoped ? "template <class _Operation>\n    " : "",
                scoped ? ", _Operation &_operation" : "");
    for (const Step *step = program->steps; step < program->steps + step_count; step++) {
        for (int output = 0; output < step->op->is.output_count; output++)
            text_printf(out, "        " LANES_OF("%s") " _t%d;\n",
                        op_output(step->op, output)->ctype, step->first_result + output);
        if (step->op->is.form == OP_LANEWISE && step->op->is.input_count == 2)
            text_printf(out, "        " LANES_OF("%s") " _u%d;\n", step->op->is.ports[1].ctype,
                        step->first_result);
    }
    Body body = {program, out, false};
    for (int index = 0; index < step_count; index++)
        print_step(&body, index);
    print_results(&body);
    text_append(out, "    }\n");
}

static void print_finish(const Program *program, const Step *step, Text *out) {
    const OpDefinition *op = &step->op->is;
    text_append(out, "    template <class _At>\n    static GPUOPS_INLINE void finish("
                     "const Reducer &_reducer, Accumulator _total, const _At &_at) {\n");
    for (int output = 0; output < op->output_count; output++) {
        int result = step->first_result + output, updated = updated_operand(program, result);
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
            print_lane(program, program->operands[k].source, program->operands[k].dtype, out);
            text_append(out, ";\n");
        }
    text_append(out, "    }\n");
}

/* A scan has one output, which is its last operand. */
static void print_scan_finish(const Program *program, const Step *step, Text *out) {
    text_printf(out,
                "    static GPUOPS_INLINE void finish(const Reducer &_reducer, Values &_v) {\n"
                "        " LANES_OF("%s") " _t%d;\n"
                                          "        GPUOPS_ALL_LANES(_l, _lanes) {\n"
                                          "            _reducer.finish(_v.mapped[_l], _t%d[_l]);\n",
                op_output(step->op, 0)->ctype, step->first_result, step->first_result);
    Body body = {program, out, true};
    print_write(&body, program->operand_count - 1);
    end_loop(&body);
    text_append(out, "    }\n");
}

static void print_reducer(const Program *program, Text *out) {
    const Step *step = &program->steps[program->step_count - 1];
    text_append(
        out,
        "    static GPUOPS_INLINE Reducer reducer(const Scalars &_scalars) {\n        return {");
    print_arguments(program, step, 0, out);
    text_append(out, "};\n    }\n");
    (program->scans ? print_scan_finish : print_finish)(program, step, out);
}

void functor_print(const Program *program, const PlanForm *form, Text *out) {
    text_append(out, "\nstruct _Kernel {\n    typedef _Plan Plan;\n");
    if (program->reduces) {
        int last = program->step_count - 1;
        text_printf(out, "    typedef _op%d::_Reducer Reducer;\n    typedef %s Accumulator;\n",
                    last, program->steps[last].op->is.accumulator.ctype);
    }
    print_data(program, form, out);
    print_transfers(program, out);
    print_compute(program, out);
    if (program->reduces)
        print_reducer(program, out);
    text_append(out, "};\n");
}
