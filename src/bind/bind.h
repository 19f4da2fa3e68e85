/* What the files of the Lua binding share: the state's context, errors, and argument checks.
 *
 * The checks raise Lua errors, so anything that needs freeing lives in a userdata. Any Lua
 * allocation can run a finalizer that frees an array; the Array stays readable, and the core
 * checks that it is alive. */
#ifndef GPUOPS_BIND_BIND_H
#define GPUOPS_BIND_BIND_H

#include "array/number.h"
#include "bind/parts.h"
#include "graph/collection.h"
#include "ops/array.h"

#include <lauxlib.h>
#include <lua.h>

/* Registering ---------------------------------------------------------------------------------- */

/* Pushes a closure whose first upvalues are the state's binding, `name`, which errors carry, and
 * `function`, which runs in the default floating-point mode. The `extra` values on top of the stack
 * become its further upvalues. Everything below works only inside such a closure. */
void bind_push_function(lua_State *L, const char *name, lua_CFunction function, int extra);
enum { BIND_FIRST_EXTRA_UPVALUE = 4 };

/* Sets such closures in the table at `table`, each named by its key. */
void bind_set_functions(lua_State *L, int table, const luaL_Reg *functions);

/* Raises an error once the state is closing and the context is gone. */
Context *bind_context(lua_State *L);
Device *bind_current_device(lua_State *L);

/* Errors --------------------------------------------------------------------------------------- */

/* Raises "script.lua:3: sum: <message>", with the script's line and the public function that it
 * called, however deep in the library this is. */
_Noreturn void bind_raise(lua_State *L, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* An interpreter answers Ctrl-C by setting a hook that raises an error at the next call. This makes
 * such a call, and so may raise. It needs one free slot. */
void bind_allow_interruption(lua_State *L);

_Noreturn void bind_fail(lua_State *L, Status status);

/* For a call that cannot ask for a collection: raises its message if it failed. */
static inline void bind_check(lua_State *L, Status status) {
    if (status != STATUS_OK)
        bind_fail(L, status);
}

/* For a call that did not succeed: raises its error, or runs the collection that it asked for. */
void bind_recover(lua_State *L, Status status);

/* Makes a call into the core, again after each collection that it asks for. */
#define BIND_RUN(L, call) BIND_RUN_IN(L, bind_context(L), call)
#define BIND_RUN_IN(L, context, call)                                                              \
    do {                                                                                           \
        collector_begin_call(&(context)->collector);                                               \
        for (Status outcome; (outcome = (call)) != STATUS_OK;)                                     \
            bind_recover(L, outcome);                                                              \
    } while (0)

/* Arguments; indices are absolute -------------------------------------------------------------- */

/* "an array", "a string", "nil": for messages. */
const char *bind_describe(lua_State *L, int index);
/* A string or a number as it is, which may push a value. Runs no __tostring, which could call back
 * until large frames overflow the C stack. */
const char *bind_describe_key(lua_State *L, int index);

/* Whether the value is a table with a string key, or an empty one. */
bool bind_is_options(lua_State *L, int index);

/* Checks that `required` arguments are there, then leaves the value of names[k], or nil, at index
 * required + 1 + k, and the top at the last of them. The values come from up to `positional`
 * further arguments and a last table of options. `names` ends with NULL. */
void bind_options(lua_State *L, int required, int positional, const char *const *names);
extern const char *const bind_no_options[];

/* `what` names the argument in the error. A float with an integer value is an integer. */
int64_t bind_check_integer(lua_State *L, int index, const char *what);
const char *bind_check_string(lua_State *L, int index, const char *what);
bool bind_opt_boolean(lua_State *L, int index, const char *what, bool fallback);

/* The device of that name, opened. bind_opt_device gives NULL for nil. */
Device *bind_check_device(lua_State *L, int index);
Device *bind_opt_device(lua_State *L, int index);

/* A number or a list of them. */
void bind_check_shape(lua_State *L, int index, Shape *shape);

/* From Lua's count (1 to ndim, or -1 for the last) to the core's. */
int bind_check_axis(lua_State *L, int index, int ndim);

/* One axis or a list without repeats; nil is every axis. */
AxisSet bind_check_axes(lua_State *L, int index, int ndim);

/* A dtype or its name. bind_test_dtype gives NULL for anything else. */
const Dtype *bind_test_dtype(lua_State *L, int index);
const Dtype *bind_check_dtype(lua_State *L, int index);
const Dtype *bind_opt_dtype(lua_State *L, int index, const Dtype *fallback);
void bind_push_dtype(lua_State *L, const Dtype *dtype);

/* Values --------------------------------------------------------------------------------------- */

/* NULL unless the value is an array, which may have been freed. */
Array *bind_test_array(lua_State *L, int index);

/* The array that stands for a texture, as ops/texture.h describes; NULL for any other value. */
const Array *bind_test_texture(lua_State *L, int index);

/* A live array. A list, number or typed scalar is first replaced, on the stack, by an array on
 * `device`, or on the current device for NULL. */
Array *bind_check_array(lua_State *L, int index, Device *device);

/* The same, except that what is converted becomes `dtype`. An array keeps its own. */
Array *bind_check_array_as(lua_State *L, int index, Device *device, const Dtype *dtype);

/* Pushes an array that has no buffer yet, for the core to fill. */
Array *bind_new_array(lua_State *L);

/* Whether the value is a weak scalar: a Lua boolean or number, or a gpu.complex. */
bool bind_test_number(lua_State *L, int index, Number *number);

/* Whether it is that, or a weak array. */
bool bind_test_weak(lua_State *L, int index, Kind *kind);

/* A typed scalar's element, which may be unaligned, and its dtype; NULL for any other value. */
const void *bind_test_scalar(lua_State *L, int index, const Dtype **dtype);
void bind_push_scalar(lua_State *L, const Dtype *dtype, const void *element);

/* An element as the Lua value that stands for it. */
void bind_push_element(lua_State *L, const Dtype *dtype, const void *element);

/* The reverse, for a weak or typed scalar, or a record's table. Raises an error unless the dtype
 * can hold the value (number_check_fit). */
void bind_check_element(lua_State *L, int index, const Dtype *dtype, void *element);

#endif
