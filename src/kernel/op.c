#include "kernel/op.h"

#include "kernel/table.h"

#include <string.h>

enum { MAX_STRINGS = 6 + MAX_PORTS + MAX_OPTIONS };

static int list_strings(OpDefinition *definition, const char **strings[MAX_STRINGS]) {
    int count = 0;
    strings[count++] = &definition->text;
    strings[count++] = &definition->simt_text;
    strings[count++] = &definition->label;
    strings[count++] = &definition->title;
    strings[count++] = &definition->preamble;
    strings[count++] = &definition->accumulator.ctype;
    for (int port = 0; port < definition->input_count + definition->output_count; port++)
        strings[count++] = &definition->ports[port].ctype;
    for (int option = 0; option < definition->option_count; option++)
        strings[count++] = &definition->options[option];
    return count;
}

static void append_dtype(Text *key, const Dtype *dtype) {
    text_printf(key, " %lld", dtype ? (long long)dtype->id : -1);
}

/* The strings come first, each with its NUL, so that the interned op can point into its key. */
static void write_key(OpDefinition definition, Text *key) {
    const char **strings[MAX_STRINGS];
    int count = list_strings(&definition, strings);
    for (int k = 0; k < count; k++)
        if (*strings[k])
            text_append_bytes(key, *strings[k], strlen(*strings[k]) + 1);
    for (int k = 0; k < count; k++)
        text_append(key, *strings[k] ? "s" : "-");
    text_printf(key, "%d %d %d %d %d %zu %d%d%d%d%d%d%d", definition.form, definition.extra_work,
                definition.input_count, definition.output_count, definition.uniform_count,
                definition.accumulator_bytes, definition.any_order, definition.combines_plainly,
                definition.has_effects, definition.indexes_by_hand, definition.is_isolated,
                definition.is_trusted, definition.keep);
    append_dtype(key, definition.accumulator.dtype);
    for (int port = 0; port < definition.input_count + definition.output_count; port++)
        append_dtype(key, definition.ports[port].dtype);
    for (int k = 0; k < definition.named_dtype_count; k++)
        append_dtype(key, definition.named_dtypes[k]);
}

static void initialise_op(void *value, const char *key, unsigned number, const void *definition) {
    Op *op = value;
    op->is = *(const OpDefinition *)definition;
    op->id = number;
    const char **strings[MAX_STRINGS];
    int count = list_strings(&op->is, strings);
    for (int k = 0; k < count; k++)
        if (*strings[k]) {
            *strings[k] = key;
            key += strlen(key) + 1;
        }
}

static Table ops = {.value_bytes = sizeof(Op), .initialise = initialise_op};

Status op_intern(const OpDefinition *definition, Op **op) {
    Text key = {0};
    write_key(*definition, &key);
    void *value = NULL;
    Status status = text_status(&key);
    if (status == STATUS_OK)
        status = table_intern(&ops, key.data, key.length, definition, &value);
    text_free(&key);
    *op = value;
    return status;
}

Status op_of_function(const char *function, const char *label, const Dtype *const *dtypes,
                      int input_count, _Atomic(Op *) *known, Op **op) {
    *op = known ? *known : NULL;
    if (*op)
        return STATUS_OK;
    OpDefinition definition = {.form = OP_EXPRESSION,
                               .text = function,
                               .label = label,
                               .input_count = input_count,
                               .output_count = 1};
    for (int port = 0; port <= input_count; port++)
        definition.ports[port] = port_of(dtypes[port]);
    TRY(op_intern(&definition, op));
    if (known)
        *known = *op;
    return STATUS_OK;
}

Status op_identity(const Dtype *dtype, Op **op) {
    static _Atomic(Op *) known[SCALAR_DTYPES];
    return op_of_function("", "copy", (const Dtype *[]){dtype, dtype}, 1,
                          dtype->id < SCALAR_DTYPES ? &known[dtype->id] : NULL, op);
}
