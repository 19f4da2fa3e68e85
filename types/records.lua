---@meta
-- Structs, vectors, templates and transformations.
-- luacheck: no unused

---@class gpuops
---@field vec table<string, gpuops.Dtype|fun(...: number): gpuops.Array> Vector dtypes and their `make_` functions
---@field Type gpuops.TypeClass Describes values without their data
---@field transformations gpuops.StockTransformations The stock transformations
local gpu = {}

---One field of a record.
---@class gpuops.Field
---@field name string
---@field dtype gpuops.Dtype
---@field offset integer Bytes from the start of the record
---@field count? integer The length of a counted field

---@alias gpuops.FieldList { [1]: string, [2]: gpuops.DtypeLike, [3]: integer? }[]
---@alias gpuops.StructOptions { align_bytes: integer?, aligned_prime_to: integer[]? }

---A struct dtype, which is anonymous if the name is left out.
---@param name string
---@param fields gpuops.FieldList
---@param options? gpuops.StructOptions
---@return gpuops.Dtype
---@overload fun(fields: gpuops.FieldList, options?: gpuops.StructOptions): gpuops.Dtype
function gpu.struct(name, fields, options) end

---Gives a dtype the name of a type that your own C text declares.
---@param dtype gpuops.DtypeLike
---@param c_name string
---@param options? { alias_ok: boolean }
---@return gpuops.Dtype
function gpu.register_dtype(dtype, c_name, options) end

---A writable view of one field of each record.
---@param a gpuops.ArrayLike
---@param name string
---@return gpuops.Array
function gpu.field(a, name) end

---The text with dtypes, strings and numbers in the places of its `${names}`.
---@param text string
---@param names? table<string, any>
---@return string
function gpu.template(text, names) end

---A value's description, without its data.
---@class gpuops.Type
---@field dtype gpuops.Dtype
---@field shape integer[]
---@field strides integer[] In bytes
---@field offset integer Bytes from the start of the buffer to the first element
---@field nbytes integer The size of the buffer

---@alias gpuops.TypeOptions { strides: integer[]?, offset: integer?, nbytes: integer? }
---@alias gpuops.TypeLike gpuops.Type|gpuops.DtypeLike|gpuops.ArrayLike

---@class gpuops.TypeClass
---@field from_value fun(value: gpuops.TypeLike): gpuops.Type The Type of an array, a scalar or a dtype
---@overload fun(dtype: gpuops.DtypeLike, shape?: integer|integer[], options?: gpuops.TypeOptions): gpuops.Type

---What a kernel would be passed for a value, and whether that is an array.
---@param value gpuops.ArrayLike
---@return gpuops.Array
---@return boolean
function gpu.normalize_value(value) end

---Kernel text with typed ports.
---@class gpuops.Transformation
---@field name string
---@field code string
---@field parameters { name: string, type: gpuops.Type, role: string }[]
---@field render_kwds table<string, any>
---@field preamble? string

---@class gpuops.TransformationDefinition
---@field code string Statements that use `${port.load_same}`, `${port.store_same}` and `${scalar}`
---@field parameters { [1]: string, [2]: gpuops.TypeLike, [3]: "i"|"o"|"s" }[]
---@field render_kwds? table<string, any> Further `${}` names
---@field name? string A label for errors
---@field preamble? string Text placed before the kernel

---A transformation, for a kernel's `connect`.
---@param definition gpuops.TransformationDefinition
---@return gpuops.Transformation
function gpu.Transformation(definition) end

---@alias gpuops.OfType fun(t: gpuops.TypeLike): gpuops.Transformation
---@alias gpuops.OfConstant fun(t: gpuops.TypeLike, c: gpuops.ArrayLike): gpuops.Transformation
---@alias gpuops.OfDtype fun(t: gpuops.TypeLike, dtype: gpuops.DtypeLike): gpuops.Transformation

---@class gpuops.StockTransformations
---@field copy gpuops.OfType output = input
---@field cast gpuops.OfDtype output = input, as another dtype
---@field add_const gpuops.OfConstant output = input + c
---@field mul_const gpuops.OfConstant output = input * c
---@field div_const gpuops.OfConstant output = input / c
---@field add_param gpuops.OfDtype output = input + param
---@field mul_param gpuops.OfDtype output = input * param
---@field div_param gpuops.OfDtype output = input / param
---@field split_complex gpuops.OfType real, imag = the parts of input
---@field combine_complex gpuops.OfType output = real + imag i
