#include "kernel/pass.h"

#include <string.h>

/* What a pass needs ---------------------------------------------------------------------------- */

static void use(Pass *pass, Ref ref) {
    const Program *program = pass->program;
    if (ref_kind(ref) == REF_RESULT)
        pass->uses_instruction[program->instruction_of[ref_index(ref)]] = true;
    if (ref_kind(ref) != REF_OPERAND)
        return;
    pass->uses_operand[ref_index(ref)] = true;
    if (program->operands[ref_index(ref)].role == ROLE_ADDRESS)
        use(pass, program->operands[ref_index(ref)].source);
}

static bool writes(const Pass *pass, const Operand *operand) {
    const Program *program = pass->program;
    if (operand->role != ROLE_WRITE)
        return false;
    if (program_writes_totals(program, operand))
        return pass->number == PASS_FINISHING;
    return pass->number == (program->reduces && !program->has_last_pass ? 0 : PASS_LAST);
}

/* A scan's running totals are written by the functor's `finish`, not by its `compute`. */
static bool is_running_total(const Program *program, Ref result) {
    return program->scans && program_instruction_of(program, result)->kind == INSTRUCTION_REDUCE;
}

static void use_arguments(Pass *pass, const Instruction *instruction) {
    /* The elements of a reduction whose total is used belong to an earlier pass. */
    const Ref *arguments = program_arguments(pass->program, instruction);
    const Ref *element = program_elements(pass->program, instruction);
    for (int k = 0; k < instruction_argument_count(instruction); k++)
        if (instruction->kind != INSTRUCTION_REDUCE || &arguments[k] != element)
            use(pass, arguments[k]);
}

void pass_init(Pass *pass, const Program *program, const PlanForm *form, int number) {
    memset(pass, 0, sizeof *pass);
    pass->program = program;
    pass->form = form;
    pass->number = number;
    pass->simt = form->threads > 1;
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        pass->uses_operand[k] = writes(pass, operand);
        if (pass->uses_operand[k] && !is_running_total(program, operand->source))
            use(pass, operand->source);
    }
    for (int index = 0; index < program->instruction_count; index++) {
        const Instruction *instruction = &program->instructions[index];
        if (instruction->kind == INSTRUCTION_REDUCE && instruction->passes_before == number + 1) {
            pass->reductions[pass->reduction_count++] = instruction;
            use(pass, program_elements(program, instruction)[0]);
        }
        if (!program->reduces && instruction->op && instruction->op->is.has_effects)
            pass->uses_instruction[index] = true;
    }
    for (int index = program->instruction_count - 1; index >= 0; index--)
        if (pass->uses_instruction[index])
            use_arguments(pass, &program->instructions[index]);
}

/* Expressions ---------------------------------------------------------------------------------- */

/* A struct that only feeds a reduction is made where it is used. In an array of its own, it would
 * slow a host's vector loop. */
static bool is_made_at_use(const Instruction *instruction) {
    return instruction->kind == INSTRUCTION_APPLY && instruction->op->is.form == OP_EXPRESSION &&
           !op_output(instruction->op, 0)->dtype;
}

bool pass_is_bare(const Pass *pass) {
    const Program *program = pass->program;
    for (int index = 0; index < program->instruction_count; index++)
        if (pass->uses_instruction[index] && !is_made_at_use(&program->instructions[index]))
            return false;
    return pass_accumulates(pass) && pass->reduction_count == 1 &&
           !pass->reductions[0]->op->is.title;
}

static void print_inputs(const Program *program, const Instruction *instruction, int first,
                         bool on_host, Text *out);

