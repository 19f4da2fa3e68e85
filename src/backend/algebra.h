/* A back end's second table: dense algebra and Fourier transforms over plain buffers, done by
 * libraries that are opened on first use. Every function may be called from any thread, works in
 * stream order, and is given no extent of 0. */
#ifndef GPUOPS_BACKEND_ALGEBRA_H
#define GPUOPS_BACKEND_ALGEBRA_H

#include "backend/backend.h"

/* Only products take the last two. */
typedef enum {
    ELEMENT_FLOAT32,
    ELEMENT_FLOAT64,
    ELEMENT_COMPLEX64,
    ELEMENT_COMPLEX128,
    ELEMENT_FLOAT16,
    ELEMENT_BFLOAT16,
} Element;

typedef struct AlgebraCall {
    Device *device;
    StreamHandle stream;
    Element element;
    size_t itemsize;
    /* Only get ready for this product or transform: open, plan and reserve. Addresses are made up.
     */
    bool is_dry_run;
    /* Device memory for the length of the call. It may give STATUS_COLLECT, so it must be asked
     * for before any operand is written. */
    Status (*reserve)(struct AlgebraCall *call, size_t bytes, void **address);
} AlgebraCall;

/* Matrices that are row-major or, if `transposed`, column-major. Steps count elements. */
typedef struct {
    const char *data;
    int64_t line_step, batch_step;
    bool transposed;
} Factor;

/* result = left * right, for each of a batch. The result is packed and row-major. */
typedef struct {
    int64_t batch, rows, depth, columns;
    Factor left, right;
    char *result;
    bool is_tf32; /* float32 factors may be rounded to 10 bits */
    /* These two are only for 16-bit factors, and not together. */
    bool widens;      /* the result is float32 */
    const char *bias; /* a row that is added to each of the result's before rounding, or NULL */
} Product;

/* The routines of LAPACK, and the operands that each takes after the matrix, which it overwrites.
 * `pivots` and `info` are int32. A matrix's `info` is 0 unless the routine failed on it. */
typedef enum {
    ROUTINE_LU,          /* getrf: info, pivots */
    ROUTINE_LU_SOLVE,    /* getrs: info, pivots, `width` columns to solve for in place */
    ROUTINE_CHOLESKY,    /* potrf, lower: info */
    ROUTINE_LOWER_SOLVE, /* trsm: info, anything, `width` columns to solve for in place */
    ROUTINE_QR,          /* geqrf: info, scales */
    ROUTINE_FORM_Q,      /* orgqr: info, `width` scales */
    ROUTINE_EIGH,        /* syevd, lower: info, values */
    ROUTINE_SVD,         /* rows >= columns: info, values[, `width` columns of U, V adjoint] */
    /* geev: info, values[, right vectors]. A real matrix's values are all their real parts and then
     * their imaginary ones, and the vectors of a conjugate pair are one's two parts. */
    ROUTINE_EIG,
    ROUTINE_COUNT,
} Routine;

/* One item for each matrix, `step` bytes apart. */
typedef struct {
    char *data;
    size_t step;
} Batched;

/* Matrices are packed and column-major, with fewer than 2^31 elements each. */
typedef struct {
    int batch, rows, columns, width;
    Batched matrix;
    int *info;
    Batched vector;      /* pivots, scales or values */
    Batched left, right; /* the columns to solve for; or U and V */
    bool gave_plain_v;   /* set by an SVD that left V in `right`, not its adjoint */
} Factoring;

typedef enum {
    FOURIER_FORWARD,
    FOURIER_BACKWARD,
    FOURIER_FROM_REAL,
    FOURIER_TO_REAL, /* overwrites its input, which must be Hermitian */
} FourierKind;

enum { FOURIER_MAX_RANK = 3 };

/* Unscaled transforms of packed row-major arrays. The call's element is the complex one. */
typedef struct {
    FourierKind kind;
    int rank;
    int64_t batch, lengths[FOURIER_MAX_RANK]; /* of the real side, if there is one */
} Fourier;

/* A plan of a library for neural networks. It lasts until the process ends. */
typedef struct NetworkPlan NetworkPlan;

enum { NETWORK_MOST_ARRAYS = 11, NETWORK_ALIGNMENT = 16 };

struct Algebra {
    /* Whether `multiply` takes the 16-bit floats, which it then sums in float32. */
    bool (*multiplies_narrow)(const Device *device);
    Status (*multiply)(AlgebraCall *call, const Product *product);
    Status (*factor)(AlgebraCall *call, Routine routine, Factoring *factoring);
    Status (*transform)(AlgebraCall *call, const Fourier *fourier, void *input, void *output);
    /* Both NULL where there is no such library. The description is as lua/gpuops/nn/cudnn/graph.lua
     * writes it. The plan is NULL if the library is missing, or has no way to do that. */
    Status (*plan_network)(AlgebraCall *call, const char *description, size_t bytes,
                           const NetworkPlan **plan);
    Status (*run_network)(AlgebraCall *call, const NetworkPlan *plan, void *const *arrays);
};

/* For the back ends ---------------------------------------------------------------------------- */

/* Calls the one of four functions that is for the call's element. */
#define BY_ELEMENT(call, s, d, c, z, ...)                                                          \
    ((call)->element == ELEMENT_FLOAT32     ? (s)(__VA_ARGS__)                                     \
     : (call)->element == ELEMENT_FLOAT64   ? (d)(__VA_ARGS__)                                     \
     : (call)->element == ELEMENT_COMPLEX64 ? (c)(__VA_ARGS__)                                     \
                                            : (z)(__VA_ARGS__))

static inline bool element_is_double(Element element) {
    return element == ELEMENT_FLOAT64 || element == ELEMENT_COMPLEX128;
}

static inline bool element_is_complex(Element element) {
    return element == ELEMENT_COMPLEX64 || element == ELEMENT_COMPLEX128;
}

/* 1 and 0 in the precision that the element is summed in, as real or as complex numbers. */
static inline const void *element_one(Element element) {
    static const _Alignas(16) float single[2] = {1, 0};
    static const _Alignas(16) double wide[2] = {1, 0};
    return element_is_double(element) ? (const void *)wide : single;
}

static inline const void *element_zero(void) {
    static const _Alignas(16) double zero[2];
    return zero;
}

static inline void *batched_item(Batched batched, int index) {
    return batched.data ? batched.data + (size_t)index * batched.step : NULL;
}

#endif
