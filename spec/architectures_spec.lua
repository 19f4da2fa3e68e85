-- Each kind of kernel must compile for GPUs that the suite has never run on.
local gpu = require "gpuops"
local expect = require "spec.support.expect"
local native = require "spec.support.native"
local only = require "spec.support.only"

local with_nvrtc = only.when(native.has_nvrtc, "NVRTC")

local samples = {
    ["a map of 16-bit floats"] = function()
        return gpu.tanh(gpu.empty(5000, "bfloat16")) * gpu.sqrt(gpu.empty(5000, "float16"))
    end,
    ["a large stencil, which prefetches"] = function()
        local u = gpu.empty({ 8192, 4096 }, "float32")
        return u[{ { 1, -3 } }] + u[{ { 3, -1 } }] + u[{ { 2, -2 } }]
    end,
    ["a tiled transpose"] = function() return gpu.empty({ 300, 200 }, "complex64").T:contiguous() end,
    ["a reduction"] = function() return gpu.empty({ 1, 1 << 20 }, "float16"):argmax(2) end,
    ["a softmax of rows"] = function()
        local powers = gpu.exp(gpu.empty({ 500, 1000 }, "float32"))
        return powers / powers:sum { axis = 2, keepdims = true }
    end,
    ["a scan"] = function() return gpu.empty(1 << 20, "int32"):cumsum() end,
    ["a sort"] = function() return gpu.empty(100000, "float32"):sort() end,
    ["atomic adds of bfloat16"] = function()
        return gpu.empty(100, "bfloat16"):scatter_add(gpu.empty(500, "int32"), 1, "clip")
    end,
    ["normal draws"] = function() return gpu.random.default_rng(1):normal(0, 1, 1000) end,
}

local function use_for_this_test(name)
    local previous = gpu.device()
    gpu.use(name)
    return setmetatable({}, { __close = function() gpu.use(previous) end })
end

for _, capability in ipairs { 75, 86, 90, 120 } do
    local name = "nvrtc:sm_" .. capability
    local opens = pcall(function() local _ <close> = use_for_this_test(name) end)
    -- sm_120 came with NVRTC 12.8.
    local it = capability == 120 and only.when(opens, "NVRTC 12.8") or with_nvrtc

    describe(name .. " compiles", function()
        it("for that architecture", function()
            local _ <close> = use_for_this_test(name)
            assert.equal(name, gpu.zeros(1).device)
            local function built_for(wanted)
                return gpu.SourceModule(('static_assert(__CUDA_ARCH__ == %d0, "another GPU");'):format(wanted))
            end
            built_for(capability)
            expect.error(function() built_for(80) end, "another GPU")
        end)

        for title, work in pairs(samples) do
            it(title, function()
                local _ <close> = use_for_this_test(name)
                local before = gpu.stats()
                gpu.eval(work())
                local after = gpu.stats()
                assert.is_true(after.compiles + after.disk_hits > before.compiles + before.disk_hits)
            end)
        end
    end)
end

describe("the device for an architecture", function()
    with_nvrtc("keeps to its shared memory", function()
        local _ <close> = use_for_this_test "nvrtc:sm_75"
        local kernel = gpu.SourceModule "__global__ void nothing() {}":get_function "nothing"
        kernel { grid = 1, block = 1, shared = 64 << 10 }
        expect.error(function() kernel { grid = 1, block = 1, shared = 65 << 10 } end, "65536")
    end)

    with_nvrtc("must be one that NVRTC knows", function()
        expect.error(function() gpu.use "nvrtc:sm_77" end, "does not know sm_77", "sm_75")
        expect.error(function() gpu.use "nvrtc:sm_35" end, "3.5 is too old")
        for _, name in ipairs { "nvrtc:", "nvrtc:sm_", "nvrtc:sm_0", "nvrtc:75", "nvrtc:sm_75x", "nvrtc:sm_1000" } do
            expect.error(function() gpu.use(name) end, "unknown device")
        end
    end)

    with_nvrtc("is never taken for a GPU", function()
        expect.error(function() gpu.use "cuda:28" end, "not available", "taken by nvrtc:sm_75")
    end)
end)
