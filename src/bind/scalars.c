/* Single values on the host: Lua's own numbers, typed scalars, and arrays' elements. */
#include "bind/arrays.h"

#include <string.h>

typedef struct {
    const Dtype *dtype;
    char element[];
} Scalar;

bool bind_test_number(lua_State *L, int index, Number *number) {
    int type = lua_type(L, index);
    if (type == LUA_TNUMBER) {
        if (lua_isinteger(L, index))
            *number = (Number){.kind = KIND_SIGNED, .integer = lua_tointeger(L, index)};
        else
            *number = (Number){.kind = KIND_FLOAT, .re = lua_tonumber(L, index)};
        return true;
    }
    if (type == LUA_TBOOLEAN) {
        *number = (Number){.kind = KIND_BOOL, .integer = lua_toboolean(L, index)};
        return true;
    }
    const double *parts = bind_test_object(L, index, CLASS_COMPLEX);
    if (parts)
        *number = (Number){.kind = KIND_COMPLEX, .re = parts[0], .im = parts[1]};
    return parts != NULL;
}

void bind_push_complex(lua_State *L, double re, double im) {
    double *parts = bind_new_object(L, CLASS_COMPLEX, 2 * sizeof *parts);
    parts[0] = re;
    parts[1] = im;
}

const void *bind_test_scalar(lua_State *L, int index, const Dtype **dtype) {
    const Scalar *scalar = bind_test_object(L, index, CLASS_SCALAR);
    if (!scalar)
        return NULL;
    *dtype = scalar->dtype;
    return scalar->element;
}

void bind_push_scalar(lua_State *L, const Dtype *dtype, const void *element) {
    Scalar *scalar = bind_new_object(L, CLASS_SCALAR, sizeof *scalar + dtype->itemsize);
    scalar->dtype = dtype;
    memcpy(scalar->element, element, dtype->itemsize);
}

void bind_push_element(lua_State *L, const Dtype *dtype, const void *element) {
    Number number = number_load(dtype, element);
    if (number.kind == KIND_FLOAT)
        lua_pushnumber(L, number.re);
    else if (number.kind == KIND_COMPLEX)
        bind_push_complex(L, number.re, number.im);
    else if (number.kind == KIND_BOOL)
        lua_pushboolean(L, number.integer != 0);
    else
        lua_pushinteger(L, number.integer);
}

void bind_check_element(lua_State *L, int index, const Dtype *dtype, void *element) {
    Number number;
    if (!bind_test_number(L, index, &number)) {
        const Scalar *scalar = bind_test_object(L, index, CLASS_SCALAR);
        if (!scalar)
            bind_raise(L, "expected a scalar for %s, got %s", dtype->name, bind_describe(L, index));
        if (scalar->dtype == dtype) {
            memcpy(element, scalar->element, dtype->itemsize);
            return;
        }
        number = number_load(scalar->dtype, scalar->element);
    }
    bind_check(L, number_check_fit(number, dtype));
    number_store(number, dtype, element);
}

bool bind_cast_element(lua_State *L, int index, const Dtype *dtype, void *element) {
    Number number;
    if (bind_test_number(L, index, &number)) {
        if (number.kind == KIND_SIGNED ? dtype_is_integer(dtype)
                                       : number.kind == KIND_COMPLEX && dtype->kind != KIND_BOOL)
            bind_check(L, number_check_fit(number, dtype));
        number_store(number, dtype, element);
        return true;
    }
    const Scalar *scalar = bind_test_object(L, index, CLASS_SCALAR);
    if (!scalar)
        return false;
    if (scalar->dtype == dtype)
        memcpy(element, scalar->element, dtype->itemsize);
    else
        number_store(number_load(scalar->dtype, scalar->element), dtype, element);
    return true;
}
