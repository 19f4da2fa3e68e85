/* Shapes and strides: plain lists that print and compare by value. */
#include "bind/arrays.h"

void bind_push_integers(lua_State *L, const int64_t *integers, int count) {
    lua_createtable(L, count, 0);
    for (int position = 0; position < count; position++) {
        lua_pushinteger(L, integers[position]);
        lua_rawseti(L, -2, position + 1);
    }
    bind_push_metatable(L, CLASS_LIST);
    lua_setmetatable(L, -2);
}

static int list_tostring(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    luaL_addchar(&text, '{');
    for (lua_Integer position = 1; position <= (lua_Integer)lua_rawlen(L, 1); position++) {
        luaL_addstring(&text, position > 1 ? ", " : "");
        lua_rawgeti(L, 1, position);
        luaL_tolstring(L, -1, NULL);
        lua_remove(L, -2);
        luaL_addvalue(&text);
    }
    luaL_addchar(&text, '}');
    luaL_pushresult(&text);
    return 1;
}

static int list_equal(lua_State *L) {
    bool equal = lua_istable(L, 1) && lua_istable(L, 2) && lua_rawlen(L, 1) == lua_rawlen(L, 2);
    for (lua_Integer position = 1; equal && position <= (lua_Integer)lua_rawlen(L, 1); position++) {
        lua_rawgeti(L, 1, position);
        lua_rawgeti(L, 2, position);
        equal = lua_rawequal(L, -1, -2);
        lua_pop(L, 2);
    }
    lua_pushboolean(L, equal);
    return 1;
}

/* Reached for keys that the list lacks. Negative ones count from the end, as axes do. */
static int list_index(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_Integer position = lua_type(L, 2) == LUA_TNUMBER ? lua_tointeger(L, 2) : 0;
    if (position >= 0)
        return 0;
    lua_rawgeti(L, 1, (lua_Integer)lua_rawlen(L, 1) + 1 + position);
    return 1;
}

void bind_open_shapes(lua_State *L) {
    static const Metamethod metamethods[] = {
        {"__tostring", "tostring", list_tostring},
        {"__index", "shape", list_index},
        {"__eq", "shape", list_equal},
        {"__concat", "concatenation", bind_concatenate},
        {NULL, NULL, NULL},
    };
    bind_set_metamethods(L, CLASS_LIST, metamethods);
}
