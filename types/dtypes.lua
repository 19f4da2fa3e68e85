---@meta
-- Dtypes and scalars.
-- luacheck: no unused

---@class gpuops
---@field bool gpuops.Dtype True or false, in one byte
---@field int8 gpuops.Dtype A signed 8-bit integer
---@field int16 gpuops.Dtype A signed 16-bit integer
---@field int32 gpuops.Dtype A signed 32-bit integer
---@field int64 gpuops.Dtype A signed 64-bit integer
---@field uint8 gpuops.Dtype An unsigned 8-bit integer
---@field uint16 gpuops.Dtype An unsigned 16-bit integer
---@field uint32 gpuops.Dtype An unsigned 32-bit integer
---@field uint64 gpuops.Dtype An unsigned 64-bit integer
---@field float16 gpuops.Dtype An IEEE 16-bit float
---@field bfloat16 gpuops.Dtype A 16-bit float with the range of float32
---@field float32 gpuops.Dtype An IEEE 32-bit float
---@field float64 gpuops.Dtype An IEEE 64-bit float
---@field half gpuops.Dtype `float16`
---@field single gpuops.Dtype `float32`
---@field double gpuops.Dtype `float64`
---@field complex64 gpuops.Dtype A complex number of two 32-bit floats
---@field complex128 gpuops.Dtype A complex number of two 64-bit floats
local gpu = {}

---@alias gpuops.DtypeLike gpuops.Dtype|string
---@alias gpuops.Casting "no"|"equiv"|"safe"|"same_kind"|"unsafe"
---@alias gpuops.Element boolean|number|gpuops.Complex|table

---An element type. Calling it makes a typed scalar, which acts as a 0-d array on any device.
---@class gpuops.Dtype
---@field name string Such as "float32"
---@field itemsize integer Bytes in one element
---@field alignment integer Elements lie at multiples of this
---@field kind string NumPy's letter for the kind: b, i, u, f, c, or V for a record
---@field char string NumPy's letter for the dtype
---@field fields gpuops.Field[] A record's fields, in order
---@overload fun(value: gpuops.ArrayLike): gpuops.Array
local Dtype = {}

---A struct's declaration in C.
---@return string
function Dtype:cdecl() end

---A record's format for string.pack.
---@return string
function Dtype:format() end

---A complex number on the host.
---@class gpuops.Complex
---@field re number The real part
---@field im number The imaginary part
---@operator add(number|gpuops.Complex): gpuops.Complex
---@operator sub(number|gpuops.Complex): gpuops.Complex
---@operator mul(number|gpuops.Complex): gpuops.Complex
---@operator div(number|gpuops.Complex): gpuops.Complex
---@operator pow(number|gpuops.Complex): gpuops.Complex
---@operator unm: gpuops.Complex

---A complex number from its parts.
---@param re number
---@param im? number
---@return gpuops.Complex
function gpu.complex(re, im) end

---The dtype of that name, or of a NumPy code such as "f4".
---@param name gpuops.DtypeLike
---@return gpuops.Dtype
function gpu.dtype(name) end

---The dtype that dtypes, arrays and scalars promote to.
---@param ... gpuops.DtypeLike|gpuops.ArrayLike
---@return gpuops.Dtype
function gpu.result_type(...) end

---Whether a rule, "safe" by default, allows a cast.
---@param from gpuops.DtypeLike|gpuops.Array
---@param to gpuops.DtypeLike
---@param casting? gpuops.Casting|{ casting: gpuops.Casting }
---@return boolean
function gpu.can_cast(from, to, casting) end

---The dtype that `array` would pick for a value.
---@param value gpuops.ArrayLike
---@return gpuops.Dtype
function gpu.detect_type(value) end

---A dtype's name in kernel text.
---@param dtype gpuops.DtypeLike
---@return string
function gpu.dtype_to_ctype(dtype) end