static void print_read(const Program *program, Ref ref, const Dtype *dtype, bool on_host,
                       Text *out) {
    int kind = ref_kind(ref);
    if (kind == REF_RESULT && is_made_at_use(program_instruction_of(program, ref))) {
        text_printf(out, "%s(", program_instruction_of(program, ref)->op->is.text);
        print_inputs(program, program_instruction_of(program, ref), 0, on_host, out);
        text_append(out, ")");
        return;
    }
    const Dtype *own = program_port(program, ref).dtype;
    bool casts = dtype && own != dtype;
    bool as_byte = on_host && kind != REF_SCALAR && own == dtype_of(DTYPE_BOOL);
    if (casts)
        text_printf(out, "gpuops::cast<%s>(", dtype->ctype);
    text_append(out, as_byte ? "gpuops::truth(" : "");
    if (kind == REF_OPERAND)
        text_printf(out, on_host ? "_x%d[_l]" : "_v._x%d[_l]", ref_index(ref));
    else
        text_printf(out, kind == REF_SCALAR ? "_scalars._s%d" : "_t%d[_l]", ref_index(ref));
    text_append(out, as_byte ? ")" : "");
    if (casts)
        text_append(out, ")");
}

void pass_print_lane(const Program *program, Ref ref, const Dtype *dtype, Text *out) {
    print_read(program, ref, dtype, false, out);
}

static void print_input(const Program *program, const Instruction *instruction, int input,
                        bool on_host, Text *out) {
    print_read(program, program_arguments(program, instruction)[input],
               instruction->op->is.ports[input].dtype, on_host, out);
}

static void print_inputs(const Program *program, const Instruction *instruction, int first,
                         bool on_host, Text *out) {
    for (int input = first; input < instruction->op->is.input_count; input++) {
        text_append(out, input > first ? ", " : "");
        print_input(program, instruction, input, on_host, out);
    }
}

void pass_print_reducer(const Program *program, const Instruction *reduction, Text *out) {
    text_printf(out, "_op%d::_Reducer{", program_first_use(program, reduction));
    print_inputs(program, reduction, 0, false, out);
    text_append(out, "}");
}

/* The member of a pass's nested pairs that belongs to one of its reductions. */
static void print_member(const Program *program, const Instruction *reduction, Text *out) {
    for (const Instruction *other = program->instructions;
         other < program->instructions + program->instruction_count; other++) {
        if (other == reduction || other->kind != INSTRUCTION_REDUCE ||
            other->passes_before != reduction->passes_before)
            continue;
        text_append(out, other < reduction ? ".rest" : ".first");
        if (other > reduction)
            return;
    }
}

/* Statements ----------------------------------------------------------------------------------- */

/* Prints the statements of `compute`, opening a loop over the lanes when one is needed. */
typedef struct {
    const Pass *pass;
    const Program *program;
    Text *out;
    bool on_host, in_loop;
    bool live_lanes_only; /* the loop must pass over lanes beyond the end of the data */
} Body;

