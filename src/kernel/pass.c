#include "kernel/pass.h"

#include <string.h>

static void use(Pass *pass, Ref ref) {
    if (ref_kind(ref) == REF_OPERAND)
        pass->uses_operand[ref_index(ref)] = true;
    else if (ref_kind(ref) == REF_RESULT)
        pass->uses_step[program_step_of(pass->program, ref) - pass->program->steps] = true;
}

void pass_init(Pass *pass, const Program *program, const Step *row_reducer, bool simt) {
    memset(pass, 0, sizeof *pass);
    pass->program = program;
    pass->simt = simt;
    const Step *last = &program->steps[program->step_count - 1];
    pass->reducer = row_reducer ? row_reducer : program->reduces ? last : NULL;
    if (pass->reducer)
        use(pass, step_reduced(pass->reducer));
    else
        pass->uses_step[program->step_count - 1] = last->op->is.form != OP_REDUCER;
    for (int k = 0; k < program->operand_count && !row_reducer; k++) {
        const Operand *operand = &program->operands[k];
        pass->uses_operand[k] =
            operand_is_written(operand) && !program_finishes_into(program, operand);
        if (operand_is_written(operand) && !program_reduces_into(program, operand))
            use(pass, operand->source);
    }
    for (const Step *step = last; step >= program->steps; step--)
        for (int input = 0;
             pass->uses_step[step - program->steps] && input < step->op->is.input_count; input++)
            use(pass, program->arguments[step->first_argument + input]);
}

static void print_read(const Program *program, Ref ref, const Dtype *dtype, bool on_host,
                       Text *out) {
    int index = ref_index(ref), kind = ref_kind(ref);
    const Dtype *own = kind == REF_OPERAND  ? program->operands[index].dtype
                       : kind == REF_SCALAR ? program->scalar_ports[index]->dtype
                                            : program_result_port(program, ref)->dtype;
    bool casts = dtype && own != dtype;
    bool as_byte = on_host && kind != REF_SCALAR && own == dtype_of(DTYPE_BOOL);
    if (casts)
        text_printf(out, "gpuops::cast<%s>(", dtype->ctype);
    text_append(out, as_byte ? "gpuops::truth(" : "");
    text_printf(out,
                kind == REF_OPERAND  ? (on_host ? "_x%d[_l]" : "_v._x%d[_l]")
                : kind == REF_SCALAR ? "_scalars._s%d"
                                     : "_t%d[_l]",
                index);
    text_append(out, as_byte ? ")" : "");
    if (casts)
        text_append(out, ")");
}

void pass_print_lane(const Program *program, Ref ref, const Dtype *dtype, Text *out) {
    print_read(program, ref, dtype, false, out);
}

static void print_argument(const Program *program, const Step *step, int input, bool on_host,
                           Text *out) {
    print_read(program, program->arguments[step->first_argument + input],
               step->op->is.ports[input].dtype, on_host, out);
}

static void print_arguments(const Program *program, const Step *step, int first, bool on_host,
                            Text *out) {
    for (int input = first; input < step->op->is.input_count; input++) {
        text_append(out, input > first ? ", " : "");
        print_argument(program, step, input, on_host, out);
    }
}

void pass_print_arguments(const Program *program, const Step *step, Text *out) {
    print_arguments(program, step, 0, false, out);
}

/* Prints the statements of `compute`, opening a loop over the lanes when one is needed. */
typedef struct {
    const Program *program;
    Text *out;
    const Step *accumulated; /* its loop goes on to accumulate it */
    bool simt, in_loop;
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
    print_arguments(body->program, step, 0, !body->simt, body->out);
    text_append(body->out, ");\n");
}

/* The function of whole blocks that does the step, or NULL. */
static const char *lanewise_text(const Step *step, bool simt) {
    const OpDefinition *op = &step->op->is;
    return op->form == OP_LANEWISE ? op->text : simt ? op->simt_text : NULL;
}

static void print_lanewise(Body *body, const Step *step) {
    bool binary = step->op->is.input_count == 2;
    for (int input = 0; input < step->op->is.input_count; input++) {
        start_statement(body);
        text_printf(body->out, "_%c%d[_l] = ", input == 0 ? 't' : 'u', step->first_result);
        print_argument(body->program, step, input, !body->simt, body->out);
        text_append(body->out, ";\n");
    }
    end_loop(body);
    text_printf(body->out, "        %s(_t%d.at", lanewise_text(step, body->simt),
                step->first_result);
    if (binary)
        text_printf(body->out, ", _u%d.at", step->first_result);
    text_append(body->out, ");\n");
}

