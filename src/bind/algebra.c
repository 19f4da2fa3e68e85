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

/* Whether the first two arguments are arrays that are ready for their product. */
static bool plan_product(lua_State *L, MatrixProduct *product) {
    const Array *x = bind_test_array(L, 1), *y = bind_test_array(L, 2);
    return x && y && matmul_plan(x, y, product);
}

static const Array *push_product(lua_State *L, const MatrixProduct *product) {
    const Array *x = bind_test_array(L, 1), *y = bind_test_array(L, 2);
    Array *result = bind_new_array(L);
    BIND_RUN(L, array_matmul(bind_context(L), x, y, product, result));
    return result;
}

/* Other sizes of a product take other kernels, which a pack must have too. */
static void sample_products(lua_State *L) {
    if (packer_is_on && bind_test_array(L, 1)) {
        lua_pushliteral(L, "matmul");
        lua_pushvalue(L, 1);
        bind_call(L, SLOT_CORE, "sample_for_pack", 2, 0);
    }
}

/* (x, y [, is_tf32, widens, may_fuse, bias]) gives false unless the arrays are ready for such a
 * product. */
static int core_multiply_matrices(lua_State *L) {
    MatrixProduct product;
    const Array *bias = lua_isnoneornil(L, 6) ? NULL : bind_check_array(L, 6, NULL);
    const Array *x = bind_check_array(L, 1, NULL);
    bind_check(L, array_check_device(bind_check_array(L, 2, NULL), x->device));
    sample_products(L);
    bool is_ready = plan_product(L, &product);
    if (is_ready && lua_toboolean(L, 5))
        matmul_fuse_if_small(&product, x->device);
    product.is_tf32 = lua_toboolean(L, 3);
    product.widens = lua_toboolean(L, 4);
    if (is_ready && (!bias || matmul_add_bias(&product, x, bias)))
        push_product(L, &product);
    else
        lua_pushboolean(L, false);
    return 1;
}

static int matmul(lua_State *L) {
    sample_products(L);
    MatrixProduct product;
    const Array *result =
        lua_gettop(L) == 2 && plan_product(L, &product) ? push_product(L, &product) : NULL;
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

static int core_is_aligned(lua_State *L) {
    lua_pushboolean(L, algebra_is_aligned(bind_check_array(L, 1, NULL)));
    return 1;
}

/* (array, description) gives a plan for the array's device, or false. */
static int core_plan_network(lua_State *L) {
    const Array *like = bind_check_array(L, 1, NULL);
    size_t bytes = 0;
    const char *description = luaL_checklstring(L, 2, &bytes);
    const NetworkPlan *plan = NULL;
    BIND_RUN(L, algebra_plan_network(bind_context(L), like, description, bytes, &plan));
    if (plan)
        lua_pushlightuserdata(L, (void *)plan);
    else
        lua_pushboolean(L, false);
    return 1;
}

/* (primitive, plan, how many of the arrays are only read, array, ...) */
static int core_run_network(lua_State *L) {
    static const char *const names[] = {"attention", "convolution", NULL};
    PrimitiveId primitive =
        luaL_checkoption(L, 1, NULL, names) ? PRIMITIVE_CONVOLUTION : PRIMITIVE_ATTENTION;
    luaL_checktype(L, 2, LUA_TLIGHTUSERDATA);
    int read_count = (int)luaL_checkinteger(L, 3);
    const Array *arrays[ALGEBRA_MOST_ARRAYS];
    int count = check_arrays(L, 4, 2, arrays);
    BIND_RUN(L, algebra_run_network(bind_context(L), primitive, lua_touserdata(L, 2), arrays, count,
                                    read_count));
    return 0;
}

void bind_open_algebra(lua_State *L, const BindTables *tables) {
    static const luaL_Reg functions[] = {
        {"multiplies_in_place", core_multiplies_in_place},
        {"multiplies_narrow", core_multiplies_narrow},
        {"multiply_matrices", core_multiply_matrices},
        {"factor", core_factor},
        {"transform", core_transform},
        {"is_aligned", core_is_aligned},
        {"plan_network", core_plan_network},
        {"run_network", core_run_network},
        {NULL, NULL},
    };
    bind_set_functions(L, tables->core, functions);
    bind_set_functions(L, tables->module, (const luaL_Reg[]){{"matmul", matmul}, {0}});
}
