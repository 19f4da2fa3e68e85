#include "user/writer.h"

#include "user/conditionals.h"
#include "user/records.h"
#include "user/scoped_preamble.h"
#include "user/source.h"

#include <stdio.h>
#include <string.h>

const char *writer_ctype_of(const Writer *writer, const Dtype *dtype) {
    return records_ctype_in(writer->records, dtype, writer->kernel->text.preamble);
}

const char *writer_type_ctype(const Writer *writer, int type, const Dtype *dtype) {
    const Type *own = &writer->signature->types[type];
    return own->form == TYPE_FIXED ? own->fixed.ctype : writer_ctype_of(writer, dtype);
}

static bool has_narrow_parameter(const Writer *writer) {
    for (int k = 0; k < writer->signature->parameter_count; k++) {
        const Dtype *dtype = writer->variant->dtypes[k];
        if (dtype->kind == KIND_FLOAT && dtype->itemsize == 2)
            return true;
    }
    return false;
}

void writer_print_code(const Writer *writer, const char *label, const char *code,
                       const char *closer, Text *out) {
    Text widened = {0};
    if (has_narrow_parameter(writer))
        conditionals_widen(code, &widened);
    if (widened.data && strcmp(widened.data, code) != 0) {
        /* A compile error quotes the first copy of a line. */
        text_append(out, "\n#if 0");
        user_source_print(label, code, "", out);
        text_append(out, "#endif");
        code = widened.data;
    }
    user_source_print(label, code, closer, out);
    out->failed |= widened.failed;
    text_free(&widened);
}

void writer_name_dtype(Writer *writer, const Dtype *dtype) {
    OpDefinition *op = &writer->op;
    for (int k = 0; k < op->named_dtype_count; k++)
        if (op->named_dtypes[k] == dtype)
            return;
    if (dtype && dtype->declaration && op->named_dtype_count < MAX_NAMED_DTYPES)
        op->named_dtypes[op->named_dtype_count++] = dtype;
}

bool writer_passes_whole(const Writer *writer, int k) {
    const ArgumentType *argument = &writer->variant->arguments[k];
    return argument->kind == ARGUMENT_TEXTURE ||
           (parameter_is_whole(&writer->signature->parameters[k]) && argument_is_array(argument));
}

Port writer_parameter_port(Writer *writer, int k) {
    const Parameter *parameter = &writer->signature->parameters[k];
    const Dtype *dtype = writer->variant->dtypes[k];
    const char *ctype = writer_type_ctype(writer, parameter->type, dtype);
    const ArgumentType *argument = &writer->variant->arguments[k];
    if (!writer_passes_whole(writer, k))
        return (Port){dtype, ctype};
    if (argument->kind == ARGUMENT_TEXTURE)
        return (Port){NULL, ctype};
    writer_name_dtype(writer, dtype);
    const char *constness = parameter_is_written(parameter) ? "" : "const ";
    bool strided = argument->kind == ARGUMENT_STRIDED;
    if (parameter->is_pointer)
        snprintf(writer->whole_ctypes[k], CTYPE_BYTES, "%s%s *", constness, ctype);
    else if (writer->kernel->uses & USES_RAW_SHAPES)
        snprintf(writer->whole_ctypes[k], CTYPE_BYTES, "CArray<%s, %d, %s>", ctype, argument->ndim,
                 strided ? "false" : "true");
    else
        snprintf(writer->whole_ctypes[k], CTYPE_BYTES, "gpuops::Raw%s<%s%s>",
                 strided ? "Strided" : "Contiguous", constness, ctype);
    return (Port){NULL, writer->whole_ctypes[k]};
}

void writer_add_outputs(Writer *writer, OpDefinition *op, bool hides_a_and_b, Text *out) {
    for (int k = writer->kernel->input_count; k < writer->signature->parameter_count; k++) {
        const Parameter *parameter = &writer->signature->parameters[k];
        if (parameter_is_whole(parameter))
            continue;
        Port port = op->ports[op->input_count + op->output_count++] =
            writer_parameter_port(writer, k);
        bool hidden = hides_a_and_b && strcmp(parameter_variable(parameter), "a") == 0;
        text_printf(out, ", %s &%s", port.ctype, hidden ? "_out" : parameter_variable(parameter));
    }
}

