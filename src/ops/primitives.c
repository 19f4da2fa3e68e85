/* The table of primitives. Every public array function is one of these, or is composed of them in
 * Lua; spec/primitives_spec.lua holds each public name to that.
 *
 * A primitive that has no node is run by a file of this folder, or by the Lua library through
 * core.primitive. Only such an implementation may launch kernels by hand, fill uninitialised
 * memory, or ask what kind of device it has. */
#include "graph/primitive.h"

enum { DEFERS = PRIMITIVE_DEFERS, WRITES = PRIMITIVE_WRITES, WAITS = PRIMITIVE_WAITS };

const Primitive primitives[PRIMITIVE_COUNT] = {
    /* operation.c */
    [PRIMITIVE_MAP] = {"map", METHOD_MAP, DEFERS, "that of its inputs, broadcast"},
    [PRIMITIVE_REDUCE] = {"reduce", METHOD_REDUCE, DEFERS, "the inputs', less the reduced axes"},
    [PRIMITIVE_SCAN] = {"scan", METHOD_SCAN, 0, "the input's"},
    [PRIMITIVE_EFFECT] = {"effect", METHOD_MAP, WRITES, "that of its inputs, broadcast"},
    /* write.c */
    [PRIMITIVE_UPDATE] = {"update", METHOD_MAP, DEFERS | WRITES, "the target's"},
    /* array.c */
    [PRIMITIVE_ALLOCATE] = {"allocate", METHOD_COPY, 0, "as given"},
    [PRIMITIVE_CONSTANT] = {"constant", METHOD_MAP, 0, "as given"},
    [PRIMITIVE_VIEW] = {"view", METHOD_VIEW, DEFERS, "a reshape, permutation, slice or broadcast"},
    [PRIMITIVE_BITCAST] = {"bitcast", METHOD_VIEW, DEFERS,
                           "the input's, with its last axis rescaled"},
    /* concatenate.c and gather.c */
    [PRIMITIVE_CONCATENATE] = {"concatenate", METHOD_JOIN, DEFERS,
                               "the pieces', added up along an axis"},
    [PRIMITIVE_GATHER] = {"gather", METHOD_GATHER, DEFERS,
                          "the source's, with the indices' for one axis"},
    /* algebra.c */
    [PRIMITIVE_MATMUL] = {"matmul", METHOD_LIBRARY, 0, "the batch, the rows and the columns"},
    [PRIMITIVE_FFT] = {"fft", METHOD_LIBRARY, 0, "the input's, halved or doubled for real data"},
    [PRIMITIVE_FACTOR] = {"factor", METHOD_LIBRARY, WAITS, "those of the routine's factors"},
    /* algebra.c where there is cuDNN, and otherwise the Lua library */
    [PRIMITIVE_ATTENTION] = {"attention", METHOD_LIBRARY, 0, "the queries', as wide as the values"},
    [PRIMITIVE_CONVOLUTION] = {"convolution", METHOD_LIBRARY, 0,
                               "the batch, the filters and the positions"},
    /* transfer.c */
    [PRIMITIVE_UPLOAD] = {"upload", METHOD_COPY, 0, "as given"},
    [PRIMITIVE_DOWNLOAD] = {"download", METHOD_COPY, WAITS, "none"},
    [PRIMITIVE_TRANSFER] = {"transfer", METHOD_COPY, 0, "the input's"},
    /* raw.c */
    [PRIMITIVE_RAW_LAUNCH] = {"raw_launch", METHOD_KERNELS, WRITES, "none"},
    /* the Lua library */
    [PRIMITIVE_IOTA] = {"iota", METHOD_MAP, DEFERS, "as given"},
    [PRIMITIVE_RANDOM_BITS] = {"random_bits", METHOD_MAP, DEFERS, "as given"},
    [PRIMITIVE_BINNED_GATHER] = {"binned_gather", METHOD_KERNELS, 0, "the indices'"},
    [PRIMITIVE_SCATTER] = {"scatter", METHOD_KERNELS, WRITES, "the target's"},
    [PRIMITIVE_SORT] = {"sort", METHOD_KERNELS, 0, "the input's"},
    [PRIMITIVE_COMPACT] = {"compact", METHOD_KERNELS, WAITS,
                           "one axis, as long as the mask's count"},
    [PRIMITIVE_MERGE] = {"merge", METHOD_KERNELS, WAITS, "as long as the merged rows"},
};
