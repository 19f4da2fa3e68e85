/* The names of structs, which belong to one Lua state. */
#include "bind/records.h"
#include "user/tokens.h"

#include <string.h>
#include <xxhash.h>

/* Oldest first. Each is a userdata that lasts as long as the binding. The first is also the root of
 * two search trees, which branch on the bits of a hash and so need no balancing. */
typedef struct RecordName {
    struct RecordName *next, *by_text[2], *by_dtype[2];
    struct RecordName *last, *visited; /* kept in the first */
    const Dtype *dtype;
    int number;
    bool registered;
    char text[];
} RecordName;

/* Where that name is, or would go. */
static RecordName **place_by_text(Binding *binding, const char *text) {
    RecordName **place = &binding->record_names;
    for (uint64_t bits = XXH3_64bits(text, strlen(text));
         *place && strcmp((*place)->text, text) != 0; bits >>= 1)
        place = &(*place)->by_text[bits & 1];
    return place;
}

/* Likewise for the first name that was registered for the dtype. */
static RecordName **place_by_dtype(Binding *binding, const Dtype *dtype) {
    RecordName **place = &binding->record_names;
    for (uint32_t bits = dtype->id; *place && !((*place)->dtype == dtype && (*place)->registered);
         bits >>= 1)
        place = &(*place)->by_dtype[bits & 1];
    return place;
}

static NamedDtype find(void *script, const char *name) {
    const RecordName *known = *place_by_text(script, name);
    if (known) {
        bool declared_by_user = known->registered && known->dtype->kind == KIND_RECORD;
        return (NamedDtype){known->dtype, declared_by_user ? known->text : known->dtype->ctype};
    }
    const Dtype *vector = vector_named(name);
    return (NamedDtype){vector, vector ? vector->ctype : NULL};
}

static const char *registered_ctype(void *script, const Dtype *dtype) {
    const RecordName *known = dtype->anonymous ? *place_by_dtype(script, dtype) : NULL;
    return known ? known->text : dtype->ctype;
}

/* Goes on from the one that was asked for last, since they are asked for in order. */
static const Dtype *known_struct(void *script, int number) {
    RecordName *first = ((Binding *)script)->record_names;
    if (!first)
        return NULL;
    RecordName *known = first->visited && first->visited->number <= number ? first->visited : first;
    while (known && known->number < number)
        known = known->next;
    first->visited = known;
    return known ? known->dtype : NULL;
}

RecordNames bind_record_names(lua_State *L) {
    return (RecordNames){
        .find = find, .ctype = registered_ctype, .known = known_struct, .script = bind_binding(L)};
}

const Dtype *bind_record_named(lua_State *L, const char *name) {
    return find(bind_binding(L), name).dtype;
}

const char *bind_ctype(lua_State *L, const Dtype *dtype) {
    const char *ctype = registered_ctype(bind_binding(L), dtype);
    return ctype == dtype->ctype && dtype->declaration ? dtype->name : ctype;
}

static void add_name(lua_State *L, const Dtype *dtype, const char *text, bool registered) {
    bind_push_slot(L, SLOT_DTYPES);
    RecordName *name = bind_push_scratch(L, sizeof *name + strlen(text) + 1);
    *name = (RecordName){.dtype = dtype, .registered = registered};
    memcpy(name->text, text, strlen(text) + 1);
    lua_rawsetp(L, -2, name);
    lua_pop(L, 1);
    Binding *binding = bind_binding(L);
    RecordName *first = binding->record_names ? binding->record_names : name;
    if (first != name) {
        name->number = first->last->number + 1;
        first->last->next = name;
    }
    first->last = name;
    if (!*place_by_text(binding, text))
        *place_by_text(binding, text) = name;
    if (registered && !*place_by_dtype(binding, dtype))
        *place_by_dtype(binding, dtype) = name;
}

void bind_learn_struct(lua_State *L, const Dtype *dtype) {
    if (dtype->declaration && !bind_record_named(L, dtype->name))
        add_name(L, dtype, dtype->name, false);
}

static const Dtype *any_dtype_named(lua_State *L, const char *name) {
    const Dtype *dtype = dtype_named(name);
    dtype = dtype ? dtype : dtype_of_ctype(name);
    return dtype ? dtype : bind_record_named(L, name);
}

void bind_check_name(lua_State *L, const Dtype *dtype, const char *name) {
    const Dtype *owner = any_dtype_named(L, name);
    if (owner && owner != dtype)
        bind_raise(L, "the name '%s' already belongs to a different dtype", name);
    if (signature_is_placeholder(name))
        bind_raise(L, "'%s' cannot name a dtype: in kernels it is a placeholder", name);
}

static bool is_type_token(Token token) {
    return token_is_name(token) || strchr(":<>,0123456789", token.start[0]);
}

/* As a parameter list spells it: no `struct`, and a space only between words. */
static const char *push_spelling(lua_State *L, const char *name) {
    luaL_Buffer spelling;
    luaL_buffinit(L, &spelling);
    bool after_word = false, valid = true;
    const char *rest = name;
    for (Token token = token_next(&rest); token.length > 0; token = token_next(&rest)) {
        if (token_is(token, "struct"))
            continue;
        valid &= luaL_bufflen(&spelling) > 0 ? is_type_token(token) : token_is_name(token);
        if (after_word && token_is_name(token))
            luaL_addchar(&spelling, ' ');
        luaL_addlstring(&spelling, token.start, token.length);
        after_word = token_is_name(token);
    }
    luaL_pushresult(&spelling);
    if (!valid || lua_rawlen(L, -1) == 0 || lua_rawlen(L, -1) >= NAME_BYTES)
        bind_raise(L, "'%s' is not the name of a C type, in under %d characters", name, NAME_BYTES);
    return lua_tostring(L, -1);
}

void bind_register_name(lua_State *L, const Dtype *dtype, const char *name, bool alias_ok) {
    name = push_spelling(L, name);
    bind_check_name(L, dtype, name);
    if (!any_dtype_named(L, name)) {
        bool has_name =
            !dtype->anonymous || registered_ctype(bind_binding(L), dtype) != dtype->ctype;
        if (has_name && !alias_ok)
            bind_raise(L, "the dtype is already named '%s'; pass {alias_ok = true} to add '%s'",
                       bind_ctype(L, dtype), name);
        add_name(L, dtype, name, true);
    }
    lua_pop(L, 1);
}
