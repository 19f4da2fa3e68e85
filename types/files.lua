---@meta
-- Reading and writing files.
-- luacheck: no unused

---@class gpuops
local gpu = {}

---Reads a .npy file as an array, or a .npz or safetensors file as a table of arrays by name.
---@param path string
---@param options? { device?: string, names?: string[] }
---@return gpuops.Array|table<string, gpuops.Array>
---@return table<string, string>? metadata Only of a safetensors file
function gpu.load(path, options) end

---Writes an array as .npy, or a table of arrays as .npz, or as safetensors if the path ends so. An old
---file is replaced only on success.
---@param path string
---@param a gpuops.ArrayLike|table<string, gpuops.ArrayLike>
---@param options? { compressed?: boolean, metadata?: table<string, string> }
function gpu.save(path, a, options) end

---The options of `read_csv`.
---@class gpuops.ReadCsvOptions
---@field delimiter? string One character; a space is any run of blanks
---@field decimal? "."|"," The decimal mark
---@field skip_rows? integer Lines to drop from the top
---@field header? boolean Whether the first row holds names
---@field usecols? (integer|string)[]|integer|string Columns by name, or by number from 1
---@field dtype? gpuops.DtypeLike The type of the elements; float64 by default
---@field blank_rows? "keep"|"skip" Whether a row of blank cells is NaN; by default it is skipped with a warning
---@field encoding? string A name that iconv knows, such as "windows-1252"
---@field device? string Where to make the array

---Reads a table of numbers, as a matrix and the names of its columns; blank cells are NaN.
---@param path string
---@param delimiter? string|gpuops.ReadCsvOptions
---@param options? gpuops.ReadCsvOptions
---@return gpuops.Array matrix
---@return string[]? names nil if the file has no header
function gpu.read_csv(path, delimiter, options) end

---@alias gpuops.WriteCsvOptions { names?: string[], delimiter?: string, decimal?: "."|"," }

---Writes a matrix, or a vector as one column, with digits enough to read it back exactly.
---@param path string
---@param a gpuops.ArrayLike
---@param names? string[]|gpuops.WriteCsvOptions
---@param options? gpuops.WriteCsvOptions
function gpu.write_csv(path, a, names, options) end

---Reads a PNG file as uint8 or uint16, of shape {rows, columns} or {rows, columns, channels}.
---@param path string
---@param options? { device?: string, alpha?: boolean } `alpha` adds that channel if the file has none
---@return gpuops.Array
function gpu.imread(path, options) end

return gpu
