/* Single values on the host: Lua's own numbers, typed scalars, and arrays' elements. */
#include "bind/records.h"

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
    if (dtype->kind == KIND_RECORD) {
        bind_push_record(L, dtype, element);
        return;
    }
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

static Number number_of(lua_State *L, const Scalar *scalar, const Dtype *wanted) {
    if (scalar->dtype->kind == KIND_RECORD)
        bind_raise(L, "cannot convert %s to %s", scalar->dtype->name, wanted->name);
    return number_load(scalar->dtype, scalar->element);
}

void bind_check_element(lua_State *L, int index, const Dtype *dtype, void *element) {
    if (dtype->kind == KIND_RECORD) {
        bind_check_record(L, index, dtype, false, element);
        return;
    }
    Number number;
    if (!bind_test_number(L, index, &number)) {
        const Scalar *scalar = bind_test_object(L, index, CLASS_SCALAR);
        if (!scalar)
            bind_raise(L, "expected a scalar for %s, got %s", dtype->name, bind_describe(L, index));
        if (scalar->dtype == dtype) {
            memcpy(element, scalar->element, dtype->itemsize);
            return;
        }
        number = number_of(L, scalar, dtype);
    }
    bind_check(L, number_check_fit(number, dtype));
    number_store(number, dtype, element);
}

static bool cast_record(lua_State *L, int index, const Dtype *dtype, void *element) {
    Number number;
    bool is_one = bind_is_record(L, index, dtype) || bind_test_number(L, index, &number) ||
                  bind_test_object(L, index, CLASS_SCALAR);
    if (is_one)
        bind_check_record(L, index, dtype, true, element);
    return is_one;
}

bool bind_cast_element(lua_State *L, int index, const Dtype *dtype, void *element) {
    if (dtype->kind == KIND_RECORD)
        return cast_record(L, index, dtype, element);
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
        number_store(number_of(L, scalar, dtype), dtype, element);
    return true;
}
