/* Parameter lists. The input is "inputs;outputs;type". What parses must come out the same when it
 * is printed and parsed again, and every type in it must resolve or be refused. */
#include "fuzz.h"

#include "array/vector.h"
#include "user/signature.h"

static NamedDtype find_vector(void *script, const char *name) {
    (void)script;
    const Dtype *dtype = vector_named(name);
    return (NamedDtype){dtype, dtype ? dtype->ctype : NULL};
}

static const RecordNames records = {.find = find_vector};

static void print_type(const Signature *signature, int index, Text *out) {
    static const char *const derivations[] = {[TYPE_REAL] = "real_t",
                                              [TYPE_COMPLEX] = "complex_t",
                                              [TYPE_SUM] = "sum_t",
                                              [TYPE_PROMOTE] = "promote_t"};
    REQUIRE(index >= 0 && index < signature->type_count);
    const Type *type = &signature->types[index];
    if (type->form == TYPE_FIXED) {
        const Dtype *dtype = type->fixed.dtype;
        text_append(out, dtype->kind == KIND_RECORD ? dtype->ctype : dtype->name);
    } else if (type->form == TYPE_PLACEHOLDER) {
        REQUIRE(type->of[0] < signature->placeholder_count);
        text_append(out, signature->placeholders[type->of[0]]);
    } else {
        text_printf(out, "%s<", derivations[type->form]);
        for (int k = 0; k <= (type->form == TYPE_PROMOTE); k++) {
            REQUIRE(type->of[k] < index);
            text_append(out, k ? "," : "");
            print_type(signature, type->of[k], out);
        }
        text_append(out, ">");
    }
}

static void print_parameters(const Signature *signature, Text *out) {
    for (int k = 0; k < signature->parameter_count; k++) {
        const Parameter *parameter = &signature->parameters[k];
        REQUIRE(!(parameter->is_raw && parameter->is_pointer));
        REQUIRE(!(parameter->is_const && parameter->is_output));
        text_printf(out, "%s%s", parameter->is_raw ? "raw " : "",
                    parameter->is_const ? "const " : "");
        print_type(signature, parameter->type, out);
        text_printf(out, " %s%s,", parameter->is_pointer ? "*" : "", parameter->name);
    }
}

static void check_round_trip(const Signature *signature) {
    Text first = {0}, second = {0};
    Signature again = {0};
    print_parameters(signature, &first);
    REQUIRE(signature_add_parameters(&again, text_string(&first), false, &records) == STATUS_OK);
    print_parameters(&again, &second);
    REQUIRE(again.parameter_count == signature->parameter_count && same_text(&first, &second));
    text_free(&first);
    text_free(&second);
}

static void check_types(Signature *signature, size_t choice) {
    const Dtype *bound[MAX_PLACEHOLDERS] = {0};
    for (int k = 0; k < signature->placeholder_count; k++) {
        size_t id = (choice + (size_t)k) % (SCALAR_DTYPES + 2);
        bound[k] = id < SCALAR_DTYPES ? dtype_of(id) : id % 2 ? vector_dtype(0) : NULL;
    }
    for (int k = 0; k < signature->type_count; k++) {
        const Dtype *dtype = NULL;
        REQUIRE(signature_resolve(signature, k, bound, &dtype) != STATUS_OK || dtype);
    }
    if (signature->type_count > 0)
        signature->types[signature->type_count - 1].required = dtype_of(choice % SCALAR_DTYPES);
    signature_bind_required(signature, bound);
    (void)signature_check_required(signature, bound, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *whole = exact_copy(data, size), *rest = whole;
    Signature signature = {0};
    Status status = STATUS_OK;
    for (int part = 0, type; part < 3 && rest && status == STATUS_OK; part++) {
        const char *found = strsep(&rest, ";");
        char *text = exact_copy(found, strlen(found));
        status = part < 2 ? signature_add_parameters(&signature, text, part == 1, &records)
                          : signature_add_type(&signature, text, &records, &type);
        free(text);
    }
    if (status == STATUS_OK) {
        check_round_trip(&signature);
        check_types(&signature, size);
    }
    free(whole);
    return 0;
}
