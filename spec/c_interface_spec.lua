local expect = require "spec.support.expect"
local gpu = require "gpuops"
local hosts = require "spec.support.hosts"
local process = require "spec.support.process"

local host = hosts.module "interface"
host.allocations = {} -- kept for as long as any loan could be

local function allocate(bytes)
    local address, memory = host.allocate(bytes)
    host.allocations[address] = memory
    return address
end

local function doubles_at(address, count)
    return { table.unpack({ ("d"):rep(count):unpack(host.peek(address, 8 * count)) }, 1, count) }
end

-- A view of the doubles 1 to 4, with the given fields changed; false stands for NULL.
local function view_with(changes)
    local view = {
        data = allocate(("dddd"):pack(1, 2, 3, 4)), dtype = "float64", device = "cpu",
        shape = { 4 }, strides = { 8 },
    }
    for field, value in pairs(changes or {}) do
        view[field] = value or nil
    end
    return view
end

local function lend(changes)
    local view = view_with(changes)
    return assert(host.push_array(view)), view.data
end

local function releases_during(fn)
    collectgarbage()
    local before = host.releases()
    fn()
    return host.releases() - before
end

local function expect_failure(texts, result, message)
    assert.is_nil(result)
    expect.contains(message, table.unpack(texts))
end

describe("gpuops.h", function()
    for compiler, flags in pairs { cc = { "-xc", "-std=c99" }, ["c++"] = { "-xc++", "-std=c++11" } } do
        it("compiles by itself under " .. compiler, function()
            process.output(hosts.compile(compiler, { flags[1], flags[2], "-Wall", "-Wextra",
                "-pedantic", "-Werror", "-fsyntax-only", "src/gpuops.h" }))
        end)
    end
end)

describe("a loan", function()
    it("is read and written where it lies, and never later than the call", function()
        local x, address = lend()
        local before = x + 1
        host.poke(address, ("d"):pack(10))
        x:assign(x + before)
        assert.same({ 12, 5, 7, 9 }, doubles_at(address, 4))
        assert.equal(address, host.to_array(x).data)
    end)

    it("may have any strides, no axes, or no elements", function()
        local _, address = lend()
        assert.same({ { 1, 3 }, { 2, 4 } }, lend { shape = { 2, 2 }, strides = { 8, 16 } }:totable())
        assert.same({ 4, 2 }, lend { data = address + 24, shape = { 2 }, strides = { -16 } }:totable())
        assert.equal(1, lend { shape = {} }:item())
        assert.equal(0, lend { data = 0, shape = { 0, 3 } }:sum())
    end)

    it("may be of a named struct", function()
        gpu.struct("lent_pair", { { "low", "float64" }, { "high", "float64" } })
        local x = lend { dtype = "lent_pair", shape = { 2 }, strides = { 16 } }
        assert.same({ 2, 4 }, x:field "high":totable())
        assert.equal("lent_pair", host.to_array(x).dtype)
        expect_failure({ "DLPack has no type for lent_pair" }, host.through_dlpack(x))
    end)

    it("may be read-only, views and all", function()
        local x = lend { readonly = true, strides = { 0 } }
        assert.same({ 1, 1, 1, 1 }, x:totable())
        expect.error(function() x:flip():fill(0) end, "read-only")
        assert.is_true(host.to_array(host.through_dlpack(x)).readonly)
    end)

    it("is read before it is written when another loan overlaps it", function()
        local first, address = lend { shape = { 3 } }
        lend { data = address + 8, shape = { 3 } }:assign(first)
        assert.same({ 1, 1, 2, 3 }, doubles_at(address, 4))
    end)

    it("is released once, when its last view and capture have gone", function()
        local kept = {}
        assert.equal(0, releases_during(function()
            local x = lend()
            kept.view = x:flip()
            kept.step = gpu.capture(function() x:fill(0) end)
            x:free()
            kept.view:free()
        end))
        assert.equal(1, releases_during(function()
            kept.step = nil
            collectgarbage()
            collectgarbage()
        end))
    end)

    it("is revoked with its views and captures, but leaves what was computed from it", function()
        local x, out = lend(), gpu.zeros(4, { device = "cpu" })
        local view, computed = x:flip(), x + 1
        local step = gpu.capture(function() out:assign(x) end)
        assert.equal(1, releases_during(function()
            assert(host.revoke(x))
            assert(host.revoke(view))
        end))
        for _, use in ipairs {
            function() return x[1] end, function() return view + 1 end,
            function() view:fill(0) end, function() return tostring(x) end, step,
        } do
            expect.error(use, "revoked")
        end
        expect_failure({ "revoked" }, host.to_array(x))
        assert.same({ 2, 3, 4, 5 }, computed:totable())
        assert.equal(0, releases_during(function() x:free() view:free() end))
    end)

    it("can be revoked after the script has freed it and kept a view", function()
        local x = lend()
        local view = x:flip()
        x:free()
        assert.equal(1, releases_during(function() assert(host.revoke(x)) end))
        expect.error(function() return view[1] end, "revoked")
        view:free()
        assert(host.revoke(x))
    end)

    it("is refused, with the cause, for a bad view", function()
        local _, address = lend()
        for cause, changes in pairs {
            ["dtype is NULL"] = { dtype = false },
            ["unknown dtype 'float31'"] = { dtype = "float31" },
            ["device is NULL"] = { device = false },
            ['unknown device "tpu"'] = { device = "tpu" },
            ["not available"] = { device = "cuda:28" },
            ["ndim is -1"] = { ndim = -1 },
            ["ndim is 17"] = { ndim = 17 },
            ["negative"] = { shape = { -4 } },
            ["too large"] = { shape = { 1 << 40, 1 << 40 }, strides = { 8, 8 } },
            ["strides reach"] = { strides = { math.mininteger } },
            ["data is NULL"] = { data = 0 },
            ["aligned to 8"] = { data = address + 4 },
            ["strides count bytes"] = { strides = { 1 } },
            ["elements overlap"] = { strides = { 0 } },
        } do
            assert.equal(0, releases_during(function()
                expect_failure({ "gpuops_push_array: ", cause }, host.push_array(view_with(changes)))
            end))
        end
        expect_failure({ "the view is NULL" }, host.push_array())
    end)
end)

