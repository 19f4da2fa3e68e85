#include "user/signature.h"

#include "user/tokens.h"

#include <stdio.h>
#include <string.h>

enum { MAX_TOKENS = 64 };

/* The tokens of one parameter or type. */
typedef struct {
    Token of[MAX_TOKENS];
    int count;
} Tokens;

static Status add_type(Signature *signature, Type type, int *index) {
    if (signature->type_count == MAX_TYPES)
        return FAIL("the parameters have too many types: the limit is %d", MAX_TYPES);
    *index = signature->type_count++;
    signature->types[*index] = type;
    return STATUS_OK;
}

Status signature_add_fixed_type(Signature *signature, NamedDtype fixed, int *type) {
    return add_type(signature, (Type){.fixed = fixed}, type);
}

/* With one space between words and none elsewhere. */
static Status spell(const Token *tokens, int count, char name[NAME_BYTES]) {
    size_t length = 0;
    for (int k = 0; k < count; k++) {
        bool space = k > 0 && token_is_name(tokens[k]) && token_is_name(tokens[k - 1]);
        if (length + space + tokens[k].length >= NAME_BYTES)
            return FAIL("a name is longer than %d characters", NAME_BYTES - 1);
        if (space)
            name[length++] = ' ';
        memcpy(name + length, tokens[k].start, tokens[k].length);
        length += tokens[k].length;
    }
    name[length] = '\0';
    return STATUS_OK;
}

bool signature_is_placeholder(const char *name) {
    return name[0] >= 'A' && name[0] <= 'Z' && name[1 + strspn(name + 1, "0123456789")] == '\0';
}

static Status add_placeholder(Signature *signature, const char name[NAME_BYTES], int *type) {
    int number = 0;
    while (number < signature->placeholder_count &&
           strcmp(signature->placeholders[number], name) != 0)
        number++;
    if (number == MAX_PLACEHOLDERS)
        return FAIL("there are over %d placeholders", MAX_PLACEHOLDERS);
    if (number == signature->placeholder_count)
        snprintf(signature->placeholders[signature->placeholder_count++], NAME_BYTES, "%s", name);
    return add_type(signature, (Type){.form = TYPE_PLACEHOLDER, .of = {number}}, type);
}

static NamedDtype find_fixed(const char *name, const RecordNames *records) {
    const Dtype *dtype = dtype_named(name);
    if (!dtype)
        dtype = dtype_of_ctype(name);
    if (dtype)
        return (NamedDtype){dtype, dtype->ctype};
    return records ? records->find(records->script, name) : (NamedDtype){0};
}

static TypeForm derivation_named(Token token) {
    return token_is(token, "real_t")                                    ? TYPE_REAL
           : token_is(token, "complex_t") || token_is(token, "complex") ? TYPE_COMPLEX
           : token_is(token, "sum_t")                                   ? TYPE_SUM
           : token_is(token, "promote_t")                               ? TYPE_PROMOTE
                                                                        : TYPE_FIXED;
}

/* The place of the first comma outside angle brackets, or `count`. */
static int find_comma(const Token *tokens, int count) {
    int at = 0;
    for (int depth = 0; at < count && (depth > 0 || !token_is(tokens[at], ",")); at++)
        depth += token_is(tokens[at], "<") - token_is(tokens[at], ">");
    return at;
}

static Status parse_type(Signature *signature, const Token *tokens, int count,
                         const RecordNames *records, int *type) {
    char name[NAME_BYTES];
    TypeForm form = count > 3 && token_is(tokens[1], "<") && token_is(tokens[count - 1], ">")
                        ? derivation_named(tokens[0])
                        : TYPE_FIXED;
    if (form == TYPE_FIXED) {
        TRY(spell(tokens, count, name));
        if (signature_is_placeholder(name))
            return add_placeholder(signature, name, type);
        NamedDtype fixed = find_fixed(name, records);
        if (!fixed.dtype)
            return FAIL("unknown type \"%s\": a type is a dtype's name, a C type, or a placeholder "
                        "such as T or T2",
                        name);
        return signature_add_fixed_type(signature, fixed, type);
    }
    Type derived = {.form = form};
    int inner = count - 3, comma = find_comma(tokens + 2, inner);
    if ((comma < inner) != (form == TYPE_PROMOTE))
        return FAIL("%.*s takes %s", (int)tokens[0].length, tokens[0].start,
                    form == TYPE_PROMOTE ? "two types" : "one type");
    TRY(parse_type(signature, tokens + 2, comma, records, &derived.of[0]));
    if (form == TYPE_PROMOTE)
        TRY(parse_type(signature, tokens + 3 + comma, inner - comma - 1, records, &derived.of[1]));
    return add_type(signature, derived, type);
}

