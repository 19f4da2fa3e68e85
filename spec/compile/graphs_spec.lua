-- What a compiled call asks of the driver.
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"

-- The driver's lines for each of five calls.
local function trace(body)
    local printed = process.output(process.lua([[
        local x, y = gpuops.eval(gpuops.ones(1 << 20), gpuops.ones { 1000, 1000 })
        local step = gpuops.compile(function(k) ]] .. body .. [[ end)
        for k = 1, 5 do
            print "call"
            step(k)
        end
    ]], { env = native.fake_gpu { FAKE_GRAPHS = "1" } }))
    return (printed:gsub("\n", " "))
end

describe("with a #stand_in for the driver, a compiled call", function()
    local with_nvrtc = only.when(native.has_nvrtc, "NVRTC")

    with_nvrtc("is one graph launch from its second time on", function()
        assert.equal("call call make launch call launch call launch call launch ",
            trace "x[{ { 2 } }] = x[{ { 2 } }] + 1; y[1] = y:sum(1)")
    end)

    with_nvrtc("patches only the kernel whose scalar has changed", function()
        assert.equal("call call make launch call patch launch call patch launch call patch launch ",
            trace "x[{ { 2 } }] = x[{ { 2 } }] + k; y[1] = y:sum(1)")
    end)

    with_nvrtc("launches a single kernel by itself", function()
        assert.equal(("call "):rep(5), trace "x:assign(x + k)")
    end)
end)
