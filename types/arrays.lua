---@meta
-- Arrays: making, reading, viewing and copying them.
-- luacheck: no unused

---@class gpuops
---@field newaxis userdata The subscript that adds an axis of extent 1
local gpu = {}

---@alias gpuops.ArrayLike gpuops.Array|gpuops.Element|table
---@alias gpuops.Shape number|number[]
---@alias gpuops.Axes integer|integer[]

---Rows first, as by default, or columns first.
---@alias gpuops.Order "C"|"F"|{ order?: string, pitch?: boolean }

---A strided view of device memory. Each function that takes one first is also its method.
---@class gpuops.Array: gpuops
---@field shape integer[] The extent of each axis
---@field strides integer[] The bytes between neighbours along each axis
---@field ndim integer The number of axes
---@field size integer The number of elements
---@field dtype gpuops.Dtype The type of the elements
---@field itemsize integer Bytes in one element
---@field nbytes integer Bytes in all the elements
---@field device string The name of the device that holds it
---@field ld integer The row stride in elements
---@field T gpuops.Array A view with the axes reversed
---@field H gpuops.Array The conjugate transpose
---@field mT gpuops.Array A view with the last two axes swapped
---@field [number|table|gpuops.Array] any An element, a view, or a copy of what an array of indices selects
---@operator add(gpuops.ArrayLike): gpuops.Array
---@operator sub(gpuops.ArrayLike): gpuops.Array
---@operator mul(gpuops.ArrayLike): gpuops.Array
---@operator div(gpuops.ArrayLike): gpuops.Array
---@operator idiv(gpuops.ArrayLike): gpuops.Array
---@operator mod(gpuops.ArrayLike): gpuops.Array
---@operator pow(gpuops.ArrayLike): gpuops.Array
---@operator band(gpuops.ArrayLike): gpuops.Array
---@operator bor(gpuops.ArrayLike): gpuops.Array
---@operator bxor(gpuops.ArrayLike): gpuops.Array
---@operator shl(gpuops.ArrayLike): gpuops.Array
---@operator shr(gpuops.ArrayLike): gpuops.Array
---@operator unm: gpuops.Array
---@operator bnot: gpuops.Array
---@operator len: integer

---The options of every constructor.
---@class gpuops.MakeOptions
---@field dtype? gpuops.DtypeLike The type of the elements
---@field device? string Where to make it
---@field pitch? boolean Whether to pad each row to the device's pitch

---The options of a constructor that has a default shape.
---@class gpuops.ShapeOptions: gpuops.MakeOptions
---@field shape? gpuops.Shape Another shape

---A new array from a scalar, an array, or nested lists of them.
---@param value gpuops.ArrayLike
---@param dtype? gpuops.DtypeLike|gpuops.MakeOptions
---@param options? gpuops.MakeOptions
---@return gpuops.Array
function gpu.array(value, dtype, options) end

---The options of `asarray`.
---@class gpuops.ConvertOptions: gpuops.MakeOptions
---@field copy? boolean True always copies, and false makes a need to copy an error

---As `array`, but an array that already fits is returned itself.
---@param value gpuops.ArrayLike
---@param dtype? gpuops.DtypeLike|gpuops.ConvertOptions
---@param options? gpuops.ConvertOptions
---@return gpuops.Array
function gpu.asarray(value, dtype, options) end

---An array whose elements are not set.
---@param shape gpuops.Shape
---@param dtype? gpuops.DtypeLike|gpuops.MakeOptions
---@param options? gpuops.MakeOptions
---@return gpuops.Array
function gpu.empty(shape, dtype, options) end

---An array whose elements are not set, with the shape, dtype and device of another.
---@param a gpuops.ArrayLike
---@param dtype? gpuops.DtypeLike|gpuops.ShapeOptions
---@param options? gpuops.ShapeOptions
---@return gpuops.Array
function gpu.empty_like(a, dtype, options) end

---An array of zeros.
---@param shape gpuops.Shape
---@param dtype? gpuops.DtypeLike|gpuops.MakeOptions
---@param options? gpuops.MakeOptions
---@return gpuops.Array
function gpu.zeros(shape, dtype, options) end

---An array of zeros, with the shape, dtype and device of another.
---@param a gpuops.ArrayLike
---@param dtype? gpuops.DtypeLike|gpuops.ShapeOptions
---@param options? gpuops.ShapeOptions
---@return gpuops.Array
function gpu.zeros_like(a, dtype, options) end

---An array of ones.
---@param shape gpuops.Shape
---@param dtype? gpuops.DtypeLike|gpuops.MakeOptions
---@param options? gpuops.MakeOptions
---@return gpuops.Array
function gpu.ones(shape, dtype, options) end

---An array of ones, with the shape, dtype and device of another.
---@param a gpuops.ArrayLike
---@param dtype? gpuops.DtypeLike|gpuops.ShapeOptions
---@param options? gpuops.ShapeOptions
---@return gpuops.Array
function gpu.ones_like(a, dtype, options) end

---An array filled with a value.
---@param shape gpuops.Shape
---@param value gpuops.ArrayLike
---@param dtype? gpuops.DtypeLike|gpuops.MakeOptions
---@param options? gpuops.MakeOptions
---@return gpuops.Array
function gpu.full(shape, value, dtype, options) end

