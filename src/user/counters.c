#include "user/counters.h"

#include "user/outline.h"

#include <stdio.h>
#include <string.h>

static bool is_hidden(const UserKernel *kernel, const char *name) {
    for (int k = 0; k < kernel->signature.parameter_count; k++)
        if (strcmp(parameter_variable(&kernel->signature.parameters[k]), name) == 0)
            return true;
    return kernel->text.preamble && outline_declares(kernel->text.preamble, name);
}

/* A macro of the preamble may use the name on a piece's behalf. */
static bool piece_uses(const UserKernel *kernel, const char *piece, const char *name) {
    const char *preamble = kernel->text.preamble;
    return !is_hidden(kernel, name) &&
           (text_uses_undeclared(piece, name) ||
            (piece && text_mentions(preamble, "define") && text_uses_undeclared(preamble, name)));
}

static bool any_piece(const UserKernel *kernel, bool (*holds)(const char *, const char *),
                      const char *name) {
    const char *pieces[TEXT_PIECES];
    user_text_list_pieces(&kernel->text, pieces);
    for (int k = 0; k < TEXT_PIECES; k++)
        if (holds(pieces[k], name))
            return true;
    return false;
}

static bool uses(const UserKernel *kernel, const char *name) {
    return !is_hidden(kernel, name) && any_piece(kernel, text_uses_undeclared, name);
}

static bool is_more_than_sized(const char *text, const char *name) {
    while (text && *text) {
        if (!token_is(token_next(&text), name))
            continue;
        if (!token_is(token_next(&text), ".") || !token_is(token_next(&text), "size"))
            return true;
    }
    return false;
}

static bool indexes_with(const UserKernel *kernel, const char *name) {
    return !is_hidden(kernel, name) && any_piece(kernel, is_more_than_sized, name);
}

/* Whether some subscript is a list in braces, or a name that is itself declared as an array. */
static bool subscripts_by_list(const char *text, const char *unused) {
    (void)unused;
    for (const char *rest = text; rest && *rest;) {
        if (!token_is(token_next(&rest), "["))
            continue;
        const char *ahead = rest;
        Token first = token_next(&ahead);
        if (token_is(first, "{") || (token_is_name(first) && token_is(token_next(&ahead), "]") &&
                                     text_declares_array(text, first)))
            return true;
    }
    return false;
}

static bool asks_for_shapes(const UserKernel *kernel) {
    static const char *const members[] = {"shape", "strides", "ndim", "c_contiguous", "index_t"};
    bool asks = any_piece(kernel, subscripts_by_list, NULL) || uses(kernel, "CArray") ||
                any_piece(kernel, text_calls_member, "data");
    for (size_t k = 0; k < sizeof members / sizeof *members; k++)
        asks |= any_piece(kernel, text_names_member, members[k]);
    return asks;
}

static bool has_raw_parameter(const UserKernel *kernel) {
    for (int k = 0; k < kernel->signature.parameter_count; k++)
        if (kernel->signature.parameters[k].is_raw)
            return true;
    return false;
}

/* In CuPy `_raw_y` is the whole of a broadcast parameter `y`. Here it has only the shape. */
static bool uses_whole_of(const UserKernel *kernel, int k, char name[NAME_BYTES + 8]) {
    snprintf(name, NAME_BYTES + 8, "_raw_%s", kernel->signature.parameters[k].name);
    return !kernel->text.reduce_expr && !kernel->signature.parameters[k].is_raw &&
           uses(kernel, name);
}

static unsigned study_reduction(const UserKernel *kernel) {
    const char *post_map = kernel->text.post_map_expr;
    bool has_axes = indexes_with(kernel, "_in_ind") || indexes_with(kernel, "_out_ind");
    bool numbers_outputs = piece_uses(kernel, post_map, "_i") ||
                           (has_axes && is_more_than_sized(post_map, "_out_ind"));
    bool has_places = has_axes || uses(kernel, "_i") || uses(kernel, "_j") || uses(kernel, "_J");
    bool has_sizes = has_places || uses(kernel, "_in_ind") || uses(kernel, "_out_ind");
    return (has_sizes ? USES_OUTPUT_COUNT : 0) | (has_places ? USES_PLACES : 0) |
           (has_axes ? USES_AXES : 0) | (numbers_outputs ? USES_FINISHED_PLACE : 0);
}

