/* What writing a user's elementwise kernel and writing a reduction share: ports, and their text. */
#ifndef GPUOPS_USER_WRITER_H
#define GPUOPS_USER_WRITER_H

#include "user/kernel.h"

enum { CTYPE_BYTES = 2 * NAME_BYTES + 32 };

typedef struct {
    const UserKernel *kernel;
    const Signature *signature;
    const Dtype *const *placeholders;
    const RecordNames *records;
    Variant *variant;
    OpDefinition op; /* for each element */
    bool is_isolated;
    char whole_ctypes[MAX_PARAMETERS][CTYPE_BYTES];
    Text title, preamble, registered, text, reducer_text;
} Writer;

static inline const char *or_nothing(const char *text) {
    return text ? text : "";
}

const char *writer_ctype_of(const Writer *writer, const Dtype *dtype);
const char *writer_type_ctype(const Writer *writer, int type, const Dtype *dtype);
void writer_print_code(const Writer *writer, const char *label, const char *code,
                       const char *closer, Text *out);
void writer_name_dtype(Writer *writer, const Dtype *dtype);
/* Whether the text is given all of an array or a texture for parameter k. */
bool writer_passes_whole(const Writer *writer, int k);
Port writer_parameter_port(Writer *writer, int k);
/* Adds the output ports to `op`, and prints each as ", type &name". */
void writer_add_outputs(Writer *writer, OpDefinition *op, bool hides_a_and_b, Text *out);
void writer_print_inputs(const Writer *writer, int first, int end, const char *separator,
                         Text *out);
/* A type that the preamble declares can only be named after it. */
void writer_print_typedefs(const Writer *writer, bool before_preamble, Text *out);
void writer_print_statements(const Writer *writer, const char *label, const char *statements,
                             Text *out);
/* The text of an op that can be fused stands between these two, which give it the preamble. */
void writer_open_text(const Writer *writer, Text *out);
void writer_close_text(const Writer *writer, Text *out);

Status writer_intern(const Writer *writer, OpDefinition *op, const Text *text, Op **interned);

/* Writes the map as the op for each element, and defines the variant's reducer. */
Status writer_define_reduction(Writer *writer);

#endif
