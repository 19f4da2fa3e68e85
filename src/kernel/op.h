/* An op is a piece of kernel text with typed ports: a built-in operator or a user's kernel, made
 * for particular dtypes. Each node of the graph names the op that it runs. */
#ifndef GPUOPS_KERNEL_OP_H
#define GPUOPS_KERNEL_OP_H

#include "array/dtype.h"
#include "backend/backend.h"

#include <stdatomic.h>

enum { MAX_PORTS = 88, MAX_OPTIONS = 64, MAX_NAMED_DTYPES = 32 };

/* Rough times, in additions. */
enum { DIVISION_WORK = 10, FUNCTION_WORK = 25, LOOP_WORK = 200 };

typedef struct {
    const Dtype *dtype; /* NULL for a type that only the compiler knows */
    const char *ctype;
} Port;

/* How generated code calls an op's `text`. */
typedef enum {
    OP_EXPRESSION, /* `text` names a function: result = text(inputs) */
    OP_LANEWISE,   /* `text` names a function of whole blocks, whose result replaces the first */
    OP_STATEMENTS, /* `text` defines _run(inputs, outputs) */
    OP_SCOPED,     /* `text` defines _enter(uniform inputs, loop), which gives the loop a function
                      of the other inputs and the outputs */
    OP_REDUCER,    /* `text` defines struct _Reducer, whose members are the inputs */
} OpForm;

typedef struct {
    OpForm form;
    const char *text;
    const char *simt_text; /* or NULL: an OP_LANEWISE text that SIMT skeletons use instead */
    const char *label;     /* names the kernel, for profilers */
    const char *title;     /* opens a compile error; NULL for built-in text */
    Port ports[MAX_PORTS]; /* the inputs, then the outputs */
    int input_count, output_count;
    int extra_work;    /* about how many additions' time it takes, beyond one */
    int uniform_count; /* OP_SCOPED: how many of the first inputs _enter takes */

    /* OP_REDUCER only. */
    Port accumulator;
    size_t accumulator_bytes; /* its size, or a bound on it */
    bool any_order;           /* every order of combining gives the same bits */
    /* Combining calls no math function. Such a function may round differently in a host's vector
     * loop than outside it, so a reducer that calls one is never unrolled. */
    bool combines_plainly;

    const char *preamble;                        /* at file scope; or NULL */
    const Dtype *named_dtypes[MAX_NAMED_DTYPES]; /* further dtypes that the text names */
    int named_dtype_count;
    const char *options[MAX_OPTIONS];
    int option_count;
    /* It must run exactly once for each element, so no reader computes it. */
    bool has_effects;
    bool indexes_by_hand; /* it takes an array whole, so a fault on the device may be its doing */
    /* Its text or options may change the meaning of any other text, so it has a kernel to itself.
     * There `a * b + c` may round once, since no fused kernel has to give the same bits. */
    bool is_isolated;
    bool is_trusted; /* its text is the Lua library's, and known to compile */
    bool keep;       /* its source is left on disk */
} OpDefinition;

/* Interned for the life of the process. */
typedef struct {
    OpDefinition is;
    uint32_t id;
    atomic_uint accepted; /* bit k: the compiler of device k has taken its text */
} Op;

/* The one op with this definition, which is copied. */
Status op_intern(const OpDefinition *definition, Op **op);

/* The op of a built-in function of single elements. `dtypes` are its inputs', then its result's.
 * `known`, unless it is NULL, remembers the op for the next call with the same arguments. */
Status op_of_function(const char *function, const char *label, const Dtype *const *dtypes,
                      int input_count, _Atomic(Op *) *known, Op **op);

/* The op that gives back its one input. */
Status op_identity(const Dtype *dtype, Op **op);

static inline Port port_of(const Dtype *dtype) {
    return (Port){dtype, dtype->ctype};
}

static inline const Port *op_output(const Op *op, int output) {
    return &op->is.ports[op->is.input_count + output];
}

#endif