/* Up to the next comma outside angle brackets, which is consumed, or the end. */
static Status read_tokens(const char **cursor, Tokens *tokens) {
    tokens->count = 0;
    for (int depth = 0;;) {
        Token token = token_next(cursor);
        if (token.length == 0 || (depth == 0 && token_is(token, ",")))
            return STATUS_OK;
        if (tokens->count == MAX_TOKENS)
            return FAIL("a type is too long: the limit is %d words and signs", MAX_TOKENS);
        depth += token_is(token, "<") - token_is(token, ">");
        tokens->of[tokens->count++] = token;
    }
}

Status signature_add_type(Signature *signature, const char *text, const RecordNames *records,
                          int *type) {
    Tokens tokens;
    const char *rest = text;
    TRY(read_tokens(&rest, &tokens));
    if (tokens.count == 0 || token_next(&rest).length > 0)
        return FAIL("\"%.100s\" is not one type", text);
    return parse_type(signature, tokens.of, tokens.count, records, type);
}

static Status add_parameter(Signature *signature, const Parameter *parameter) {
    for (int k = 0; k < signature->parameter_count; k++)
        if (strcmp(signature->parameters[k].name, parameter->name) == 0)
            return FAIL("two parameters are named \"%s\"", parameter->name);
    if (signature->parameter_count == MAX_PARAMETERS)
        return FAIL("there are over %d parameters", MAX_PARAMETERS);
    signature->parameters[signature->parameter_count++] = *parameter;
    return STATUS_OK;
}

Status signature_add_parameter(Signature *signature, const char *name, int type, bool is_output) {
    Parameter parameter = {.type = type, .is_output = is_output};
    snprintf(parameter.name, sizeof parameter.name, "%s", name);
    return add_parameter(signature, &parameter);
}

/* Leaves only the type's own tokens. */
static Status take_qualifiers(Tokens *tokens, Parameter *parameter) {
    int kept = 0;
    for (int k = 0; k < tokens->count; k++) {
        Token token = tokens->of[k];
        if (token_is(token, "*") && parameter->is_pointer)
            return FAIL("a pointer to a pointer is not supported");
        if (token_is(token, "*"))
            parameter->is_pointer = true;
        else if (token_is(token, "const"))
            parameter->is_const |= !parameter->is_pointer;
        else if (token_is(token, "raw"))
            parameter->is_raw = true;
        else if (!token_is(token, "__restrict__") && !token_is(token, "__restrict") &&
                 !token_is(token, "restrict") && !token_is(token, "struct"))
            tokens->of[kept++] = token;
    }
    tokens->count = kept;
    return STATUS_OK;
}

static Status parse_parameter(Signature *signature, Tokens *tokens, bool is_output,
                              const RecordNames *records) {
    Parameter parameter = {.is_output = is_output};
    if (tokens->count < 2 || !token_is_name(tokens->of[tokens->count - 1]))
        return FAIL("a type and then a name are expected");
    TRY(spell(&tokens->of[--tokens->count], 1, parameter.name));
    if (strcmp(parameter.name, "i") == 0 || string_starts_with(parameter.name, FEED_PREFIX))
        return FAIL("the name \"%s\" is reserved", parameter.name);
    TRY(take_qualifiers(tokens, &parameter));
    if (tokens->count == 0)
        return FAIL("a type and then a name are expected");
    if (parameter.is_raw && parameter.is_pointer)
        return FAIL("a parameter is raw or a pointer, not both");
    if (parameter.is_const && is_output)
        return FAIL("an output cannot be const");
    parameter.is_texture = token_is(tokens->of[0], "cudaTextureObject_t");
    if (parameter.is_texture && (is_output || parameter.is_pointer))
        return FAIL("a texture is an input, and is passed by value");
    TRY(parse_type(signature, tokens->of, tokens->count, records, &parameter.type));
    return add_parameter(signature, &parameter);
}

