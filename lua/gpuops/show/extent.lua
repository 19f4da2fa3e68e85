-- The range of an array's values, which a picture's scale is made from.
local core = require "gpuops.core"
local values = require "gpuops.values"

local extent = {}

-- The real part carries the least value, and the imaginary part the greatest.
local finite_bounds = core.ReductionKernel {
    in_params = "T x",
    out_params = "complex128 bounds",
    map_expr = "isfinite(double(x)) ? complex<double>(double(x), double(x))"
        .. " : complex<double>(INFINITY, -INFINITY)",
    reduce_expr = "complex<double>(a.real() < b.real() ? a.real() : b.real(),"
        .. " a.imag() > b.imag() ? a.imag() : b.imag())",
    neutral = "complex<double>(INFINITY, -INFINITY)",
    name = "finite_bounds",
}

---The value as an array, which must hold real numbers or booleans.
---@param value any
---@param device? string
---@return gpuops.Array
function extent.real_array(value, device)
    local array = values.array(value, device)
    if array.dtype.kind == "c" or array.dtype.kind == "V" then
        core.raise("cannot draw %s; take a real part of it, such as gpu.abs(a) or a field",
            array.dtype.name)
    end
    return array
end

---The least and the greatest finite element, or nothing if there is none.
---@param array gpuops.Array
---@return number?, number?
function extent.finite(array)
    local bounds = finite_bounds(array)
    if bounds.re <= bounds.im then
        return bounds.re, bounds.im
    end
end

---A range that is not empty: the given one, or one around its single value.
---@param low number
---@param high number
---@return number, number
function extent.widened(low, high)
    if low / 2 < high / 2 then
        return low, high
    end
    local largest = 0x1.fffffffffffffp1023
    local margin = math.abs(low) > 1e-300 and math.abs(low) / 2 or 1
    return math.max(low - margin, -largest), math.min(high + margin, largest)
end

---The values that the ends of a scale stand for: `vmin` and `vmax`, else the array's own range,
---stretched to cover 0 to `white` if that is given.
---@param array gpuops.Array
---@param vmin any
---@param vmax any
---@param white? number
---@return number, number
function extent.scale(array, vmin, vmax, white)
    local low, high = vmin and values.number(vmin, "vmin"), vmax and values.number(vmax, "vmax")
    if (low or 0) * 0 ~= (high or 0) * 0 or (low and high and low >= high) then
        core.raise("vmin and vmax must be finite, and vmin the smaller")
    elseif low and high then
        return low, high
    end
    local least, greatest = extent.finite(array)
    least, greatest = least or 0, greatest or 1
    if white then
        least, greatest = math.min(least, 0), math.max(greatest, white)
    end
    low, high = low or math.min(least, high or least), high or math.max(greatest, low or greatest)
    return extent.widened(low, high)
end

return extent