void counters_study(UserKernel *kernel) {
    char name[NAME_BYTES + 8];
    if (kernel->text.reduce_expr)
        kernel->uses = kernel->text.scan_expr ? 0 : study_reduction(kernel);
    else
        kernel->uses = indexes_with(kernel, "_ind") ? USES_AXES : 0;
    for (int k = 0; k < kernel->signature.parameter_count; k++)
        kernel->uses |= uses_whole_of(kernel, k, name) ? USES_AXES : 0;
    if (has_raw_parameter(kernel) && (kernel->uses & USES_AXES || asks_for_shapes(kernel)))
        kernel->uses |= USES_RAW_SHAPES;
}

static void print_integer(const Writer *writer, const char *name, const char *value, Text *out) {
    if (!is_hidden(writer->kernel, name))
        text_printf(out, "    [[maybe_unused]] const long long %s = %s;\n", name, value);
}

static void print_length(const Writer *writer, const char *name, const char *value, Text *out) {
    if (!is_hidden(writer->kernel, name))
        text_printf(out, "    [[maybe_unused]] const gpuops::Length %s = {%s};\n", name, value);
}

/* Over the last `count` of the call's axes, at the flat position `place` unless that is NULL. */
static void print_indexer(const Writer *writer, const char *name, int count, const char *place,
                          Text *out) {
    if (is_hidden(writer->kernel, name))
        return;
    int ndim = writer->variant->ranks.all;
    text_printf(out, "    [[maybe_unused]] CIndexer<%d> %s{", count, name);
    for (int axis = ndim - count; axis < ndim; axis++)
        text_printf(out, FEED_PREFIX "extent%d, ", axis);
    text_append(out, "};\n");
    if (place)
        text_printf(out, "    %s.set(%s);\n", name, place);
}

/* CuPy numbers a reduction's input with the reduced axes first. */
static void print_for_reduction(const Writer *writer, Knowledge knowledge, Text *out) {
    unsigned used = writer->kernel->uses;
    bool knows_output =
        knowledge == KNOWS_OUTPUT || (knowledge == KNOWS_ELEMENT && used & USES_PLACES);
    const char *output = knows_output ? FEED_PREFIX "output" : NULL;
    const char *element = knows_output && knowledge == KNOWS_ELEMENT
                              ? "i * " FEED_PREFIX "outputs + " FEED_PREFIX "output"
                              : NULL;
    if (output)
        print_integer(writer, "_i", output, out);
    if (element) {
        print_integer(writer, "_j", element, out);
        print_integer(writer, "_J", "i", out);
    }
    if (used & USES_AXES) {
        print_indexer(writer, "_in_ind", writer->variant->ranks.all, element, out);
        print_indexer(writer, "_out_ind", writer->variant->ranks.kept, output, out);
    } else if (used & USES_OUTPUT_COUNT) {
        print_length(writer, "_in_ind", FEED_PREFIX "length * " FEED_PREFIX "outputs", out);
        print_length(writer, "_out_ind", FEED_PREFIX "outputs", out);
    }
}

void counters_print(const Writer *writer, Knowledge knowledge, Text *out) {
    const UserKernel *kernel = writer->kernel;
    int ndim = writer->variant->ranks.all;
    char name[NAME_BYTES + 8];
    /* Inside a loop_prep's scope `n` has been declared already, perhaps by that text. */
    if (knowledge != KNOWS_ELEMENT || !(kernel->text.loop_prep || kernel->text.after_loop))
        print_integer(writer, "n", FEED_PREFIX "length", out);
    if (kernel->uses & USES_AXES && !kernel->text.reduce_expr)
        print_indexer(writer, "_ind", ndim, knowledge == KNOWS_ELEMENT ? "i" : NULL, out);
    else
        print_length(writer, "_ind", FEED_PREFIX "length", out);
    for (int k = 0; k < kernel->signature.parameter_count; k++)
        if (uses_whole_of(kernel, k, name))
            print_indexer(writer, name, ndim, NULL, out);
    if (kernel->text.reduce_expr)
        print_for_reduction(writer, knowledge, out);
    text_append(out, "    {\n");
}
