#include "bind/jobs.h"

void *bind_reserve_element(lua_State *L, Elements *elements, const Dtype *dtype) {
    if (dtype->itemsize > sizeof elements->bytes - elements->used)
        bind_raise(L, "the scalar arguments and results take over %zu bytes",
                   sizeof elements->bytes);
    void *element = elements->bytes + elements->used;
    elements->used += dtype->itemsize;
    return element;
}

void bind_broadcast(lua_State *L, Job *job, const Array *array) {
    bind_check(L, job_admit(job, array));
    if (job->shape.ndim == 0)
        job->shape = array->layout.shape;
    else if (!shape_equal(&job->shape, &array->layout.shape))
        bind_check(L, shape_broadcast(&job->shape, &array->layout.shape));
}

const Array *bind_opt_out(lua_State *L, int index, const Dtype *dtype) {
    if (lua_isnoneornil(L, index))
        return NULL;
    const Array *out = bind_test_array(L, index);
    if (!out)
        bind_raise(L, "out must be an array, not %s", bind_describe(L, index));
    if (!dtype_can_cast(dtype, out->dtype, CASTING_SAME_KIND))
        bind_raise(L,
                   "the result is %s, which out, of dtype %s, cannot take: use :assign to cast it",
                   dtype->name, out->dtype->name);
    return out;
}