Status signature_add_parameters(Signature *signature, const char *list, bool outputs,
                                const RecordNames *records) {
    for (const char *cursor = list;;) {
        const char *ahead = cursor, *start = token_next(&ahead).start;
        if (!*start)
            return STATUS_OK;
        Tokens tokens;
        Status status = read_tokens(&cursor, &tokens);
        if (status == STATUS_OK)
            status = parse_parameter(signature, &tokens, outputs, records);
        int length = (int)(cursor - start < 100 ? cursor - start : 100);
        if (status != STATUS_OK)
            return FAIL("parameter \"%.*s\": %s", length - (cursor[-1] == ','), start,
                        status_message());
    }
}

static const Dtype *derive(TypeForm form, const Dtype *first, const Dtype *second) {
    switch (form) {
    case TYPE_REAL:
        return dtype_real(first);
    case TYPE_COMPLEX:
        return dtype_complex(first);
    case TYPE_SUM:
        return dtype_sum(first);
    default:
        return dtype_promote(first, second);
    }
}

Status signature_resolve(const Signature *signature, int type, const Dtype *const *placeholders,
                         const Dtype **dtype) {
    const Type *own = &signature->types[type];
    if (own->form == TYPE_FIXED) {
        *dtype = own->fixed.dtype;
        return STATUS_OK;
    }
    if (own->form == TYPE_PLACEHOLDER) {
        *dtype = placeholders[own->of[0]];
        return *dtype ? STATUS_OK
                      : FAIL("cannot resolve the placeholder %s: no argument is given for a "
                             "parameter of that type",
                             signature->placeholders[own->of[0]]);
    }
    const Dtype *first = NULL, *second = NULL;
    TRY(signature_resolve(signature, own->of[0], placeholders, &first));
    if (own->form == TYPE_PROMOTE)
        TRY(signature_resolve(signature, own->of[1], placeholders, &second));
    *dtype = derive(own->form, first, second);
    return *dtype ? STATUS_OK
                  : FAIL("no type can be derived from %s%s%s", first->name, second ? " and " : "",
                         second ? second->name : "");
}

void signature_bind_required(const Signature *signature, const Dtype **placeholders) {
    for (const Type *type = signature->types; type < signature->types + signature->type_count;
         type++)
        if (type->required && type->form == TYPE_PLACEHOLDER)
            placeholders[type->of[0]] = type->required;
}

static void infer(const Signature *signature, const Type *type, const Dtype *dtype,
                  const Dtype **placeholders) {
    if (type->form == TYPE_PLACEHOLDER && !placeholders[type->of[0]])
        placeholders[type->of[0]] = dtype;
    else if (type->form == TYPE_COMPLEX || type->form == TYPE_REAL || type->form == TYPE_SUM)
        infer(signature, &signature->types[type->of[0]],
              type->form == TYPE_COMPLEX ? dtype_real(dtype) : dtype, placeholders);
}

Status signature_check_required(const Signature *signature, const Dtype **placeholders,
                                bool complete) {
    for (int k = 0; k < signature->type_count; k++) {
        const Dtype *required = signature->types[k].required, *dtype = NULL;
        if (required && complete)
            infer(signature, &signature->types[k], required, placeholders);
        if (required && signature_resolve(signature, k, placeholders, &dtype) == STATUS_OK &&
            dtype != required)
            return FAIL("a transformation for %s is connected to a parameter of dtype %s",
                        required->name, dtype->name);
    }
    return STATUS_OK;
}