static void print_statements(Body *body, int index) {
    const Step *step = &body->program->steps[index];
    const OpDefinition *op = &step->op->is;
    for (int output = 0; output < op->output_count; output++) {
        int result = step->first_result + output,
            updated = program_updated_operand(body->program, result);
        start_statement(body);
        if (updated >= 0)
            text_printf(body->out, "_t%d[_l] = %s_x%d[_l];\n", result, body->simt ? "_v." : "",
                        updated);
        else
            text_printf(body->out, "_t%d[_l] = gpuops::zero<%s>();\n", result,
                        op_output(step->op, output)->ctype);
    }
    start_statement(body);
    int first = op->form == OP_SCOPED ? op->uniform_count : 0;
    if (op->form == OP_SCOPED)
        text_append(body->out, "_operation(");
    else
        text_printf(body->out, "_op%d::_run(", program_first_use(body->program, index));
    print_arguments(body->program, step, first, !body->simt, body->out);
    for (int output = 0; output < op->output_count; output++)
        text_printf(body->out, "%s_t%d[_l]", output > 0 || op->input_count > first ? ", " : "",
                    step->first_result + output);
    text_append(body->out, ");\n");
}

static void print_step(Body *body, int index) {
    const Step *step = &body->program->steps[index];
    if (lanewise_text(step, body->simt)) {
        print_lanewise(body, step);
    } else if (step->op->is.form == OP_EXPRESSION) {
        print_expression(body, step);
    } else if (step->op->is.alone) {
        print_statements(body, index);
    } else {
        /* In a loop of its own, a user's text is vectorised, or not, whatever it is fused with. */
        end_loop(body);
        print_statements(body, index);
        if (step != body->accumulated)
            end_loop(body);
    }
}

static void print_write(Body *body, int index) {
    const Operand *operand = &body->program->operands[index];
    start_statement(body);
    text_printf(body->out, "%s_x%d[_l] = ", body->simt ? "_v." : "", index);
    print_read(body->program, operand->source, operand->dtype, !body->simt, body->out);
    text_append(body->out, ";\n");
}

static void print_temporaries(const Step *step, bool simt, Text *out) {
    const OpDefinition *op = &step->op->is;
    for (int output = 0; output < op->output_count; output++)
        text_printf(out, "        gpuops::Lanes<%s, _lanes> _t%d;\n",
                    op_output(step->op, output)->ctype, step->first_result + output);
    if (lanewise_text(step, simt) && op->input_count == 2)
        text_printf(out, "        gpuops::Lanes<%s, _lanes> _u%d;\n", op->ports[1].ctype,
                    step->first_result);
}

void pass_print_body(const Pass *pass, Text *out) {
    const Program *program = pass->program;
    for (int index = 0; index < program->step_count; index++)
        if (pass->uses_step[index])
            print_temporaries(&program->steps[index], pass->simt, out);
    for (int k = 0; k < program->operand_count && !pass->simt; k++)
        if (pass->uses_operand[k])
            text_printf(out, "        const auto _x%d = gpuops::indexable(_v._x%d);\n", k, k);
    Body body = {program, out, pass_accumulates(pass) ? pass->reducer - 1 : NULL, pass->simt,
                 false};
    for (int index = 0; index < program->step_count; index++)
        if (pass->uses_step[index])
            print_step(&body, index);
    if (pass->reducer) {
        start_statement(&body);
        text_append(out, pass_accumulates(pass) ? "_accumulate(_l, " : "_v.mapped[_l] = ");
        print_read(program, step_reduced(pass->reducer), pass->reducer->op->is.accumulator.dtype,
                   !pass->simt, out);
        text_append(out, pass_accumulates(pass) ? ");\n" : ";\n");
        if (pass_accumulates(pass))
            end_loop(&body);
    }
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        if (pass->uses_operand[k] && operand_is_written(operand) &&
            !program_reduces_into(program, operand))
            print_write(&body, k);
    }
    end_loop(&body);
}
