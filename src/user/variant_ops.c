#include "user/variant_ops.h"

#include "kernel/module.h"
#include "kernel/program.h"
#include "kernel/source_key.h"
#include "user/counters.h"
#include "user/implied_headers.h"
#include "user/records.h"
#include "user/scoped_preamble.h"
#include "user/source.h"
#include "user/writer.h"

/* A named struct is declared in any kernel whose text mentions it. */
static void name_records_in(Writer *writer, const char *text) {
    for (NamedDtype found; records_next_mention(writer->records, &text, &found);) {
        writer_name_dtype(writer, found.dtype);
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
            records_print_registered((NamedDtype){dtype, writer_ctype_of(writer, dtype)},
                                     writer->kernel->text.preamble, &writer->registered);
    }
    writer->preamble.failed |= writer->registered.failed;
    if (writer->registered.length > 0)
        text_append(&writer->preamble, writer->registered.data);
}

static void add_input(Writer *writer, int feed) {
    writer->variant->feeds[writer->op.input_count] = feed;
    writer->op.ports[writer->op.input_count++] =
        feed >= 0 ? writer_parameter_port(writer, feed) : port_of(dtype_of(DTYPE_INT64));
}

/* What is the same for every element comes first. */
static void add_inputs(Writer *writer) {
    const Parameter *parameters = writer->signature->parameters;
    const ArgumentType *arguments = writer->variant->arguments;
    for (int k = 0; k < writer->signature->parameter_count; k++)
        if (parameter_is_whole(&parameters[k]) ||
            (!parameters[k].is_output && !argument_is_array(&arguments[k])))
            add_input(writer, k);
    add_input(writer, FEED_LENGTH);
    if (writer->kernel->uses & USES_OUTPUT_COUNT)
        add_input(writer, FEED_OUTPUT_COUNT);
    for (int axis = 0; axis < writer->variant->ranks.all; axis++)
        add_input(writer, FEED_FIRST_EXTENT - axis);
    writer->op.uniform_count = writer->op.input_count;
    for (int k = 0; k < writer->kernel->input_count; k++)
        if (!parameter_is_whole(&parameters[k]) && argument_is_array(&arguments[k]))
            add_input(writer, k);
    if (writer->kernel->uses_position)
        add_input(writer, FEED_POSITION);
    if (writer->kernel->uses & USES_PLACES)
        add_input(writer, FEED_OUTPUT_POSITION);
}

