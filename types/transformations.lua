---@meta
-- Templates, Types and transformations.
-- luacheck: no unused

---@class gpuops
local gpu = {}

---The text with dtypes, strings and numbers in the places of its `${names}`.
---@param text string
---@param names? table<string, any>
---@return string
function gpu.template(text, names) end

---A value's description, without its data.
---@class gpuops.Type
---@field dtype gpuops.Dtype The type of the elements
---@field shape integer[] The extent of each axis
---@field strides integer[] The bytes between neighbours along each axis
---@field offset integer Bytes from the start of the buffer to the first element
---@field nbytes integer The size of the buffer

---@alias gpuops.TypeOptions { strides: integer[]?, offset: integer?, nbytes: integer? }
---@alias gpuops.TypeLike gpuops.Type|gpuops.DtypeLike|gpuops.ArrayLike

---`Type(dtype [, shape] [, {strides, offset, nbytes}])` describes a value without its data.
---@class gpuops.TypeClass
---@overload fun(dtype: gpuops.DtypeLike, shape?: integer|integer[], options?: gpuops.TypeOptions): gpuops.Type
gpu.Type = {}

---The Type of an array, a number, a typed scalar, a dtype or a Type.
---@param value gpuops.TypeLike
---@return gpuops.Type
function gpu.Type.from_value(value) end

---What a kernel would be passed for a value, and whether that is an array.
---@param value gpuops.ArrayLike
---@return gpuops.Array
---@return boolean
function gpu.normalize_value(value) end

---Kernel text with typed ports.
---@class gpuops.Transformation
---@field name string Its label
---@field code string Its statements, not yet rendered
---@field parameters { name: string, type: gpuops.Type, role: string }[] Its ports
---@field render_kwds table<string, any> Its further `${}` names
---@field preamble? string Its text at file scope

---What a transformation is made from.
---@class gpuops.TransformationDefinition
---@field code string Statements that use `${port.load_same}`, `${port.store_same}` and `${scalar}`
---@field parameters { [1]: string, [2]: gpuops.TypeLike, [3]: "i"|"o"|"s" }[] Each port's name, type and role
---@field render_kwds? table<string, any> Further `${}` names
---@field name? string A label for errors
---@field preamble? string Text placed before the kernel

---A transformation, for a kernel's `connect`.
---@param definition gpuops.TransformationDefinition
---@return gpuops.Transformation
function gpu.Transformation(definition) end

---The stock transformations, whose results have the dtype of `t`.
gpu.transformations = {}

---`output = input`.
---@param t gpuops.TypeLike
---@return gpuops.Transformation
function gpu.transformations.copy(t) end

---`output = input`, as another dtype.
---@param t gpuops.TypeLike
---@param dtype gpuops.DtypeLike
---@return gpuops.Transformation
function gpu.transformations.cast(t, dtype) end

---`output = input + c`.
---@param t gpuops.TypeLike
---@param c gpuops.ArrayLike
---@return gpuops.Transformation
function gpu.transformations.add_const(t, c) end

---`output = input * c`.
---@param t gpuops.TypeLike
---@param c gpuops.ArrayLike
---@return gpuops.Transformation
function gpu.transformations.mul_const(t, c) end

---`output = input / c`.
---@param t gpuops.TypeLike
---@param c gpuops.ArrayLike
---@return gpuops.Transformation
function gpu.transformations.div_const(t, c) end

---`output = input + param`, where `param` is a scalar of `dtype`.
---@param t gpuops.TypeLike
---@param dtype gpuops.DtypeLike
---@return gpuops.Transformation
function gpu.transformations.add_param(t, dtype) end

---`output = input * param`, where `param` is a scalar of `dtype`.
---@param t gpuops.TypeLike
---@param dtype gpuops.DtypeLike
---@return gpuops.Transformation
function gpu.transformations.mul_param(t, dtype) end

---`output = input / param`, where `param` is a scalar of `dtype`.
---@param t gpuops.TypeLike
---@param dtype gpuops.DtypeLike
---@return gpuops.Transformation
function gpu.transformations.div_param(t, dtype) end

---Stores the parts of a complex `input` in `real` and `imag`.
---@param t gpuops.TypeLike
---@return gpuops.Transformation
function gpu.transformations.split_complex(t) end

---Makes a complex `output` of `real` and `imag`.
---@param t gpuops.TypeLike
---@return gpuops.Transformation
function gpu.transformations.combine_complex(t) end
