#include "user/kernel.h"

#include "user/tokens.h"
#include "user/variant_ops.h"

#include <string.h>

void user_text_list_pieces(const UserText *text, const char *pieces[TEXT_PIECES]) {
    const char *const all[TEXT_PIECES] = {text->preamble,      text->operation, text->loop_prep,
                                          text->after_loop,    text->map_expr,  text->reduce_expr,
                                          text->post_map_expr, text->neutral,   text->locals,
                                          text->reduce_type,   text->prologue,  text->epilogue};
    memcpy(pieces, all, sizeof all);
}

static Status parse_pointer_style(UserKernel *kernel, const RecordNames *records) {
    Signature *signature = &kernel->signature;
    TRY(signature_add_parameters(signature, kernel->text.arguments, false, records));
    kernel->input_count = signature->parameter_count;
    const Parameter *first = signature->parameters;
    while (first < signature->parameters + kernel->input_count && !first->is_pointer)
        first++;
    if (first == signature->parameters + kernel->input_count)
        return FAIL(
            "arguments declares no pointer: for value style, give in_params and out_params");
    if (!kernel->text.reduce_expr)
        return STATUS_OK;
    int type = first->type;
    if (kernel->text.dtype_out &&
        signature_add_type(signature, kernel->text.dtype_out, records, &type) != STATUS_OK)
        return FAIL("dtype_out: %s", status_message());
    return signature_add_parameter(signature, "_out", type, true);
}

static Status parse_value_style(UserKernel *kernel, const RecordNames *records) {
    Signature *signature = &kernel->signature;
    TRY(signature_add_parameters(signature, kernel->text.in_params, false, records));
    kernel->input_count = signature->parameter_count;
    return signature_add_parameters(signature, kernel->text.out_params, true, records);
}

static Status parse_scan(UserKernel *kernel, const RecordNames *records) {
    Signature *signature = &kernel->signature;
    int type = 0;
    if (signature_add_type(signature, kernel->text.dtype, records, &type) != STATUS_OK)
        return FAIL("dtype: %s", status_message());
    kernel->text.reduce_expr = kernel->text.scan_expr;
    kernel->input_count = 1;
    TRY(signature_add_parameter(signature, "input", type, false));
    return signature_add_parameter(signature, "output", type, true);
}

/* The preamble may declare a type that is no dtype, or a letter that is no parameter's type. */
static Status parse_reduce_type(UserKernel *kernel, const RecordNames *records) {
    Signature extended = kernel->signature;
    Status status =
        signature_add_type(&extended, kernel->text.reduce_type, records, &kernel->accumulator_type);
    bool is_new_letter = extended.placeholder_count > kernel->signature.placeholder_count;
    if (kernel->text.preamble && (status != STATUS_OK || is_new_letter)) {
        kernel->accumulator_type = NO_TYPE;
        return STATUS_OK;
    }
    kernel->signature = extended;
    return status == STATUS_OK ? STATUS_OK : FAIL("reduce_type: %s", status_message());
}

static Status check_reduction(UserKernel *kernel, const RecordNames *records) {
    Signature *signature = &kernel->signature;
    int outputs = signature->parameter_count - kernel->input_count;
    if (kernel->input_count == 0 || outputs == 0)
        return FAIL("a reduction needs an input and an output");
    if (outputs > 1 && !kernel->text.post_map_expr)
        return FAIL("a reduction with several outputs needs a post_map_expr that sets them");
    for (int k = kernel->input_count; k < signature->parameter_count; k++)
        if (parameter_is_whole(&signature->parameters[k]))
            return FAIL("a reduction's output \"%s\" cannot be raw or a pointer",
                        signature->parameters[k].name);
    kernel->accumulator_type = signature->parameters[kernel->input_count].type;
    return kernel->text.reduce_type ? parse_reduce_type(kernel, records) : STATUS_OK;
}

Status user_kernel_init(UserKernel *kernel, const RecordNames *records) {
    TRY(kernel->text.scan_expr   ? parse_scan(kernel, records)
        : kernel->text.arguments ? parse_pointer_style(kernel, records)
                                 : parse_value_style(kernel, records));
    if (kernel->text.reduce_expr)
        TRY(check_reduction(kernel, records));
    user_kernel_study(kernel);
    return kernel->text.pure ? user_kernel_check_pure(kernel) : STATUS_OK;
}

bool user_kernel_takes_array(const UserKernel *kernel, int parameter) {
    const UserText *text = &kernel->text;
    const Parameter *own = &kernel->signature.parameters[parameter];
    const char *pieces[] = {text->loop_prep, text->after_loop, text->reduce_expr,
                            text->post_map_expr, text->neutral};
    for (size_t k = 0; k < sizeof pieces / sizeof *pieces; k++)
        if (text_mentions(pieces[k], own->name))
            return false;
    return !text->arguments && !own->is_scalar && !own->is_raw;
}

bool user_kernel_may_set(const UserKernel *kernel, int output) {
    const UserText *text = &kernel->text;
    const char *name = kernel->signature.parameters[output].name;
    /* The only output of a reduction takes the total without being named. */
    if (text->reduce_expr && kernel->signature.parameter_count == kernel->input_count + 1)
        return true;
    const char *pieces[] = {text->operation, text->post_map_expr, text->loop_prep, text->after_loop,
                            text->preamble};
    for (size_t k = 0; k < sizeof pieces / sizeof *pieces; k++)
        if (text_mentions(pieces[k], name) || text_mentions(pieces[k], "include"))
            return true;
    for (int k = 0; k < text->option_count; k++)
        if (text_mentions(text->options[k], name))
            return true;
    return false;
}

