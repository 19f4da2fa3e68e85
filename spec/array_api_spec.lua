-- The names of the Python array API standard, revision 2024.12. Left out are from_dlpack and
-- __array_namespace_info__, which are Python's own protocols.
local gpu = require "gpuops"

local standard = {
    [gpu] = [[
        e inf nan newaxis pi
        bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128
        arange asarray empty empty_like eye full full_like linspace meshgrid ones ones_like tril triu zeros zeros_like
        astype can_cast finfo iinfo isdtype result_type
        abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_left_shift bitwise_invert bitwise_or
        bitwise_right_shift bitwise_xor ceil clip conj copysign cos cosh divide equal exp expm1 floor floor_divide
        greater greater_equal hypot imag isfinite isinf isnan less less_equal log log1p log2 log10 logaddexp
        logical_and logical_not logical_or logical_xor maximum minimum multiply negative nextafter not_equal positive
        pow real reciprocal remainder round sign signbit sin sinh square sqrt subtract tan tanh trunc
        take take_along_axis matmul matrix_transpose tensordot vecdot
        broadcast_arrays broadcast_to concat expand_dims flip moveaxis permute_dims repeat_ reshape roll squeeze stack
        tile unstack argmax argmin count_nonzero nonzero searchsorted where
        unique_all unique_counts unique_inverse unique_values argsort sort
        cumulative_prod cumulative_sum max mean min prod std sum var all any diff
    ]],
    [gpu.linalg] = [[
        cholesky cross det diagonal eigh eigvalsh inv matmul matrix_norm matrix_power matrix_rank matrix_transpose
        outer pinv qr slogdet solve svd svdvals tensordot trace vecdot vector_norm
    ]],
    [gpu.fft] = "fft ifft fftn ifftn rfft irfft rfftn irfftn hfft ihfft fftfreq rfftfreq fftshift ifftshift",
}

describe("the array API standard", function()
    it("has no name that is missing here", function()
        local missing = {}
        for namespace, names in pairs(standard) do
            for name in names:gmatch "%S+" do
                missing[#missing + 1] = rawget(namespace, name) == nil and name or nil
            end
        end
        assert.same({}, missing)
    end)

    it("has kinds of dtype", function()
        assert.is_true(gpu.isdtype(gpu.uint8, "integral") and gpu.isdtype("complex64", { "bool", "numeric" }))
        assert.is_true(gpu.isdtype(gpu.bfloat16, "real floating") and gpu.isdtype(gpu.single, gpu.float32))
        assert.is_false(gpu.isdtype(gpu.bool, "numeric") or gpu.isdtype(gpu.int8, { "unsigned integer", gpu.int16 }))
        assert.is_false(pcall(gpu.isdtype, gpu.int8, "whole"))
    end)

    it("has options that NumPy's older functions lack", function()
        local a = gpu.array { 1, 3, 2 }
        assert.same({ 2, 2, 2 }, a:clip { min = 2, max = 2 }:totable())
        assert.same({ 3, 2, 1 }, a:sort { descending = true }:totable())
        assert.equal("emulator", a:astype("float32", { device = "emulator" }).device)
        gpu.asarray(a, { copy = true }):fill(0)
        a:reshape({ 3, 1 }, { copy = true }):fill(0)
        assert.same({ 1, 3, 2 }, a:totable())
        assert.is_false(pcall(gpu.asarray, a, { dtype = "int8", copy = false }))
        assert.is_false(pcall(gpu.reshape, gpu.zeros { 2, 3 }.T, { 6 }, { copy = false }))
    end)
end)