describe("a script's array", function()
    it("is computed and described", function()
        local x = (gpu.array({ { 1.0, 2.0 }, { 3.0, 4.0 } }, { device = "cpu" }) + 1)
        local address = host.to_array(x).data
        assert.same({ 2, 3, 4, 5 }, doubles_at(address, 4))
        assert.same({
            data = address + 8, dtype = "float64", device = "cpu", readonly = false,
            shape = { 2, 2 }, strides = { -8, 16 },
        }, host.to_array(x.T:flip(1)))
    end)

    it("keeps its address, and its readers never see the host's writes", function()
        local x = gpu.array({ 1.0, 2.0 }, { device = "cpu" })
        local earlier = x + 1
        local address = host.to_array(x).data
        local later = x + 1
        host.poke(address, ("d"):pack(10))
        x:assign(x:flip())
        assert.same({ 2, 10 }, doubles_at(address, 2))
        assert.same({ { 2, 3 }, { 2, 3 } }, { earlier:totable(), later:totable() })
    end)

    it("goes out and in by DLPack as the same memory, which outlives it", function()
        local x = gpu.array({ 1, 2, 3 }, { device = tostring(gpu.device()):match "^cuda.*" or "cpu" })
        local back = assert(host.through_dlpack(x))
        assert.same(host.to_array(x), host.to_array(back))
        back:assign(x:flip())
        x:free()
        gpu.zeros(3, { dtype = "int64", device = back.device })
        assert.same({ 3, 2, 1 }, back:totable())
    end)

    it("is not given out inside a capture, nor revoked", function()
        local x = gpu.ones(2)
        gpu.capture(function() expect_failure({ "inside a capture" }, host.to_array(x)) end)
        expect_failure({ "gpuops_revoke: ", "not a loan" }, host.revoke(x))
    end)
end)

describe("a DLPack tensor", function()
    local function tensor_with(changes)
        local t = setmetatable(changes, { __index = {
            major = 1, device = 1, ndim = 2, code = 2, bits = 64, lanes = 1, strides = 0,
            shape = allocate(("jj"):pack(1, 3)),
        } })
        return allocate(("=I4I4jjj ji4i4i4BBI2jjj"):pack(t.major, 0, 0, 0, 0, view_with().data,
            t.device, 0, t.ndim, t.code, t.bits, t.lanes, t.shape, t.strides, 8))
    end

    it("may have a byte offset, and no strides or deleter", function()
        local x <close> = assert(host.push_dlpack(tensor_with {}))
        assert.same({ { 2, 3, 4 } }, x:totable())
    end)

    it("is refused with the cause", function()
        for cause, changes in pairs {
            ["version 2.0"] = { major = 2 },
            ["device type 10"] = { device = 10 },
            ["ndim is 17"] = { ndim = 17 },
            ["8 bits"] = { bits = 8 },
            ["4 lanes"] = { lanes = 4 },
            ["shape is NULL"] = { shape = 0 },
            ["too large"] = { strides = allocate(("jj"):pack(1, 1 << 62)) },
        } do
            expect_failure({ "gpuops_push_dlpack: ", cause }, host.push_dlpack(tensor_with(changes)))
        end
        expect_failure({ "the tensor is NULL" }, host.push_dlpack(0))
    end)
end)

describe("a call from C", function()
    it("fails on the wrong stack value", function()
        local freed = gpu.ones(1)
        freed:free()
        for _, call in ipairs { host.to_array, host.revoke, host.through_dlpack } do
            expect_failure({ "expected an array", "a table" }, call { 1, 2 })
            expect_failure({ "expected an array", "a userdata" }, call(io.stdout))
            expect_failure({ "freed" }, call(freed))
            for _, index in ipairs { 0, 2, -2, 100000, -100000, -(1 << 31) } do
                expect_failure({ "expected an array", "nothing" }, call(lend(), index))
            end
        end
    end)

    it("fails in a state that cannot serve it", function()
        local suspended = coroutine.create(coroutine.yield)
        coroutine.resume(suspended)
        expect.contains(host.failure_in(suspended), "suspended")
        expect.contains(host.failure_in(), "not open")
        expect.contains(host.failure_in(nil), "NULL")
    end)

    it("fails and loses nothing, whichever of Lua's allocations fails", function()
        local allowed = 0
        repeat
            local message, unreleased = host.starve(allowed)
            assert.equal(0, unreleased)
            expect.contains(message or "not enough memory", "not enough memory")
            allowed = allowed + 1
        until not message
        assert.is_true(allowed > 3)
    end)

    it("changes streams in order, and waits", function()
        local x = gpu.zeros(2)
        for _, stream in ipairs { 0, -1, 1, -1 } do
            x:assign(x + 1)
            assert(host.set_stream(stream))
        end
        assert(host.synchronize())
        assert.same({ 4, 4 }, x:totable())
        expect_failure({ "gpuops_set_stream: ", "per-thread" }, host.set_stream(2))
    end)
end)
