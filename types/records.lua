---@meta
-- Structs and vectors.
-- luacheck: no unused

---@class gpuops
---@field vec table<string, gpuops.Dtype|fun(...: number): gpuops.Array> Such as `float4` and `make_float4`
local gpu = {}

---One field of a record.
---@class gpuops.Field
---@field name string Its name in kernel text and in a record's value
---@field dtype gpuops.Dtype Its type, or that of each item of a counted field
---@field offset integer Bytes from the start of the record
---@field count? integer The length of a counted field

---@alias gpuops.FieldList { [1]: string, [2]: gpuops.DtypeLike, [3]: integer? }[]
---@alias gpuops.StructOptions { align_bytes: integer?, aligned_prime_to: integer[]? }

---A struct dtype, which is anonymous if the name is left out. A field is `{name, dtype [, count]}`.
---@param name string
---@param fields gpuops.FieldList
---@param options? gpuops.StructOptions
---@return gpuops.Dtype
---@overload fun(fields: gpuops.FieldList, options?: gpuops.StructOptions): gpuops.Dtype
function gpu.struct(name, fields, options) end

---Gives a dtype the name of a type that your own C text declares.
---@param dtype gpuops.DtypeLike
---@param c_name string
---@param alias_ok? boolean|{ alias_ok: boolean } Allows a second name
---@return gpuops.Dtype
function gpu.register_dtype(dtype, c_name, alias_ok) end

---A writable view of one field of each record.
---@param a gpuops.ArrayLike
---@param name string
---@return gpuops.Array
function gpu.field(a, name) end