---An array filled with a value, with the shape, dtype and device of another.
---@param a gpuops.ArrayLike
---@param value gpuops.ArrayLike
---@param dtype? gpuops.DtypeLike|gpuops.ShapeOptions
---@param options? gpuops.ShapeOptions
---@return gpuops.Array
function gpu.full_like(a, value, dtype, options) end

---An array of a string's bytes.
---@param bytes string
---@param dtype? gpuops.DtypeLike|gpuops.ShapeOptions
---@param options? gpuops.ShapeOptions
---@return gpuops.Array
function gpu.frombytes(bytes, dtype, options) end

---The only element, as a Lua value.
---@param a gpuops.ArrayLike
---@return any
function gpu.item(a) end

---The elements as nested lists.
---@param a gpuops.ArrayLike
---@return any
function gpu.totable(a) end

---The bytes of the elements, in row-major order.
---@param a gpuops.ArrayLike
---@return string
function gpu.tobytes(a) end

---Releases an array now; using it afterwards is an error.
---@param a gpuops.Array
function gpu.free(a) end

---The elements in another shape, with at most one -1; a view where it can be.
---@param a gpuops.ArrayLike
---@param shape gpuops.Shape
---@param order? gpuops.Order
---@param options? { pitch?: boolean, copy?: boolean }
---@return gpuops.Array
---@overload fun(a: gpuops.ArrayLike, ...: number): gpuops.Array
function gpu.reshape(a, shape, order, options) end

---The elements in one contiguous axis; a view where it can be.
---@param a gpuops.ArrayLike
---@param order? gpuops.Order
---@return gpuops.Array
function gpu.ravel(a, order) end

---A view with the axes in that order, or reversed.
---@param a gpuops.ArrayLike
---@param axes? gpuops.Axes|{ axes: integer[] }
---@return gpuops.Array
---@overload fun(a: gpuops.ArrayLike, ...: integer): gpuops.Array
function gpu.transpose(a, axes) end

---A view with two axes exchanged.
---@param a gpuops.ArrayLike
---@param axis1 integer
---@param axis2 integer
---@return gpuops.Array
function gpu.swapaxes(a, axis1, axis2) end

---A view with some axes moved, and the rest in order.
---@param a gpuops.ArrayLike
---@param source gpuops.Axes
---@param destination gpuops.Axes
---@return gpuops.Array
function gpu.moveaxis(a, source, destination) end

---A view reversed along some axes, or all.
---@param a gpuops.ArrayLike
---@param axis? gpuops.Axes|{ axis: gpuops.Axes }
---@return gpuops.Array
function gpu.flip(a, axis) end

---A view without some, or all, of the axes of extent 1.
---@param a gpuops.ArrayLike
---@param axis? gpuops.Axes|{ axis: gpuops.Axes }
---@return gpuops.Array
function gpu.squeeze(a, axis) end

---A view with new axes of extent 1.
---@param a gpuops.ArrayLike
---@param axis gpuops.Axes|{ axis: gpuops.Axes }
---@return gpuops.Array
function gpu.expand_dims(a, axis) end

---A view of a diagonal, as the last axis.
---@param a gpuops.ArrayLike
---@param offset? integer|{ offset?: integer, axis1?: integer, axis2?: integer }
---@param axis1? integer
---@param axis2? integer
---@return gpuops.Array
function gpu.diagonal(a, offset, axis1, axis2) end

---A read-only view repeated to a shape.
---@param a gpuops.ArrayLike
---@param shape gpuops.Shape
---@return gpuops.Array
function gpu.broadcast_to(a, shape) end

---A view of the same bytes as another dtype, rescaling the last axis.
---@param a gpuops.ArrayLike
---@param dtype? gpuops.DtypeLike
---@return gpuops.Array
function gpu.view(a, dtype) end

---A contiguous or pitched copy; with the order "F", a column-major one.
---@param a gpuops.ArrayLike
---@param order? gpuops.Order
---@param options? { pitch?: boolean }
---@return gpuops.Array
function gpu.copy(a, order, options) end

---The array itself if it is contiguous, or else a copy.
---@param a gpuops.ArrayLike
---@return gpuops.Array
function gpu.contiguous(a) end

---A copy in another dtype.
---@param a gpuops.ArrayLike
---@param dtype gpuops.DtypeLike
---@param options? { casting?: gpuops.Casting, copy?: boolean, device?: string }
---@return gpuops.Array
function gpu.astype(a, dtype, options) end

---The array itself if it is on that device, or else a copy there.
---@param a gpuops.ArrayLike
---@param device string
---@param options? { pitch?: boolean }
---@return gpuops.Array
function gpu.to(a, device, options) end

---Sets every element to a scalar, and returns the array.
---@param a gpuops.Array
---@param value gpuops.Element|gpuops.Array
---@return gpuops.Array
function gpu.fill(a, value) end

---Writes a value with broadcasting, as if it were read first, and returns the array.
---@param a gpuops.Array
---@param value gpuops.ArrayLike
---@return gpuops.Array
function gpu.assign(a, value) end
