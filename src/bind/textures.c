/* gpu.Texture. */
#include "bind/arrays.h"
#include "ops/texture.h"

/* A texture's user values, which are arrays. The second counts its memory among the script's. */
enum { HANDLE = 1, TEXELS };

static int check_choice(lua_State *L, int index, const char *what, const char *const *choices,
                        int fallback, const char *listed) {
    if (lua_isnil(L, index))
        return fallback;
    const char *given = bind_check_string(L, index, what);
    for (int k = 0; choices[k]; k++)
        if (strcmp(choices[k], given) == 0)
            return k;
    bind_raise(L, "%s must be one of %s, not '%s'", what, listed, given);
}

static int new_texture(lua_State *L) {
    enum { SOURCE = 1, FILTER, ADDRESS, NORMALIZED };
    static const char *const filters[] = {"point", "linear", NULL};
    static const char *const modes[] = {"wrap", "clamp", "mirror", "border", NULL};
    bind_options(L, 1, 0, (const char *const[]){"filter", "address", "normalized", NULL});
    const Array *source = bind_check_array(L, SOURCE, NULL);
    GpuopsTexture description = {
        .is_linear = check_choice(L, FILTER, "filter", filters, 0, "point, linear"),
        .address_mode = check_choice(L, ADDRESS, "address", modes, GPUOPS_TEXTURE_CLAMP,
                                     "clamp, wrap, mirror, border"),
        .is_normalized = bind_opt_boolean(L, NORMALIZED, "normalized", false)};
    bind_check(L, texture_describe(source, &description));
    lua_newuserdatauv(L, 0, TEXELS);
    const Array *texels = bind_push_copy(L, source, source->device, source->dtype, false);
    Array *handle = bind_new_array(L);
    BIND_RUN(L, texture_create(bind_context(L), texels, &description, handle));
    lua_setiuservalue(L, -3, HANDLE);
    lua_setiuservalue(L, -2, TEXELS);
    bind_push_metatable(L, CLASS_TEXTURE);
    lua_setmetatable(L, -2);
    return 1;
}

const Array *bind_test_texture(lua_State *L, int index) {
    if (!bind_test_object(L, index, CLASS_TEXTURE))
        return NULL;
    lua_getiuservalue(L, index, HANDLE);
    const Array *handle = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return handle;
}

void bind_open_textures(lua_State *L, const BindTables *tables) {
    bind_set_functions(L, tables->module, (const luaL_Reg[]){{"Texture", new_texture}, {0}});
}
