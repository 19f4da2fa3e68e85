/* The primitives of dense algebra and of Fourier transforms, for the Lua library. */
#include "ops/algebra.h"
#include "bind/arrays.h"
#include "kernel/packer.h"
#include "ops/matmul.h"
#include "ops/nodes.h"

/* The arguments from `first` on, of which there must be `least`. Returns how many there are. */
static int check_arrays(lua_State *L, int first, int least, const Array **arrays) {
    int count = lua_gettop(L) - first + 1;
    if (count < least || count > ALGEBRA_MOST_ARRAYS)
        bind_raise(L, "expected from %d to %d arrays", least, ALGEBRA_MOST_ARRAYS);
    for (int k = 0; k < count; k++)
        arrays[k] = bind_check_array(L, first + k, NULL);
    return count;
}

static int core_multiplies_in_place(lua_State *L) {
    lua_pushboolean(L, algebra_takes_layout(bind_check_array(L, 1, NULL)));
    return 1;
}

static int core_multiplies_narrow(lua_State *L) {
    const Device *device = bind_check_array(L, 1, NULL)->device;
    lua_pushboolean(L, device->backend->algebra->multiplies_narrow(device));
    return 1;
}

/* Pushes the product of the two arguments, if they are arrays that are ready for it. */
static const Array *push_product(lua_State *L) {
    const Array *x = bind_test_array(L, 1), *y = bind_test_array(L, 2);
    MatrixProduct product;
    if (lua_gettop(L) != 2 || !x || !y || !matmul_plan(x, y, &product))
        return NULL;
    Array *result = bind_new_array(L);
    BIND_RUN(L, array_matmul(bind_context(L), x, y, &product, result));
    return result;
}

static int core_matmul(lua_State *L) {
    if (push_product(L))
        return 1;
    bind_check(
        L, array_check_device(bind_check_array(L, 2, NULL), bind_check_array(L, 1, NULL)->device));
    bind_raise(L, "the matrices have too many axes, or are too large for the library");
}

static int matmul(lua_State *L) {
    if (packer_is_on && bind_test_array(L, 1)) {
        lua_pushliteral(L, "matmul");
        lua_pushvalue(L, 1);
        bind_call(L, SLOT_CORE, "sample_for_pack", 2, 0);
    }
    const Array *result = push_product(L);
    if (!result)
        bind_call(L, SLOT_CORE, "general_matmul", lua_gettop(L), 1);
    else if (result->layout.shape.ndim == 0)
        bind_push_element_at(L, result, 0);
    return 1;
}

static int core_factor(lua_State *L) {
    static const char *const names[] = {"lu",     "lu_solve", "cholesky", "lower_solve", "qr",
                                        "form_q", "eigh",     "svd",      "eig",         NULL};
    Routine routine = (Routine)luaL_checkoption(L, 1, NULL, names);
    const Array *arrays[ALGEBRA_MOST_ARRAYS];
    int count = check_arrays(L, 2, 2, arrays);
    bool gave_plain_v = false;
    BIND_RUN(L, algebra_factor(bind_context(L), routine, arrays, count, &gave_plain_v));
    lua_pushboolean(L, gave_plain_v);
    return 1;
}

static int core_transform(lua_State *L) {
    static const char *const names[] = {"forward", "backward", "from_real", "to_real", NULL};
    FourierKind kind = (FourierKind)luaL_checkoption(L, 1, NULL, names);
    const Array *arrays[ALGEBRA_MOST_ARRAYS];
    check_arrays(L, 2, 2, arrays);
    BIND_RUN(L, algebra_transform(bind_context(L), kind, arrays));
    return 0;
}

void bind_open_algebra(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"multiplies_in_place", core_multiplies_in_place},
        {"multiplies_narrow", core_multiplies_narrow},
        {"matmul", core_matmul},
        {"factor", core_factor},
        {"transform", core_transform},
        {NULL, NULL},
    };
    bind_set_functions(L, tables->core, functions);
    bind_set_functions(L, tables->module, (const luaL_Reg[]){{"matmul", matmul}, {0}});
}