static void print_counter_input(int feed, Text *out) {
    static const char *const names[] = {[-FEED_LENGTH] = "const " FEED_PREFIX "length",
                                        [-FEED_POSITION] = "i",
                                        [-FEED_OUTPUT_COUNT] = "const " FEED_PREFIX "outputs",
                                        [-FEED_OUTPUT_POSITION] = "const " FEED_PREFIX "output"};
    if (feed > FEED_FIRST_EXTENT)
        text_append(out, names[-feed]);
    else
        text_printf(out, "const " FEED_PREFIX "extent%d", FEED_FIRST_EXTENT - feed);
}

/* A CArray is a value, as in CuPy, where text takes its type by decltype. Its elements are const if
 * it is. */
static const char *qualifier_of(const Writer *writer, int k, bool is_member) {
    const Parameter *parameter = &writer->signature->parameters[k];
    if (parameter->is_raw && writer->kernel->uses & USES_RAW_SHAPES)
        return parameter_is_written(parameter) ? "" : "const ";
    return parameter->is_raw && !is_member ? "const &" : "const ";
}

void writer_print_inputs(const Writer *writer, int first, int end, const char *separator,
                         Text *out) {
    for (int input = first; input < end; input++) {
        int feed = writer->variant->feeds[input];
        text_printf(out, "%s%s ", input > first ? separator : "", writer->op.ports[input].ctype);
        if (feed < 0)
            print_counter_input(feed, out);
        else
            text_printf(out, "%s%s", qualifier_of(writer, feed, separator[0] != ','),
                        parameter_variable(&writer->signature->parameters[feed]));
    }
}

void writer_print_typedefs(const Writer *writer, bool before_preamble, Text *out) {
    for (int k = 0; k < writer->signature->placeholder_count; k++) {
        const Dtype *dtype = writer->placeholders[k];
        if (dtype && (!before_preamble || writer_ctype_of(writer, dtype) == dtype->ctype))
            text_printf(out, "typedef %s %s;\n", writer_ctype_of(writer, dtype),
                        writer->signature->placeholders[k]);
    }
}

/* The loop of one turn gives `continue` its meaning, and the lambda keeps `return` from skipping
 * the epilogue. */
void writer_print_statements(const Writer *writer, const char *label, const char *statements,
                             Text *out) {
    const UserText *text = &writer->kernel->text;
    text_append(out, text->epilogue ? "    [&] { do {" : "    do {");
    writer_print_code(writer, label, statements, ";", out);
    text_append(out, text->epilogue ? "    } while (false); }();\n" : "    } while (false);\n");
    text_append(out, or_nothing(text->epilogue));
}

void writer_open_text(const Writer *writer, Text *out) {
    const char *preamble = writer->kernel->text.preamble;
    writer_print_typedefs(writer, false, out);
    if (!preamble || writer->is_isolated)
        return;
    scoped_preamble_open(preamble, out);
    writer_print_code(writer, "preamble", preamble, "", out);
}

void writer_close_text(const Writer *writer, Text *out) {
    if (writer->kernel->text.preamble && !writer->is_isolated)
        scoped_preamble_close(writer->kernel->text.preamble, out);
}

Status writer_intern(const Writer *writer, OpDefinition *op, const Text *text, Op **interned) {
    TRY(text_status(&writer->title));
    TRY(text_status(&writer->preamble));
    TRY(text_status(text));
    op->text = text->data;
    op->label = writer->kernel->text.name;
    op->title = writer->title.data;
    op->has_effects = writer->kernel->has_effects;
    op->indexes_by_hand = writer->kernel->indexes_by_hand;
    op->is_isolated = writer->is_isolated;
    op->is_trusted = writer->kernel->text.trusted;
    return op_intern(op, interned);
}