/* Parameter k's placeholder, or -1 if its type is anything else. */
static int placeholder_of(const Signature *signature, int k) {
    const Type *type = &signature->types[signature->parameters[k].type];
    return type->form == TYPE_PLACEHOLDER ? type->of[0] : -1;
}

static bool has_array_for(const Signature *signature, const ArgumentType *arguments,
                          int placeholder) {
    for (int k = 0; k < signature->parameter_count; k++)
        if (argument_is_array(&arguments[k]) && placeholder_of(signature, k) == placeholder)
            return true;
    return false;
}

/* Arrays decide a placeholder; typed scalars do where it has no array. */
static Status bind_strong(const Signature *signature, const ArgumentType *arguments,
                          const Dtype **bound) {
    int bound_by[MAX_PLACEHOLDERS] = {0};
    const Dtype *required[MAX_PLACEHOLDERS] = {0};
    signature_bind_required(signature, required);
    signature_bind_required(signature, bound);
    for (int k = 0; k < signature->parameter_count; k++) {
        int number = placeholder_of(signature, k);
        if (number < 0 || required[number] || !arguments[k].dtype ||
            arguments[k].kind == ARGUMENT_WEAK_SCALAR ||
            (!argument_is_array(&arguments[k]) && has_array_for(signature, arguments, number)))
            continue;
        if (bound[number] && bound[number] != arguments[k].dtype)
            return FAIL("the arguments for %s disagree: \"%s\" has dtype %s and \"%s\" has %s; "
                        "convert one with :astype",
                        signature->placeholders[number],
                        signature->parameters[bound_by[number]].name, bound[number]->name,
                        signature->parameters[k].name, arguments[k].dtype->name);
        bound[number] = arguments[k].dtype;
        bound_by[number] = k;
    }
    return STATUS_OK;
}

static void bind_weak(const Signature *signature, const ArgumentType *arguments,
                      const Dtype **bound) {
    bool weak[MAX_PLACEHOLDERS] = {0};
    for (int k = 0; k < signature->parameter_count; k++) {
        int number = placeholder_of(signature, k);
        if (number < 0 || arguments[k].kind != ARGUMENT_WEAK_SCALAR ||
            (bound[number] && !weak[number]))
            continue;
        bound[number] =
            weak[number] ? dtype_promote(bound[number], arguments[k].dtype) : arguments[k].dtype;
        weak[number] = true;
    }
}

const Dtype *user_kernel_implied_dtype(const UserKernel *kernel, const ArgumentType *arguments,
                                       int parameter) {
    const Signature *signature = &kernel->signature;
    const Dtype *bound[MAX_PLACEHOLDERS] = {0}, *dtype = NULL;
    bool known = bind_strong(signature, arguments, bound) == STATUS_OK &&
                 signature_resolve(signature, signature->parameters[parameter].type, bound,
                                   &dtype) == STATUS_OK;
    return known ? dtype : NULL;
}

static Status make_variant(const UserKernel *kernel, const RecordNames *records, Variant *variant) {
    const Signature *signature = &kernel->signature;
    const Dtype **bound = variant->placeholders;
    TRY(bind_strong(signature, variant->arguments, bound));
    TRY(signature_check_required(signature, bound, true));
    bind_weak(signature, variant->arguments, bound);
    for (int k = 0; k < signature->parameter_count; k++) {
        const Parameter *parameter = &signature->parameters[k];
        const ArgumentType *argument = &variant->arguments[k];
        if (signature_resolve(signature, parameter->type, bound, &variant->dtypes[k]) != STATUS_OK)
            return FAIL("parameter \"%s\": %s", parameter->name, status_message());
        bool is_texture = argument->kind == ARGUMENT_TEXTURE;
        if (is_texture ? argument->dtype != variant->dtypes[k] : parameter->is_texture)
            return FAIL(is_texture ? "\"%s\" is not a cudaTextureObject_t, so it takes no texture"
                                   : "\"%s\" takes a gpu.Texture",
                        parameter->name);
        if (argument_is_array(argument) && argument->dtype != variant->dtypes[k])
            return FAIL("\"%s\" must have dtype %s, but the array has %s; convert it with :astype",
                        parameter->name, variant->dtypes[k]->name, argument->dtype->name);
    }
    return user_ops_define(kernel, bound, records, variant);
}

static bool matches(const Variant *variant, const ArgumentType *arguments, int count, Ranks ranks) {
    for (int k = 0; k < count; k++)
        if (variant->arguments[k].kind != arguments[k].kind ||
            variant->arguments[k].dtype != arguments[k].dtype ||
            variant->arguments[k].ndim != arguments[k].ndim)
            return false;
    return variant->ranks.all == ranks.all && variant->ranks.kept == ranks.kept;
}

const Variant *user_kernel_find_variant(const UserKernel *kernel, const ArgumentType *arguments,
                                        Ranks ranks) {
    const Variant *variant = kernel->variants;
    while (variant && !matches(variant, arguments, kernel->signature.parameter_count, ranks))
        variant = variant->next;
    return variant;
}

Status user_kernel_add_variant(UserKernel *kernel, const ArgumentType *arguments, Ranks ranks,
                               const RecordNames *records, Variant *variant) {
    *variant = (Variant){.next = kernel->variants, .ranks = ranks};
    memcpy(variant->arguments, arguments,
           (size_t)kernel->signature.parameter_count * sizeof *arguments);
    TRY(make_variant(kernel, records, variant));
    kernel->variants = variant;
    return STATUS_OK;
}
