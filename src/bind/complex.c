/* gpu.complex: complex numbers as Lua values. */
#include "bind/arrays.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool test_complex(lua_State *L, int index, double complex *value) {
    Number number;
    if (!bind_test_number(L, index, &number))
        return false;
    number_store(number, dtype_of(DTYPE_COMPLEX128), value);
    return true;
}

static double complex check_complex(lua_State *L, int index) {
    double complex value;
    if (!test_complex(L, index, &value))
        bind_raise(L, "expected a number, got %s", bind_describe(L, index));
    return value;
}

static int return_complex(lua_State *L, double complex value) {
    bind_push_complex(L, creal(value), cimag(value));
    return 1;
}

static double opt_part(lua_State *L, int index, const char *what) {
    if (!lua_isnil(L, index) && lua_type(L, index) != LUA_TNUMBER)
        bind_raise(L, "%s must be a number, not %s (make_complex joins arrays)", what,
                   bind_describe(L, index));
    return lua_tonumber(L, index);
}

static int new_complex(lua_State *L) {
    bind_options(L, 1, 1, (const char *const[]){"im", NULL});
    if (lua_isnil(L, 2))
        return return_complex(L, check_complex(L, 1));
    bind_push_complex(L, opt_part(L, 1, "the real part"), opt_part(L, 2, "the imaginary part"));
    return 1;
}

/* Small whole exponents multiply, as in NumPy, so that i ^ 2 is exactly -1. */
static double complex power(double complex base, double complex exponent) {
    double count = fabs(creal(exponent));
    if (cimag(exponent) != 0 || count != trunc(count) || count >= 100)
        return base == 0 && creal(exponent) > 0 ? 0 : cpow(base, exponent);
    double complex result = 1;
    for (unsigned bits = (unsigned)count; bits; bits >>= 1, base *= base)
        if (bits & 1)
            result *= base;
    return creal(exponent) < 0 ? 1 / result : result;
}

static double complex apply(int operation, double complex left, double complex right) {
    switch (operation) {
    case LUA_OPADD:
        return left + right;
    case LUA_OPSUB:
        return left - right;
    case LUA_OPMUL:
        return left * right;
    case LUA_OPDIV:
        return left / right;
    case LUA_OPPOW:
        return power(left, right);
    default:
        return -left;
    }
}

/* Its upvalues are the operation and its event, under which the arrays' operator is found. */
static int arithmetic(lua_State *L) {
    double complex left, right;
    lua_settop(L, 2);
    if (test_complex(L, 1, &left) && test_complex(L, 2, &right)) {
        int operation = (int)lua_tointeger(L, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE));
        return return_complex(L, apply(operation, left, right));
    }
    const char *event = lua_tostring(L, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE + 1));
    bind_call(L, SLOT_OPERATORS, event, 2, 1);
    return 1;
}

static int complex_equal(lua_State *L) {
    double complex left, right;
    lua_pushboolean(L, test_complex(L, 1, &left) && test_complex(L, 2, &right) && left == right);
    return 1;
}

static int complex_attribute(lua_State *L) {
    double complex value = check_complex(L, 1);
    const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
    if (strcmp(key, "re") == 0)
        lua_pushnumber(L, creal(value));
    else if (strcmp(key, "im") == 0)
        lua_pushnumber(L, cimag(value));
    else
        lua_pushnil(L);
    return 1;
}

static double unsigned_if_nan(double value) {
    return isnan(value) ? fabs(value) : value;
}

static int complex_tostring(lua_State *L) {
    double complex value = check_complex(L, 1);
    char text[64];
    (void)snprintf(text, sizeof text, "%.14g%+.14gi", unsigned_if_nan(creal(value)),
                   unsigned_if_nan(cimag(value)));
    lua_pushstring(L, text);
    return 1;
}

void bind_open_complex(lua_State *L, const BindTables *tables) {
    static const struct {
        const char *event;
        int operation;
    } operators[] = {{"__add", LUA_OPADD}, {"__sub", LUA_OPSUB}, {"__mul", LUA_OPMUL},
                     {"__div", LUA_OPDIV}, {"__pow", LUA_OPPOW}, {"__unm", LUA_OPUNM}};
    static const Metamethod metamethods[] = {
        {"__index", "complex", complex_attribute},
        {"__eq", "complex", complex_equal},
        {"__tostring", "tostring", complex_tostring},
        {"__concat", "concatenation", bind_concatenate},
        {NULL, NULL, NULL},
    };
    bind_set_metamethods(L, CLASS_COMPLEX, metamethods);
    bind_push_metatable(L, CLASS_COMPLEX);
    for (size_t entry = 0; entry < sizeof operators / sizeof *operators; entry++) {
        lua_pushinteger(L, operators[entry].operation);
        lua_pushstring(L, operators[entry].event);
        bind_push_function(L, "complex arithmetic", arithmetic, 2);
        lua_setfield(L, -2, operators[entry].event);
    }
    lua_pop(L, 1);
    bind_set_functions(L, tables->module, (const luaL_Reg[]){{"complex", new_complex}, {0}});
}
