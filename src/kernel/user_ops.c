#include "kernel/user_ops.h"

#include "kernel/conditionals.h"
#include "kernel/module.h"
#include "kernel/program.h"
#include "kernel/tokens.h"
#include "kernel/user_records.h"
#include "kernel/user_source.h"

#include <stdio.h>
#include <string.h>

enum { CTYPE_BYTES = 2 * NAME_BYTES + 32 };

typedef struct {
    const UserKernel *kernel;
    const Signature *signature;
    const Dtype *const *placeholders;
    const RecordNames *records;
    Variant *variant;
    OpDefinition op; /* for each element */
    char whole_ctypes[MAX_PARAMETERS][CTYPE_BYTES];
    Text title, preamble, registered, text, reducer_text;
} Writer;

static const char *ctype_of(const Writer *writer, const Dtype *dtype) {
    return records_ctype_in(writer->records, dtype, writer->kernel->text.preamble);
}

static const char *type_ctype(const Writer *writer, int type, const Dtype *dtype) {
    const Type *own = &writer->signature->types[type];
    return own->form == TYPE_FIXED ? own->fixed.ctype : ctype_of(writer, dtype);
}

static bool has_narrow_parameter(const Writer *writer) {
    for (int k = 0; k < writer->signature->parameter_count; k++) {
        const Dtype *dtype = writer->variant->dtypes[k];
        if (dtype->kind == KIND_FLOAT && dtype->itemsize == 2)
            return true;
    }
    return false;
}