/* Each broadcast array and each position is a walk of the kernel. */
static Status check_walks(const Writer *writer) {
    int walks = writer->op.input_count - writer->op.uniform_count;
    for (int k = writer->kernel->input_count; k < writer->signature->parameter_count; k++)
        walks += !parameter_is_whole(&writer->signature->parameters[k]);
    return walks <= MAX_WALKS ? STATUS_OK
                              : FAIL("a kernel that may use i has at most %d arrays that are not "
                                     "raw or pointers",
                                     MAX_WALKS - 1);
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

/* The headers that the text takes for granted, and then the macros of its options. */
static void write_definitions(Writer *writer, const char *const *pieces) {
    const UserText *text = &writer->kernel->text;
    Text defines = {0}, all = {0};
    writer->op.option_count =
        user_source_defines(text->options, text->option_count, writer->op.options, &defines);
    for (int k = TEXT_PIECES - 1; k > 0; k--)
        text_printf(&all, "%s\n", or_nothing(pieces[k]));
    size_t file_scope = all.length;
    text_printf(&all, "%s%s", text_string(&defines), or_nothing(text->preamble));
    if (writer->kernel->uses & (USES_RAW_SHAPES | USES_AXES))
        text_append(&writer->preamble, "#include <cupy/carray.cuh>\n");
    if (!all.failed)
        implied_headers_print(all.data, all.data + file_scope, &writer->preamble);
    if (defines.length > 0)
        text_append(&writer->preamble, defines.data);
    writer->preamble.failed |= defines.failed || all.failed;
    text_free(&defines);
    text_free(&all);
}

static void write_preamble(Writer *writer) {
    const UserText *text = &writer->kernel->text;
    OpDefinition *op = &writer->op;
    if (!text->preamble)
        return;
    if (!writer->is_isolated) {
        scoped_preamble_declare(text->preamble, &writer->preamble);
        return;
    }
    writer_print_typedefs(writer, true, &writer->preamble);
    writer_print_code(writer, "preamble", text->preamble, "", &writer->preamble);
    /* An included file that has changed makes this another op. */
    Source source = {
        .text = text->preamble, .options = op->options, .option_count = op->option_count};
    uint64_t digest = module_includes_digest(&source);
    if (digest != 0)
        text_printf(&writer->preamble, SOURCE_INCLUDES_LINE "%016llx\n",
                    (unsigned long long)digest);
}

static void print_operation(const Writer *writer, Text *out) {
    const UserText *text = &writer->kernel->text;
    counters_print(writer, KNOWS_ELEMENT, out);
    text_printf(out, "%s%s", or_nothing(text->locals), or_nothing(text->prologue));
    writer_print_statements(writer, "operation", text->operation, out);
    text_append(out, "    }\n");
}

static void write_elementwise(Writer *writer) {
    const UserText *text = &writer->kernel->text;
    OpDefinition *op = &writer->op;
    Text *out = &writer->text;
    op->form = text->loop_prep || text->after_loop ? OP_SCOPED : OP_STATEMENTS;
    if (op->form == OP_STATEMENTS) {
        text_append(out, "GPUOPS_INLINE void _run(");
        writer_print_inputs(writer, 0, op->input_count, ", ", out);
        writer_add_outputs(writer, op, false, out);
        text_append(out, ") {\n");
        print_operation(writer, out);
    } else {
        text_append(out, "template <class _Loop> GPUOPS_INLINE void _enter(");
        writer_print_inputs(writer, 0, op->uniform_count, ", ", out);
        text_append(out, ", _Loop " FEED_PREFIX "loop) {\n");
        counters_print(writer, KNOWS_SIZES, out);
        writer_print_code(writer, "loop_prep", or_nothing(text->loop_prep), ";", out);
        text_append(out, "    " FEED_PREFIX "loop([&](");
        writer_print_inputs(writer, op->uniform_count, op->input_count, ", ", out);
        writer_add_outputs(writer, op, false, out);
        text_append(out, ") {\n");
        print_operation(writer, out);
        text_append(out, "    });");
        writer_print_code(writer, "after_loop", or_nothing(text->after_loop), ";", out);
        text_append(out, "    }\n");
    }
    text_append(out, "}\n");
}

/* A record that the preamble declares is a port's type, and so must be seen from outside. */
static bool preamble_may_declare_record(const Writer *writer) {
    const char *rest = writer->kernel->text.preamble;
    NamedDtype found;
    while (records_next_mention(writer->records, &rest, &found))
        if (records_may_declare(writer->kernel->text.preamble, found.ctype))
            return true;
    return false;
}

static Status define_ops(Writer *writer) {
    const UserText *text = &writer->kernel->text;
    const char *parts[TEXT_PIECES];
    user_text_list_pieces(text, parts);
    for (int k = 0; k < TEXT_PIECES; k++) {
        name_records_in(writer, parts[k]);
        user_source_name_dtypes(parts[k], text->preamble, &writer->preamble);
    }
    writer->is_isolated = writer->kernel->is_isolated || preamble_may_declare_record(writer);
    write_title(writer);
    write_definitions(writer, parts);
    write_preamble(writer);
    write_registered(writer);
    writer->op.preamble = writer->preamble.data;
    writer->op.keep = text->keep;
    add_inputs(writer);
    TRY(check_walks(writer));
    writer->op.extra_work = user_kernel_work(writer->kernel);
    writer_open_text(writer, &writer->text);
    if (text->reduce_expr)
        TRY(writer_define_reduction(writer));
    else
        write_elementwise(writer);
    writer_close_text(writer, &writer->text);
    return writer_intern(writer, &writer->op, &writer->text, &writer->variant->op);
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