static void start_statement(Body *body) {
    if (!body->in_loop)
        text_append(body->out, body->live_lanes_only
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

static void print_expression(Body *body, const Instruction *instruction) {
    start_statement(body);
    text_printf(body->out, "_t%d[_l] = %s(", instruction->first_result, instruction->op->is.text);
    print_inputs(body->program, instruction, 0, body->on_host, body->out);
    text_append(body->out, ");\n");
}

/* The function of whole blocks that does the instruction, or NULL. */
static const char *lanewise_text(const Instruction *instruction, bool simt) {
    if (instruction->kind != INSTRUCTION_APPLY)
        return NULL;
    const OpDefinition *op = &instruction->op->is;
    if (simt && op->simt_text)
        return op->simt_text;
    return op->form == OP_LANEWISE ? op->text : NULL;
}

static void print_lanewise(Body *body, const Instruction *instruction) {
    int result = instruction->first_result, inputs = instruction->op->is.input_count;
    for (int input = 0; input < inputs; input++) {
        start_statement(body);
        text_printf(body->out, "_%c%d[_l] = ", input == 0 ? 't' : 'u', result);
        print_input(body->program, instruction, input, body->on_host, body->out);
        text_append(body->out, ";\n");
    }
    end_loop(body);
    text_printf(body->out, "        %s(_t%d.at", lanewise_text(instruction, !body->on_host),
                result);
    if (inputs == 2)
        text_printf(body->out, ", _u%d.at", result);
    text_append(body->out, ");\n");
}

static void print_first_values(Body *body, const Instruction *instruction) {
    const Ref *first = program_elements(body->program, instruction) + instruction->element_count;
    for (int output = 0; output < instruction->op->is.output_count; output++) {
        start_statement(body);
        text_printf(body->out, "_t%d[_l] = ", instruction->first_result + output);
        if (instruction->has_first_values && first[output] != REF_NONE)
            print_read(body->program, first[output], NULL, body->on_host, body->out);
        else
            text_printf(body->out, "gpuops::zero<%s>()", op_output(instruction->op, output)->ctype);
        text_append(body->out, ";\n");
    }
}

static void end_with_results(Body *body, const Instruction *instruction, bool follows_argument) {
    for (int output = 0; output < instruction->op->is.output_count; output++)
        text_printf(body->out, "%s_t%d[_l]", output > 0 || follows_argument ? ", " : "",
                    instruction->first_result + output);
    text_append(body->out, ");\n");
}

static void print_call(Body *body, const Instruction *instruction) {
    const OpDefinition *op = &instruction->op->is;
    print_first_values(body, instruction);
    start_statement(body);
    int first = op->form == OP_SCOPED ? op->uniform_count : 0;
    if (op->form == OP_SCOPED)
        text_append(body->out, "_operation(");
    else
        text_printf(body->out, "_op%d::_run(", program_first_use(body->program, instruction));
    print_inputs(body->program, instruction, first, body->on_host, body->out);
    end_with_results(body, instruction, op->input_count > first);
}

/* In a loop of its own, a user's text is vectorised, or not, whatever it is fused with. */
static void print_apart(Body *body, const Instruction *instruction,
                        void (*print)(Body *, const Instruction *)) {
    if (instruction->op->is.is_isolated || !instruction->op->is.title) {
        print(body, instruction);
        return;
    }
    end_loop(body);
    body->live_lanes_only = instruction->op->is.has_effects;
    print(body, instruction);
    end_loop(body);
    body->live_lanes_only = false;
}

static void print_load(Body *body, const Instruction *instruction) {
    int index = ref_index(program_arguments(body->program, instruction)[0]);
    const Operand *operand = &body->program->operands[index];
    if (body->pass->number != PASS_FINISHING && body->pass->form->access[index] & ACCESS_TOGETHER) {
        end_loop(body);
        text_printf(body->out,
                    "        gpuops::load_together(_t%d, _v._x%d[0] + _t%d[0], _live);\n",
                    instruction->first_result, index, ref_index(operand->source));
        return;
    }
    /* g++ does not vectorise a loop that gathers, so on a host the gather gets one of its own. */
    if (body->on_host)
        end_loop(body);
    start_statement(body);
    text_printf(body->out, "_t%d[_l] = *(const %s *)(_v._x%d[_l] + _t%d[_l]);\n",
                instruction->first_result, operand->dtype->ctype, index,
                ref_index(operand->source));
    if (body->on_host)
        end_loop(body);
}

static void print_element(Body *body, const Instruction *reduction, int element) {
    print_read(body->program, program_elements(body->program, reduction)[element],
               reduction->op->is.accumulator.dtype, body->on_host, body->out);
}

static void print_total(Body *body, const Instruction *reduction) {
    start_statement(body);
    text_printf(body->out, "_u%d[_l] = ", reduction->first_result);
    if (reduction->kind == INSTRUCTION_REDUCE) {
        text_printf(body->out, "gpuops::total_of<%d>(_known, _l)", reduction->passes_before - 1);
        print_member(body->program, reduction, body->out);
    } else {
        text_printf(body->out, "gpuops::fold<%d, %d>(", reduction->fold_lanes,
                    reduction->fold_team);
        pass_print_reducer(body->program, reduction, body->out);
        for (int element = 0; element < reduction->element_count; element++) {
            text_append(body->out, ", ");
            print_element(body, reduction, element);
        }
        text_append(body->out, ")");
    }
    text_append(body->out, ";\n");
}

static void print_finish(Body *body, const Instruction *reduction) {
    print_first_values(body, reduction);
    start_statement(body);
    pass_print_reducer(body->program, reduction, body->out);
    text_printf(body->out, ".finish(_u%d[_l]", reduction->first_result);
    end_with_results(body, reduction, true);
}

static void print_instruction(Body *body, const Instruction *instruction) {
    if (instruction->kind == INSTRUCTION_LOAD) {
        print_load(body, instruction);
    } else if (instruction->kind != INSTRUCTION_APPLY) {
        print_total(body, instruction);
        print_apart(body, instruction, print_finish);
    } else if (lanewise_text(instruction, !body->on_host)) {
        print_lanewise(body, instruction);
    } else if (instruction->op->is.form == OP_EXPRESSION) {
        print_expression(body, instruction);
    } else {
        print_apart(body, instruction, print_call);
    }
}

/* A host thread adds to each reduction in a loop of its own, which then vectorises as it would if
 * the reduction were the only one. */
static void print_accumulations(Body *body) {
    const Pass *pass = body->pass;
    if (pass_is_bare(pass))
        text_append(body->out, "        GPUOPS_UNROLL_ANYWHERE\n");
    for (int k = 0; k < pass->reduction_count; k++) {
        if (pass->reduction_count > 1)
            end_loop(body);
        start_statement(body);
        text_append(body->out, "_run");
        print_member(body->program, pass->reductions[k], body->out);
        text_append(body->out, ".add(");
        pass_print_reducer(body->program, pass->reductions[k], body->out);
        text_append(body->out, ", _l, ");
        print_element(body, pass->reductions[k], 0);
        text_append(body->out, ");\n");
    }
    end_loop(body);
}

static void print_mapped(Body *body) {
    for (int k = 0; k < body->pass->reduction_count; k++) {
        start_statement(body);
        text_append(body->out, "_v.mapped[_l]");
        print_member(body->program, body->pass->reductions[k], body->out);
        text_append(body->out, " = ");
        print_element(body, body->pass->reductions[k], 0);
        text_append(body->out, ";\n");
    }
}

static void print_write(Body *body, int index) {
    const Operand *operand = &body->program->operands[index];
    start_statement(body);
    text_printf(body->out, "%s_x%d[_l] = ", body->on_host ? "" : "_v.", index);
    print_read(body->program, operand->source, operand->dtype, body->on_host, body->out);
    text_append(body->out, ";\n");
}

/* _tN is result N. _uN is the second operand of a lanewise function, or a reduction's total. */
static void print_temporaries(const Pass *pass, const Instruction *instruction, Text *out) {
    static const char declaration[] = "        gpuops::Lanes<%s, _lanes> _%c%d;\n";
    int first = instruction->first_result;
    for (int result = first; result < first + instruction_result_count(instruction); result++)
        text_printf(out, declaration, program_port(pass->program, (Ref)(REF_RESULT | result)).ctype,
                    't', result);
    if (instruction->element_count > 0)
        text_printf(out, declaration, instruction->op->is.accumulator.ctype, 'u', first);
    else if (lanewise_text(instruction, pass->simt) && instruction->op->is.input_count == 2)
        text_printf(out, declaration, instruction->op->is.ports[1].ctype, 'u', first);
}

void pass_print_body(const Pass *pass, Text *out) {
    const Program *program = pass->program;
    for (int index = 0; index < program->instruction_count; index++)
        if (pass->uses_instruction[index] && !is_made_at_use(&program->instructions[index]))
            print_temporaries(pass, &program->instructions[index], out);
    for (int k = 0; k < program->operand_count && !pass->simt; k++)
        if (pass->uses_operand[k] && program->operands[k].role != ROLE_ADDRESS)
            text_printf(out, "        const auto _x%d = gpuops::indexable(_v._x%d);\n", k, k);
    Body body = {.pass = pass,
                 .program = program,
                 .out = out,
                 .on_host = !pass->simt,
                 .live_lanes_only = program_isolated_op(program) != NULL};
    for (int index = 0; index < program->instruction_count; index++)
        if (pass->uses_instruction[index] && !is_made_at_use(&program->instructions[index]))
            print_instruction(&body, &program->instructions[index]);
    if (pass_accumulates(pass))
        print_accumulations(&body);
    else
        print_mapped(&body);
    for (int k = 0; k < program->operand_count; k++)
        if (writes(pass, &program->operands[k]) &&
            !is_running_total(program, program->operands[k].source))
            print_write(&body, k);
    end_loop(&body);
}