static void print_code(const Writer *writer, const char *label, const char *code,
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

static void name_dtype(Writer *writer, const Dtype *dtype) {
    OpDefinition *op = &writer->op;
    for (int k = 0; k < op->named_dtype_count; k++)
        if (op->named_dtypes[k] == dtype)
            return;
    if (dtype && dtype->declaration && op->named_dtype_count < MAX_NAMED_DTYPES)
        op->named_dtypes[op->named_dtype_count++] = dtype;
}

/* A named struct is declared in any kernel whose text mentions it. */
static void name_records_in(Writer *writer, const char *text) {
    for (NamedDtype found; records_next_mention(writer->records, &text, &found);) {
        name_dtype(writer, found.dtype);
        if (!records_may_declare(writer->kernel->text.preamble, found.ctype))
            records_print_registered(found, NULL, &writer->registered);
    }
}

static void write_registered(Writer *writer) {
    const Signature *signature = writer->signature;
    for (const Type *type = signature->types; type < signature->types + signature->type_count;
         type++)
        if (type->form == TYPE_FIXED)
            records_print_registered(type->fixed, writer->kernel->text.preamble,
                                     &writer->registered);
    for (int k = 0; k < signature->placeholder_count; k++) {
        const Dtype *dtype = writer->placeholders[k];
        if (dtype)
            records_print_registered((NamedDtype){dtype, ctype_of(writer, dtype)},
                                     writer->kernel->text.preamble, &writer->registered);
    }
    writer->preamble.failed |= writer->registered.failed;
    if (writer->registered.length > 0)
        text_append(&writer->preamble, writer->registered.data);
}

static Port parameter_port(Writer *writer, int k) {
    const Parameter *parameter = &writer->signature->parameters[k];
    const Dtype *dtype = writer->variant->dtypes[k];
    const char *ctype = type_ctype(writer, parameter->type, dtype);
    if (!parameter_is_whole(parameter))
        return (Port){dtype, ctype};
    name_dtype(writer, dtype);
    const char *constness = parameter_is_written(parameter) ? "" : "const ";
    bool strided = writer->variant->arguments[k].kind == ARGUMENT_STRIDED;
    if (parameter->is_pointer)
        snprintf(writer->whole_ctypes[k], CTYPE_BYTES, "%s%s *", constness, ctype);
    else
        snprintf(writer->whole_ctypes[k], CTYPE_BYTES, "gpuops::Raw%s<%s%s>",
                 strided ? "Strided" : "Contiguous", constness, ctype);
    return (Port){NULL, writer->whole_ctypes[k]};
}

static void add_input(Writer *writer, int feed) {
    writer->variant->feeds[writer->op.input_count] = feed;
    writer->op.ports[writer->op.input_count++] =
        feed >= 0 ? parameter_port(writer, feed) : port_of(dtype_of(DTYPE_INT64));
}

/* What is the same for every element comes first. */
static void add_inputs(Writer *writer) {
    const Parameter *parameters = writer->signature->parameters;
    const Argument *arguments = writer->variant->arguments;
    for (int k = 0; k < writer->signature->parameter_count; k++)
        if (parameter_is_whole(&parameters[k]) ||
            (!parameters[k].is_output && !argument_is_array(&arguments[k])))
            add_input(writer, k);
    add_input(writer, FEED_LENGTH);
    writer->op.uniform_count = writer->op.input_count;
    for (int k = 0; k < writer->kernel->input_count; k++)
        if (!parameter_is_whole(&parameters[k]) && argument_is_array(&arguments[k]))
            add_input(writer, k);
    if (writer->kernel->uses_position)
        add_input(writer, FEED_POSITION);
}

/* Adds the output ports to `op`, and prints each as ", type &name". */
static void add_outputs(Writer *writer, OpDefinition *op, bool hides_a_and_b, Text *out) {
    for (int k = writer->kernel->input_count; k < writer->signature->parameter_count; k++) {
        const Parameter *parameter = &writer->signature->parameters[k];
        if (parameter_is_whole(parameter))
            continue;
        Port port = op->ports[op->input_count + op->output_count++] = parameter_port(writer, k);
        bool hidden = hides_a_and_b && strcmp(parameter_variable(parameter), "a") == 0;
        text_printf(out, ", %s &%s", port.ctype, hidden ? "_out" : parameter_variable(parameter));
    }
}

static const char *feed_name(const Writer *writer, int feed) {
    return feed >= 0             ? parameter_variable(&writer->signature->parameters[feed])
           : feed == FEED_LENGTH ? "n"
                                 : "i";
}

static void print_inputs(const Writer *writer, int first, int end, const char *separator,
                         Text *out) {
    for (int input = first; input < end; input++) {
        int feed = writer->variant->feeds[input];
        bool by_reference =
            feed >= 0 && writer->signature->parameters[feed].is_raw && separator[0] == ',';
        text_printf(out, "%s%s const %s%s", input > first ? separator : "",
                    writer->op.ports[input].ctype, by_reference ? "&" : "",
                    feed_name(writer, feed));
    }
}

/* A type that the preamble declares can only be named after it. */
static void print_typedefs(const Writer *writer, bool before_preamble, Text *out) {
    for (int k = 0; k < writer->signature->placeholder_count; k++) {
        const Dtype *dtype = writer->placeholders[k];
        if (dtype && (!before_preamble || ctype_of(writer, dtype) == dtype->ctype))
            text_printf(out, "typedef %s %s;\n", ctype_of(writer, dtype),
                        writer->signature->placeholders[k]);
    }
}

static void write_title(Writer *writer) {
    text_append(&writer->title, "the kernel text");
    int listed = 0;
    for (int k = 0; k < writer->signature->placeholder_count; k++)
        if (writer->placeholders[k])
            text_printf(&writer->title, "%s%s = %s", listed++ ? ", " : " (",
                        writer->signature->placeholders[k], writer->placeholders[k]->name);
    text_append(&writer->title, listed ? ")" : "");
}

static void write_preamble(Writer *writer) {
    const UserText *text = &writer->kernel->text;
    OpDefinition *op = &writer->op;
    op->option_count =
        user_source_defines(text->options, text->option_count, op->options, &writer->preamble);
    if (!text->preamble)
        return;
    print_typedefs(writer, true, &writer->preamble);
    print_code(writer, "preamble", text->preamble, "", &writer->preamble);
    /* An included file that has changed makes this another op. */
    Source source = {
        .text = text->preamble, .options = op->options, .option_count = op->option_count};
    uint64_t digest = module_includes_digest(&source);
    if (digest != 0)
        text_printf(&writer->preamble, "// included files: %016llx\n", (unsigned long long)digest);
}

#define DECLARE_IND "    [[maybe_unused]] const gpuops::Length _ind = {n};\n"

static const char *or_nothing(const char *text) {
    return text ? text : "";
}

/* The loop of one turn gives `continue` its meaning, and the lambda keeps `return` from skipping
 * the epilogue. */
static void print_statements(const Writer *writer, const char *label, const char *statements,
                             Text *out) {
    const UserText *text = &writer->kernel->text;
    text_append(out, text->epilogue ? "    [&] { do {" : "    do {");
    print_code(writer, label, statements, ";", out);
    text_append(out, text->epilogue ? "    } while (false); }();\n" : "    } while (false);\n");
    text_append(out, or_nothing(text->epilogue));
}

static void print_operation(const Writer *writer, Text *out) {
    const UserText *text = &writer->kernel->text;
    text_printf(out, "%s%s", or_nothing(text->locals), or_nothing(text->prologue));
    print_statements(writer, "operation", text->operation, out);
}

static void write_elementwise(Writer *writer) {
    const UserText *text = &writer->kernel->text;
    OpDefinition *op = &writer->op;
    Text *out = &writer->text;
    op->form = text->loop_prep || text->after_loop ? OP_SCOPED : OP_STATEMENTS;
    if (op->form == OP_STATEMENTS) {
        text_append(out, "GPUOPS_INLINE void _run(");
        print_inputs(writer, 0, op->input_count, ", ", out);
        add_outputs(writer, op, false, out);
        text_append(out, ") {\n" DECLARE_IND);
        print_operation(writer, out);
    } else {
        text_append(out, "template <class _Loop> GPUOPS_INLINE void _enter(");
        print_inputs(writer, 0, op->uniform_count, ", ", out);
        text_append(out, ", _Loop _loop) {\n" DECLARE_IND);
        print_code(writer, "loop_prep", or_nothing(text->loop_prep), ";", out);
        text_append(out, "    _loop([&](");
        print_inputs(writer, op->uniform_count, op->input_count, ", ", out);
        add_outputs(writer, op, false, out);
        text_append(out, ") {\n");
        print_operation(writer, out);
        text_append(out, "    });");
        print_code(writer, "after_loop", or_nothing(text->after_loop), ";", out);
    }
    text_append(out, "}\n");
}

/* Ends a statement with the expression, as an accumulator. */
static void print_accumulator(const Writer *writer, const char *label, const char *expression,
                              Text *out) {
    const char *rest = expression;
    bool braced = token_is(token_next(&rest), "{");
    text_append(out, braced ? "_Accumulator" : "static_cast<_Accumulator>(");
    print_code(writer, label, expression, braced ? ";" : ");", out);
}

static void write_map(Writer *writer, Port accumulator) {
    OpDefinition *op = &writer->op;
    Text *out = &writer->text;
    op->form = OP_STATEMENTS;
    op->ports[op->input_count + op->output_count++] = accumulator;
    text_append(out, "GPUOPS_INLINE void _run(");
    print_inputs(writer, 0, op->input_count, ", ", out);
    text_printf(out, ", _Accumulator &_mapped) {\n" DECLARE_IND "%s    _mapped = ",
                or_nothing(writer->kernel->text.prologue));
    const Parameter *first = &writer->signature->parameters[0];
    char first_element[NAME_BYTES + 4];
    snprintf(first_element, sizeof first_element, "%s%s", first->name,
             parameter_is_whole(first) ? "[i]" : "");
    const char *map_expr = writer->kernel->text.map_expr;
    print_accumulator(writer, "map_expr", map_expr ? map_expr : first_element, out);
    text_append(out, "}\n");
}

/* Text that does not name the only output is its value. */
static void print_post_map(const Writer *writer, const OpDefinition *reducer, Text *out) {
    const UserText *text = &writer->kernel->text;
    const char *name = writer->signature->parameters[writer->kernel->input_count].name;
    name = text->result ? text->result : strcmp(name, "a") == 0 ? "_out" : name;
    bool has_one_output = text->epilogue ? text->result != NULL : reducer->output_count == 1;
    if (!has_one_output || text_mentions(text->post_map_expr, name)) {
        print_statements(writer, "post_map_expr", text->post_map_expr, out);
        return;
    }
    if (text->result)
        text_printf(out, "    %s = gpuops::cast<decltype(%s)>(", name, name);
    else
        text_printf(out, "    %s = gpuops::cast<%s>(", name,
                    reducer->ports[reducer->input_count].ctype);
    if (text->post_map_expr)
        print_code(writer, "post_map_expr", text->post_map_expr, ");", out);
    else
        text_append(out, "a);\n");
    text_append(out, or_nothing(text->epilogue));
}

static void write_reducer(Writer *writer, OpDefinition *reducer) {
    const UserText *text = &writer->kernel->text;
    Text *out = &writer->reducer_text;
    reducer->input_count = writer->op.uniform_count;
    memcpy(reducer->ports, writer->op.ports, (size_t)reducer->input_count * sizeof(Port));
    text_append(out, "struct _Reducer {\n    ");
    print_inputs(writer, 0, reducer->input_count, ";\n    ", out);
    text_append(out, ";\n    GPUOPS_INLINE _Accumulator neutral() const {\n        return ");
    print_accumulator(writer, "neutral", text->neutral, out);
    text_append(out, "    }\n    GPUOPS_INLINE _Accumulator combine(_Accumulator a, _Accumulator "
                     "b) const {\n        return ");
    print_accumulator(writer, text->scan_expr ? "scan_expr" : "reduce_expr", text->reduce_expr,
                      out);
    text_append(out, "    }\n    GPUOPS_INLINE void finish(_Accumulator a");
    add_outputs(writer, reducer, true, out);
    text_printf(out, ") const {\n" DECLARE_IND "%s", or_nothing(text->locals));
    print_post_map(writer, reducer, out);
    text_append(out, "    }\n};\n");
}

/* Only a kernel with a preamble has a type that is not a dtype. It runs alone, so its op is first.
 */
static Status write_accumulator(Writer *writer, OpDefinition *reducer) {
    int type = writer->kernel->accumulator_type;
    const Dtype *dtype = NULL;
    if (type == NO_TYPE) {
        reducer->accumulator = (Port){NULL, "_op0::_Accumulator"};
        reducer->accumulator_bytes = OPAQUE_ACCUMULATOR_BYTES;
        text_append(&writer->text, "typedef");
        user_source_print("reduce_type", writer->kernel->text.reduce_type, " _Accumulator;",
                          &writer->text);
        text_printf(&writer->text,
                    "static_assert(sizeof(_Accumulator) <= %d, \"a reduce_type this large must be "
                    "a dtype\");\n",
                    OPAQUE_ACCUMULATOR_BYTES);
    } else if (signature_resolve(writer->signature, type, writer->placeholders, &dtype) ==
               STATUS_OK) {
        reducer->accumulator = (Port){dtype, type_ctype(writer, type, dtype)};
        reducer->accumulator_bytes = dtype->itemsize;
        text_printf(&writer->text, "typedef %s _Accumulator;\n", reducer->accumulator.ctype);
    } else {
        return FAIL("reduce_type: %s", status_message());
    }
    print_typedefs(writer, false, &writer->reducer_text);
    text_printf(&writer->reducer_text, "typedef %s _Accumulator;\n", reducer->accumulator.ctype);
    return STATUS_OK;
}

static Status intern(const Writer *writer, OpDefinition *op, const Text *text, Op **interned) {
    TRY(text_status(&writer->title));
    TRY(text_status(&writer->preamble));
    TRY(text_status(text));
    op->text = text->data;
    op->label = writer->kernel->text.name;
    op->title = writer->title.data;
    op->alone = writer->kernel->alone;
    return op_intern(op, interned);
}

static Status define_ops(Writer *writer) {
    const UserText *text = &writer->kernel->text;
    const char *const parts[] = {text->preamble,      text->operation, text->loop_prep,
                                 text->after_loop,    text->map_expr,  text->reduce_expr,
                                 text->post_map_expr, text->neutral,   text->reduce_type,
                                 text->locals,        text->prologue,  text->epilogue};
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++) {
        name_records_in(writer, parts[k]);
        user_source_name_dtypes(parts[k], text->preamble, &writer->preamble);
    }
    write_title(writer);
    write_preamble(writer);
    write_registered(writer);
    writer->op.preamble = writer->preamble.data;
    writer->op.keep = text->keep;
    add_inputs(writer);
    print_typedefs(writer, false, &writer->text);
    if (text->reduce_expr) {
        OpDefinition reducer = {.form = OP_REDUCER};
        TRY(write_accumulator(writer, &reducer));
        write_map(writer, reducer.accumulator);
        write_reducer(writer, &reducer);
        TRY(intern(writer, &reducer, &writer->reducer_text, &writer->variant->reducer));
    } else {
        write_elementwise(writer);
    }
    return intern(writer, &writer->op, &writer->text, &writer->variant->op);
}

Status user_ops_define(const UserKernel *kernel, const Dtype *const *placeholders,
                       const RecordNames *records, Variant *variant) {
    Writer writer = {.kernel = kernel,
                     .signature = &kernel->signature,
                     .placeholders = placeholders,
                     .records = records,
                     .variant = variant};
    Status status = define_ops(&writer);
    text_free(&writer.title);
    text_free(&writer.preamble);
    text_free(&writer.registered);
    text_free(&writer.text);
    text_free(&writer.reducer_text);
    return status;
}
