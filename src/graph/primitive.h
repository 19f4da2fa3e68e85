/* A primitive is one of the few kinds of operation that every array function is made of. The table
 * of them is ops/primitives.c. */
#ifndef GPUOPS_GRAPH_PRIMITIVE_H
#define GPUOPS_GRAPH_PRIMITIVE_H

/* How a primitive runs. The first five always make a node of the graph. In a compiled call, a
 * library's product or transform, a raw launch and an allocation become nodes too, as tasks. */
typedef enum {
    METHOD_MAP,     /* an op, for each element */
    METHOD_REDUCE,  /* an op for each element, and a reducer along some axes */
    METHOD_SCAN,    /* the same, giving every running total */
    METHOD_GATHER,  /* an op gives a position, at which another array is read */
    METHOD_JOIN,    /* arrays laid end to end along an axis */
    METHOD_VIEW,    /* nothing runs: the result is another layout of the same value */
    METHOD_COPY,    /* bytes move to or from the host, or another device */
    METHOD_LIBRARY, /* a call of the device's BLAS, LAPACK or FFT */
    METHOD_KERNELS, /* kernels that are written by hand: the script's, or the Lua library's */
} Method;

typedef enum {
    /* Its result may stay pending. Without this it runs at the call. */
    PRIMITIVE_DEFERS = 1,
    /* It may change an array that it is given. */
    PRIMITIVE_WRITES = 2,
    /* The host waits for the device before the call returns. */
    PRIMITIVE_WAITS = 4,
} PrimitiveProperty;

typedef enum {
    PRIMITIVE_MAP,
    PRIMITIVE_REDUCE,
    PRIMITIVE_SCAN,
    PRIMITIVE_ALLOCATE,
    PRIMITIVE_CONSTANT,
    PRIMITIVE_IOTA,
    PRIMITIVE_RANDOM_BITS,
    PRIMITIVE_VIEW,
    PRIMITIVE_BITCAST,
    PRIMITIVE_UPDATE,
    PRIMITIVE_CONCATENATE,
    PRIMITIVE_GATHER,
    PRIMITIVE_BINNED_GATHER,
    PRIMITIVE_SCATTER,
    PRIMITIVE_SORT,
    PRIMITIVE_COMPACT,
    PRIMITIVE_MERGE,
    PRIMITIVE_MATMUL,
    PRIMITIVE_FFT,
    PRIMITIVE_FACTOR,
    PRIMITIVE_ATTENTION,
    PRIMITIVE_CONVOLUTION,
    PRIMITIVE_UPLOAD,
    PRIMITIVE_DOWNLOAD,
    PRIMITIVE_TRANSFER,
    PRIMITIVE_EFFECT,
    PRIMITIVE_RAW_LAUNCH,
    PRIMITIVE_COUNT,
} PrimitiveId;

typedef struct {
    const char *name;
    Method method;
    /* The scheduler reads only PRIMITIVE_DEFERS. The rest tells a reader what to expect. */
    unsigned properties;
    const char *result; /* its shape, in words */
} Primitive;

extern const Primitive primitives[PRIMITIVE_COUNT];

#endif
