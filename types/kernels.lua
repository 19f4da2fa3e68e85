---@meta
-- Builders of kernels from CUDA C++ text.
-- luacheck: no unused

---@class gpuops
local gpu = {}

---What a call of a kernel may take last.
---@class gpuops.CallOptions
---@field out? gpuops.Array The only output
---@field size? gpuops.Shape The length or shape, where no broadcast argument gives it
---@field range? integer[] In pointer style, the start, stop and step of a C loop over `i`
---@field axis? gpuops.Axes The axes to reduce, or the one to scan
---@field keepdims? boolean Whether reduced axes stay, with extent 1
---@field exclusive? boolean Whether a scan leaves each element out of its own total

---A kernel. Call it with its inputs, then perhaps its outputs, then perhaps `CallOptions`.
---@class gpuops.Kernel
---@field name string Its label
---@overload fun(...: gpuops.ArrayLike|gpuops.Texture|gpuops.CallOptions): ...
local Kernel = {}

---@alias gpuops.ConnectOptions { port: string?, rename: table<string, string>? }

---A new kernel, in which a transformation gives the named input or takes the named output.
---@param name string
---@param transformation gpuops.Transformation
---@param port? string|gpuops.ConnectOptions Which port joins, if several could
---@param options? gpuops.ConnectOptions
---@return gpuops.Kernel
function Kernel:connect(name, transformation, port, options) end

---What every builder takes.
---@class gpuops.KernelOptions
---@field name? string A label for errors and profilers
---@field preamble? string Text placed before the kernel
---@field options? string[] Compiler flags
---@field keep? boolean Whether to leave the source on disk
---@field fuse? boolean False makes it run by itself, at the call

---The parameters of an elementwise or reduction kernel.
---@class gpuops.KernelParameters: gpuops.KernelOptions
---@field pure? boolean Declares that it has no effects, so that it fuses even with a preamble, a loop or a raw input
---@field reduce_dims? boolean Accepted for CuPy's sake; the text always sees every axis
---@field in_params? string The inputs of a value-style kernel, as "T x, T y"
---@field out_params? string The outputs of a value-style kernel
---@field arguments? string The parameters of a pointer-style kernel, as "T *x, T k"

---An elementwise kernel.
---@class gpuops.ElementwiseDefinition: gpuops.KernelParameters
---@field operation? string The statements for one element
---@field loop_prep? string Statements that each thread runs first
---@field after_loop? string Statements that each thread runs last

---A reduction kernel.
---@class gpuops.ReductionDefinition: gpuops.KernelParameters
---@field map_expr? string What each element contributes
---@field reduce_expr string Combines `a` and `b`; associative and commutative
---@field post_map_expr? string Stores the outputs, given the total `a`
---@field neutral string|gpuops.Element The total of no elements
---@field reduce_type? gpuops.DtypeLike The type of `a` and `b`
---@field dtype_out? gpuops.DtypeLike The result's type, in pointer style

---What SourceModule takes besides the text.
---@class gpuops.ModuleOptions
---@field name? string A label for errors
---@field preamble? string Text placed before the module's
---@field options? string[] Compiler flags
---@field keep? boolean Whether to leave the source on disk
---@field include_dirs? string[] Folders to look for headers in
---@field no_extern_c? boolean Accepted for PyCUDA's sake; it changes nothing

---How a raw kernel is launched: the last argument of a call.
---@class gpuops.LaunchOptions
---@field grid? integer|integer[] Blocks along x, y and z; one by default
---@field block integer|integer[] Each block's threads along x, y and z
---@field shared? integer Bytes of `extern __shared__` memory
---@field cooperative? boolean Whether all blocks must run at once, as a barrier across the grid needs

---A `__global__` function. Call it with its arguments and then `LaunchOptions`.
---@class gpuops.RawKernel
---@field name string Its name in C++
---@field num_regs integer Registers for each thread on a GPU; 0 elsewhere
---@field shared_size_bytes integer The `__shared__` memory that it declares with a size
---@overload fun(...: gpuops.ArrayLike|gpuops.Texture|gpuops.LaunchOptions)
local RawKernel = {}

---Checks a description of the arguments against the kernel's parameters.
---@param format string|gpuops.DtypeLike[] Codes of Python's struct module, or dtypes and "P"
---@return gpuops.RawKernel self
function RawKernel:prepare(format) end

---Launches a prepared kernel.
---@param grid integer|integer[]
---@param block integer|integer[]
---@param ... any The kernel's arguments, and perhaps `{shared, cooperative}`
function RawKernel:prepared_call(grid, block, ...) end

---A compiled file of CUDA C++.
---@class gpuops.SourceModule
---@field name string Its label
---@field log string The compiler's warnings
local SourceModule = {}

---A kernel by its C++ name, such as "scale" or "filters::blur<float, 3>".
---@param name string
---@return gpuops.RawKernel
function SourceModule:get_function(name) end

---An array over a `__device__` or `__constant__` variable, on the current device.
---@param name string
---@return gpuops.Array
function SourceModule:get_global(name) end

---Compiles whole CUDA kernels.
---@param text string
---@param options? gpuops.ModuleOptions
---@return gpuops.SourceModule
function gpu.SourceModule(text, options) end

---A kernel that runs some statements for each element. Also by position, as
---`(in_params, out_params, operation [, name [, options]])` or `(arguments, operation [, name [, options]])`.
---@param definition gpuops.ElementwiseDefinition|string
---@param ... string|gpuops.ElementwiseDefinition
---@return gpuops.Kernel
function gpu.ElementwiseKernel(definition, ...) end

---A kernel that maps each element and combines the results. Also by position, as
---`(in_params, out_params, map_expr, reduce_expr, post_map_expr, neutral [, name])`.
---@param definition gpuops.ReductionDefinition|string
---@param ... string|table
---@return gpuops.Kernel
function gpu.ReductionKernel(definition, ...) end

---A scan kernel.
---@class gpuops.ScanDefinition: gpuops.KernelOptions
---@field dtype gpuops.DtypeLike The type of the elements and their totals, or a placeholder
---@field scan_expr string Combines the earlier `a` with the later `b`; associative
---@field neutral string|gpuops.Element The total of no elements

---A kernel that gives running totals; a call takes the options `axis`, `exclusive` and `out`.
---@param definition gpuops.ScanDefinition
---@return gpuops.Kernel
function gpu.ScanKernel(definition) end

---What a kernel is given for a `cudaTextureObject_t`.
---@class gpuops.Texture

---How a texture is read.
---@class gpuops.TextureOptions
---@field filter? "point"|"linear" The nearest element, by default, or a blend of those around
---@field address? "clamp"|"wrap"|"mirror"|"border" What lies beyond the edges; the nearest element by default
---@field normalized? boolean Whether coordinates run from 0 to 1, as "wrap" and "mirror" need

---A texture that holds a copy of an array of one to three axes.
---@param a gpuops.ArrayLike
---@param options? gpuops.TextureOptions
---@return gpuops.Texture
function gpu.Texture(a, options) end
