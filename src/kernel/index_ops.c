#include "kernel/index_ops.h"

#define DTYPES(...) ((const Dtype *const[]){__VA_ARGS__})

typedef _Atomic(Op *) KnownOps[SCALAR_DTYPES][2];

/* Where the op for these dtypes is remembered; NULL for a record's. */
static _Atomic(Op *) *known_for(KnownOps known, const Dtype *element, const Dtype *position) {
    return element->id < SCALAR_DTYPES ? &known[element->id][position->id == DTYPE_INT64] : NULL;
}

Status index_op_gather(GatherMode mode, const Dtype *index, const Dtype *position, Op **op) {
    static const char *const functions[GATHER_MODES][2] = {
        [GATHER_CHECKED] = {"gpuops::indexing::checked", "take"},
        [GATHER_CLIPPED] = {"gpuops::indexing::clipped", "take"},
        [GATHER_WRAPPED] = {"gpuops::indexing::wrapped", "take"},
        [GATHER_EDGE] = {"gpuops::indexing::edge", "edge"},
        [GATHER_WRAP] = {"gpuops::indexing::wrap", "wrap"},
        [GATHER_REFLECT] = {"gpuops::indexing::reflect", "reflect"},
        [GATHER_SYMMETRIC] = {"gpuops::indexing::symmetric", "symmetric"},
    };
    static KnownOps known[GATHER_MODES];
    return op_of_function(functions[mode][0], functions[mode][1], DTYPES(index, position, position),
                          2, known_for(known[mode], index, position), op);
}

Status index_op_displace(const Dtype *position, bool adds, Op **op) {
    static KnownOps known[2];
    return op_of_function(adds ? "gpuops::indexing::displace" : "gpuops::indexing::scale", "",
                          DTYPES(position, position, position, position), 2 + adds,
                          known_for(known[adds], position, position), op);
}

Status index_op_join(const Dtype *element, const Dtype *position, Op **op) {
    static KnownOps known;
    return op_of_function("gpuops::indexing::join", "concatenate",
                          DTYPES(element, element, position, position, element), 4,
                          known_for(known, element, position), op);
}

Status index_op_pad(const Dtype *element, const Dtype *position, Op **op) {
    static KnownOps known;
    return op_of_function("gpuops::indexing::pad", "pad",
                          DTYPES(element, position, position, element, element, element), 5,
                          known_for(known, element, position), op);
}

Status index_op_unless_failed(const Dtype *element, Op **op) {
    static KnownOps known;
    const Dtype *failure = dtype_of(DTYPE_INT64);
    return op_of_function("gpuops::indexing::unless_failed", "guard",
                          DTYPES(element, element, failure, element), 3,
                          known_for(known, element, failure), op);
}
