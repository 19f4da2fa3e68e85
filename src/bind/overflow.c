/* Looks at a statistic's result for signs that its formula overflowed or underflowed on the way.
 * lua/gpuops/statistics/overflow.lua then computes it again, on scaled data. */
#include "bind/overflow.h"

#include "bind/state.h"

#include <math.h>

static bool is_in_range(double value, double least) {
    return (fabs(value) >= least) & (fabs(value) < HUGE_VAL);
}

enum { CHUNK_BYTES = 8192, BLOCK_FLOATS = 16 };

typedef union {
    char bytes[CHUNK_BYTES];
    float singles[CHUNK_BYTES / sizeof(float)];
    double doubles[CHUNK_BYTES / sizeof(double)];
} Chunk;

/* Whole blocks of float32 are tested in loops of fixed length, which the compiler vectorises. */
static bool is_chunk_in_range(const Chunk *chunk, size_t count, const Dtype *dtype, double least) {
    int in_range = 1;
    size_t at = 0;
    float least_single = (float)least;
    for (; dtype->id == DTYPE_FLOAT32 && at + BLOCK_FLOATS <= count; at += BLOCK_FLOATS)
        for (size_t k = 0; k < BLOCK_FLOATS; k++) {
            float size = fabsf(chunk->singles[at + k]);
            in_range &= (size >= least_single) & (size < HUGE_VALF);
        }
    for (; dtype->id == DTYPE_FLOAT64 && at < count; at++)
        in_range &= is_in_range(chunk->doubles[at], least);
    for (; at < count; at++)
        in_range &= is_in_range(number_load(dtype, chunk->bytes + at * dtype->itemsize).re, least);
    return in_range;
}

/* The parts of complex numbers are tested one by one. */
static bool has_element_out_of_range(lua_State *L, const Array *result, double least) {
    Chunk chunk;
    const Dtype *part = dtype_real(result->dtype);
    size_t total = array_bytes(result);
    for (size_t done = 0; done < total; done += CHUNK_BYTES) {
        size_t bytes = total - done < CHUNK_BYTES ? total - done : CHUNK_BYTES;
        BIND_RUN(L, array_download_bytes(bind_context(L), result, done, bytes, &chunk));
        if (!is_chunk_in_range(&chunk, bytes / part->itemsize, part, least))
            return true;
    }
    return false;
}

/* Such a statistic may still join the kernel that uses it, which reading it would prevent. */
static bool is_kept_along_rows(const Shape *shape, AxisSet axes, bool keepdims) {
    if (!keepdims || shape->ndim < 2)
        return false;
    int last = shape->ndim - 1;
    return axes == (AxisSet)1 << last && shape->extent[last] < shape_size(shape);
}

/* Whether the host can look at a statistic of `input` along `axes` without slowing the usual case.
 * An array on a GPU would have to be waited for. */
static bool can_look(lua_State *L, const Array *input, AxisSet axes, bool keepdims, bool has_out) {
    const Shape *shape = &input->layout.shape;
    AxisSet all = ((AxisSet)1 << shape->ndim) - 1;
    if (array_is_dependent(input))
        return false;
    if (!keepdims && !has_out && (axes & all) == all)
        return true;
    return input->device->limits.skeletons != SKELETONS_SIMT && !bind_context(L)->capture &&
           !has_out && !is_kept_along_rows(shape, axes, keepdims);
}

/* Whether the value at `result` holds anything that is not finite, or is smaller than `least`. */
static bool is_out_of_range(lua_State *L, int result, double least) {
    Number number;
    if (bind_test_number(L, result, &number))
        return (number.kind == KIND_FLOAT || number.kind == KIND_COMPLEX) &&
               !(is_in_range(number.re, least) && isfinite(number.im));
    const Array *array = bind_test_array(L, result);
    return array && dtype_is_inexact(array->dtype) && has_element_out_of_range(L, array, least);
}

bool bind_mean_needs_guard(lua_State *L, const Array *input, AxisSet axes, bool keepdims,
                           bool has_out) {
    /* float16 is summed in float32, which no array of it can fill. */
    return dtype_is_inexact(input->dtype) && input->dtype->id != DTYPE_FLOAT16 &&
           shape_size(&input->layout.shape) > 0 && !can_look(L, input, axes, keepdims, has_out);
}

void bind_mend_mean(lua_State *L, AxisSet axes, bool keepdims) {
    enum { INPUT = 1, OUT = 5, RESULT };
    const Array *input = bind_test_array(L, INPUT);
    if (dtype_is_inexact(input->dtype) && shape_size(&input->layout.shape) > 0 &&
        can_look(L, input, axes, keepdims, !lua_isnil(L, OUT)) && is_out_of_range(L, RESULT, 0))
        bind_call(L, SLOT_CORE, "mend_mean", RESULT, 1);
}

/* (array, axis, keepdims, out) */
static int core_can_look(lua_State *L) {
    enum { INPUT = 1, AXIS, KEEPDIMS, OUT };
    lua_settop(L, OUT);
    const Array *input = bind_check_array(L, INPUT, NULL);
    AxisSet axes = bind_check_axes(L, AXIS, input->layout.shape.ndim);
    lua_pushboolean(L, can_look(L, input, axes, lua_toboolean(L, KEEPDIMS), !lua_isnil(L, OUT)));
    return 1;
}

/* (result, least) */
static int core_is_out_of_range(lua_State *L) {
    lua_pushboolean(L, is_out_of_range(L, 1, lua_tonumber(L, 2)));
    return 1;
}

void bind_open_overflow(lua_State *L, const BindTables *tables) {
    bind_set_functions(L, tables->core,
                       (const luaL_Reg[]){{"can_look_at_statistic", core_can_look},
                                          {"is_out_of_range", core_is_out_of_range},
                                          {0}});
}
