/* Steps that the binding's array functions are made of. Stack indices are absolute. */
#ifndef GPUOPS_BIND_ARRAYS_H
#define GPUOPS_BIND_ARRAYS_H

#include "bind/state.h"

/* Arguments ------------------------------------------------------------------------------------ */

/* One integer or a list of at most MAX_DIMS. Returns how many. */
int bind_check_integers(lua_State *L, int index, const char *what, int64_t *integers);

/* As bind_check_axes, in the order given, and nil is not allowed. Returns how many. */
int bind_check_axis_list(lua_State *L, int index, int ndim, int *axes);

/* Gives `fallback` for nil. */
Casting bind_opt_casting(lua_State *L, int index, Casting fallback);

/* A live array that may be written. */
Array *bind_check_target(lua_State *L, int index);

/* Values --------------------------------------------------------------------------------------- */

/* A list that prints and compares by value. */
void bind_push_integers(lua_State *L, const int64_t *integers, int count);

void bind_push_complex(lua_State *L, double re, double im);

/* Converts a weak or typed scalar as assignment does: floats truncate, but a weak integer must be
 * in range and a weak complex number needs a complex dtype. Returns false for any other value. */
bool bind_cast_element(lua_State *L, int index, const Dtype *dtype, void *element);

/* Memory that lasts while the value that this pushes is on the stack. */
static inline void *bind_push_scratch(lua_State *L, size_t bytes) {
    return lua_newuserdatauv(L, bytes, 0);
}

/* As dtype_promote, raising an error where there is none. `so_far` may be NULL. */
const Dtype *bind_promote(lua_State *L, const Dtype *so_far, const Dtype *next);

/* The dtype that gpu.array picks for a scalar, an array, or nested lists of them. */
const Dtype *bind_detect_dtype(lua_State *L, int index);

/* Each of these pushes one array and returns it ------------------------------------------------ */

/* A NULL `device` is the current one, and a NULL `dtype` is detected. */
Array *bind_push_from_list(lua_State *L, int index, Device *device, const Dtype *dtype);
Array *bind_push_empty(lua_State *L, Device *device, const Dtype *dtype, const Shape *shape,
                       bool pitched);
Array *bind_push_uploaded(lua_State *L, Device *device, const Dtype *dtype, const Shape *shape,
                          const void *host);

Array *bind_push_view(lua_State *L, const Array *base, const Layout *layout);
Array *bind_push_view_as(lua_State *L, const Array *base, const Dtype *dtype, const Layout *layout,
                         bool readonly);
/* The view that `.T` gives. */
Array *bind_push_reversed(lua_State *L, const Array *array);
/* Whether the option `order` is "F", and not "C" or nil. */
bool bind_opt_column_major(lua_State *L, int index);

/* Deferred, unless it is pitched or on another device. */
Array *bind_push_copy(lua_State *L, const Array *source, Device *device, const Dtype *dtype,
                      bool pitched);

/* Releases the array just below the top of the stack, and removes it. */
void bind_drop_intermediate(lua_State *L);

/* Reading and writing -------------------------------------------------------------------------- */

/* Pushes the element that lies `offset` bytes into the array's buffer. */
void bind_push_element_at(lua_State *L, const Array *array, int64_t offset);

/* Writes the scalar, list or array at `value`, with broadcasting. */
void bind_assign(lua_State *L, const Array *target, int value);
/* The same for the first contents of a new array, which are written at once. */
void bind_initialise(lua_State *L, const Array *target, int value);

/* a[key] and a[key] = value, for the arguments (a, key[, value]) and a key that is no name. */
int bind_read_subscripts(lua_State *L);
int bind_write_subscripts(lua_State *L);

#endif
