/* Structs and vectors in Lua: the names that a script has for them, and their values. */
#ifndef GPUOPS_BIND_RECORDS_H
#define GPUOPS_BIND_RECORDS_H

#include "array/vector.h"
#include "bind/arrays.h"
#include "user/signature.h"

/* Names ---------------------------------------------------------------------------------------- */

/* For the core. Consulting them calls no Lua function. */
RecordNames bind_record_names(lua_State *L);

/* A vector, a struct that the script has met, or a name that it has registered; else NULL. */
const Dtype *bind_record_named(lua_State *L, const char *name);

/* How the script's own C text spells any dtype. */
const char *bind_ctype(lua_State *L, const Dtype *dtype);

/* Lets a struct's own name serve for it, unless the name has a meaning already. */
void bind_learn_struct(lua_State *L, const Dtype *dtype);

/* Gives a dtype a name that the script's C text declares. */
void bind_register_name(lua_State *L, const Dtype *dtype, const char *name, bool alias_ok);

/* Raises an error unless the name is unused, or is this dtype's already. */
void bind_check_name(lua_State *L, const Dtype *dtype, const char *name);

/* Pushes `fields`, `cdecl` or `format`; nil for another key or a dtype that is no record. */
void bind_push_record_attribute(lua_State *L, const Dtype *dtype, const char *key);

_Noreturn void bind_raise_no_field(lua_State *L, const Dtype *dtype, const char *name);

/* Values --------------------------------------------------------------------------------------- */

/* A table keyed by field, whose metatable remembers the dtype. */
void bind_push_record(lua_State *L, const Dtype *dtype, const char *element);

/* The dtype that such a table remembers, or NULL for any other value. */
const Dtype *bind_record_dtype(lua_State *L, int index);

/* Whether the value is a table that stands for one record, and not for a list of them. `dtype` may
 * be NULL, or no record. */
bool bind_is_record(lua_State *L, int index, const Dtype *dtype);

/* From a typed scalar, or a table of fields by name or in order. With `as_assignment` numbers are
 * converted as by bind_cast_element, and one number fills every field. */
void bind_check_record(lua_State *L, int index, const Dtype *dtype, bool as_assignment,
                       char *element);

/* Returns a typed scalar made from the arguments from `first` on: one record, or its fields. */
int bind_make_record(lua_State *L, int first, const Dtype *dtype);

/* For the arguments (value, name): if that is a field of a typed scalar, pushes it. */
bool bind_push_scalar_field(lua_State *L);

#endif
