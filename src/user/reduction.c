/* The text of a user's reduction or scan: its accumulator, its map and its reducer. */
#include "kernel/program.h"
#include "user/counters.h"
#include "user/source.h"
#include "user/tokens.h"

#include <stdio.h>
#include <string.h>

/* A reducer is not told which output it is making. Where post_map_expr asks, each accumulator
 * carries that place beside its value. */
static bool carries_place(const Writer *writer) {
    return writer->kernel->uses & USES_FINISHED_PLACE;
}

/* Ends a statement with the expression, as a value of the reduce_type. */
static void print_accumulator(const Writer *writer, const char *label, const char *expression,
                              Text *out) {
    const char *rest = expression;
    bool braced = token_is(token_next(&rest), "{");
    text_append(out, braced ? "_type_reduce" : "static_cast<_type_reduce>(");
    writer_print_code(writer, label, expression, braced ? ";" : ");", out);
}

static void write_map(Writer *writer, Port accumulator) {
    OpDefinition *op = &writer->op;
    Text *out = &writer->text;
    op->form = OP_STATEMENTS;
    op->ports[op->input_count + op->output_count++] = accumulator;
    text_append(out, "GPUOPS_INLINE void _run(");
    writer_print_inputs(writer, 0, op->input_count, ", ", out);
    text_append(out, ", _Accumulator &" FEED_PREFIX "mapped) {\n");
    counters_print(writer, KNOWS_ELEMENT, out);
    text_append(out, or_nothing(writer->kernel->text.prologue));
    if (carries_place(writer))
        text_append(out, "    " FEED_PREFIX "mapped.place = " FEED_PREFIX "output;\n");
    text_printf(out, "    " FEED_PREFIX "mapped%s = ", carries_place(writer) ? ".value" : "");
    const Parameter *first = &writer->signature->parameters[0];
    char first_element[NAME_BYTES + 4];
    snprintf(first_element, sizeof first_element, "%s%s", first->name,
             writer_passes_whole(writer, 0) ? "[i]" : "");
    const char *map_expr = writer->kernel->text.map_expr;
    print_accumulator(writer, "map_expr", map_expr ? map_expr : first_element, out);
    text_append(out, "    }\n}\n");
}

/* Text that does not name the only output is its value. */
static void print_post_map(const Writer *writer, const OpDefinition *reducer, Text *out) {
    const UserText *text = &writer->kernel->text;
    const char *name = writer->signature->parameters[writer->kernel->input_count].name;
    name = text->result ? text->result : strcmp(name, "a") == 0 ? "_out" : name;
    bool has_one_output = text->epilogue ? text->result != NULL : reducer->output_count == 1;
    if (!has_one_output || text_mentions(text->post_map_expr, name)) {
        writer_print_statements(writer, "post_map_expr", text->post_map_expr, out);
        return;
    }
    if (text->result)
        text_printf(out, "    %s = gpuops::cast<decltype(%s)>(", name, name);
    else
        text_printf(out, "    %s = gpuops::cast<%s>(", name,
                    reducer->ports[reducer->input_count].ctype);
    if (text->post_map_expr)
        writer_print_code(writer, "post_map_expr", text->post_map_expr, ");", out);
    else
        text_append(out, "a);\n");
    text_append(out, or_nothing(text->epilogue));
}

static void print_method(const Writer *writer, const char *head, const char *label,
                         const char *expression, Text *out) {
    text_printf(out, "    GPUOPS_INLINE _type_reduce %s const {\n", head);
    counters_print(writer, KNOWS_SIZES, out);
    text_append(out, "        return ");
    print_accumulator(writer, label, expression, out);
    text_append(out, "    }\n    }\n");
}

static void write_reducer(Writer *writer, OpDefinition *reducer) {
    const UserText *text = &writer->kernel->text;
    Text *out = &writer->reducer_text;
    bool is_placed = carries_place(writer);
    reducer->input_count = writer->op.uniform_count;
    memcpy(reducer->ports, writer->op.ports, (size_t)reducer->input_count * sizeof(Port));
    text_append(out, "struct _Reducer {\n    ");
    writer_print_inputs(writer, 0, reducer->input_count, ";\n    ", out);
    text_append(out, ";\n");
    print_method(writer, is_placed ? "neutral_value()" : "neutral()", "neutral", text->neutral,
                 out);
    print_method(writer, "combine(_type_reduce a, _type_reduce b)",
                 text->scan_expr ? "scan_expr" : "reduce_expr", text->reduce_expr, out);
    if (is_placed)
        text_append(out, "    GPUOPS_PLACED_METHODS\n");
    text_printf(out, "    GPUOPS_INLINE void finish(%s_type_reduce a",
                is_placed ? "long long " FEED_PREFIX "output, " : "");
    writer_add_outputs(writer, reducer, true, out);
    text_append(out, ") const {\n");
    counters_print(writer, is_placed ? KNOWS_OUTPUT : KNOWS_SIZES, out);
    text_append(out, or_nothing(text->locals));
    print_post_map(writer, reducer, out);
    text_append(out, "    }\n    }\n};\n");
}

static void make_opaque(Writer *writer, OpDefinition *reducer) {
    reducer->accumulator = (Port){NULL, "_op0::_Accumulator"};
    reducer->accumulator_bytes = OPAQUE_ACCUMULATOR_BYTES;
    text_printf(&writer->text,
                "static_assert(sizeof(_Accumulator) <= %d, \"a reduce_type this large must be a "
                "dtype\");\n",
                OPAQUE_ACCUMULATOR_BYTES);
}

/* A kernel whose accumulator is no dtype is isolated, so its op is the first. */
static Status write_accumulator(Writer *writer, OpDefinition *reducer) {
    int type = writer->kernel->accumulator_type;
    const Dtype *dtype = NULL;
    const char *ctype = "_op0::_type_reduce";
    if (type == NO_TYPE) {
        text_append(&writer->text, "typedef");
        user_source_print("reduce_type", writer->kernel->text.reduce_type, " _type_reduce;",
                          &writer->text);
    } else if (signature_resolve(writer->signature, type, writer->placeholders, &dtype) ==
               STATUS_OK) {
        ctype = writer_type_ctype(writer, type, dtype);
        reducer->accumulator = (Port){dtype, ctype};
        reducer->accumulator_bytes = dtype->itemsize;
        writer_name_dtype(writer, dtype);
        text_printf(&writer->text, "typedef %s _type_reduce;\n", ctype);
    } else {
        return FAIL("reduce_type: %s", status_message());
    }
    text_printf(&writer->text, "typedef %s _Accumulator;\n",
                carries_place(writer) ? "gpuops::Placed<_type_reduce>" : "_type_reduce");
    if (type == NO_TYPE || carries_place(writer))
        make_opaque(writer, reducer);
    writer_open_text(writer, &writer->reducer_text);
    text_printf(&writer->reducer_text, "typedef %s _type_reduce;\n", ctype);
    return STATUS_OK;
}

Status writer_define_reduction(Writer *writer) {
    OpDefinition reducer = {.form = OP_REDUCER,
                            .combines_plainly = user_kernel_combines_plainly(writer->kernel)};
    TRY(write_accumulator(writer, &reducer));
    write_map(writer, reducer.accumulator);
    write_reducer(writer, &reducer);
    writer_close_text(writer, &writer->reducer_text);
    return writer_intern(writer, &reducer, &writer->reducer_text, &writer->variant->reducer);
}
