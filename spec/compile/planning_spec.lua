-- What a compiled call is spared: dead work, copies, memory, collections and compiles.
local counted = require "spec.support.counted"
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"
local process = require "spec.support.process"

local function warm(fn, ...)
    for _ = 1, 3 do
        fn(...)
    end
    gpu.synchronize()
    local arguments = table.pack(...)
    return counted(function()
        fn(table.unpack(arguments))
        gpu.synchronize()
    end)
end

local function numbers(code)
    local list = {}
    for word in process.output(process.lua("local gpu = require 'gpuops'\n" .. code)):gmatch "%S+" do
        list[#list + 1] = tonumber(word)
    end
    return table.unpack(list)
end

describe("a compiled call", function()
    it("drops dead work, even a library's", function()
        local m = gpu.eval(gpu.ones { 40, 40 })
        assert.equal(1, warm(gpu.compile(function()
            local unused = m:matmul(m + 1):cumsum(1)
            unused[1] = 0
            return m + 1
        end)).launches)
    end)

    it("writes in place beside readers that are dead", function()
        local e = gpu.eval(gpu.ones { 300, 300 })
        local moved = warm(gpu.compile(function()
            local _ = e + 1
            e[1] = 0
        end))
        assert.same({ 1, 0 }, { moved.launches, moved.copied_bytes })
    end)

    it("counts the copy that a live reader forces, and the profile lists it", function()
        local result = process.lua([[
            local e = gpuops.eval(gpuops.ones { 300, 300 })
            local old = e + 1
            e[1] = 0
            gpuops.synchronize()
            print(gpuops.stats().copied_bytes, old:sum())
        ]], { flags = { "--profile" } })
        -- The row that is written may be left out of the copy.
        assert.is_true(result.stdout == "720000\t180000.0\n" or result.stdout == "717600\t180000.0\n", result.stdout)
        expect.contains(result.stderr, "snippet.lua:3")
    end)

    it("shares one arena among its temporaries", function()
        local peak, size = numbers [[
            local x = gpu.eval(gpu.ones { 256, 256 } / 256)
            local f = gpu.compile(function()
                local y = x
                for _ = 1, 30 do y = y:cumsum(2) / 256 end
                x:assign(y)
            end)
            for _ = 1, 5 do f() end
            print(gpu.stats().bytes_peak, x.nbytes)
        ]]
        assert.is_true(peak <= 4.25 * size, peak)
    end)

    only.unsanitized("needs little memory and no full collection beside a large heap", function()
        local peak, collections = numbers [[
            local heap = {}
            for k = 1, 1400000 do heap[k] = { k } end
            local A, X = gpu.zeros(250000), gpu.eval(gpu.ones(250000))
            local f = gpu.compile(function(a) return a * 0.5 + X end)
            for _ = 1, 5 do A = f(A) end
            -- Only a full collection finds an old object dead.
            local full, old = 0, nil
            old = setmetatable({}, { __gc = function() full = full + 1 end })
            collectgarbage()
            old = nil
            for _ = 1, 500 do A = f(A) end
            print(gpu.stats().bytes_peak, full, #heap)
        ]]
        assert.is_true(peak < 20e6, peak)
        assert.equal(0, collections)
    end)

    only.unsanitized("runs a million operations in parts, in bounded memory", function()
        local total, kilobytes = numbers [[
            local x = gpu.compile(function(y)
                for _ = 1, 1000000 do y = y + 1 end
                return y
            end)(gpu.zeros(4))
            print(x[1], io.open "/proc/self/status":read "a":match "RssAnon:%s*(%d+)")
        ]]
        assert.equal(1000000, total)
        assert.is_true(kilobytes < (only.on_gpu and 500e3 or 100e3), kilobytes)
    end)

    only.unsanitized("keeps compiles and plans bounded while sizes and offsets change #resident", function()
        local late_compiles, growth, total = numbers [[
            local cache, total = gpu.zeros { 9000, 8 }, gpu.zeros(8)
            local f = gpu.compile(function(at)
                cache[at] = 1
                total:assign(total + cache[{ { 1, at } }]:sum(1))
            end)
            local function run(first, last)
                for at = first, last do f(at) end
                local stats = gpu.stats()
                return stats.compiles + stats.disk_hits, io.open "/proc/self/status":read "a":match "RssAnon:%s*(%d+)"
            end
            local built, kilobytes = run(1, 4500)
            local built_later, kilobytes_later = run(4501, 9000)
            print(built_later - built, kilobytes_later - kilobytes, total[1])
        ]]
        assert.is_true(late_compiles <= 2 and growth < 4000, late_compiles .. " " .. growth)
        assert.equal(9000 * 9001 / 2, total)
    end)

    it("does not have a kernel for each short length of a growing slice", function()
        local points = gpu.eval(gpu.arange(1, 33) * gpu.arange(1, 301):reshape(300, 1))
        local farthest = gpu.compile(function(length)
            return points[{ {}, { 1, length } }]:sum(2):max { keepdims = true }
        end)
        local function run(first, last)
            for length = first, last do
                assert.equal(150 * length * (length + 1), farthest(length)[1])
            end
        end
        run(1, 12)
        local work = counted(function() run(13, 32) end)
        assert.is_true(work.compiles + work.disk_hits < 8, work.compiles + work.disk_hits)
    end)

    it("may have a temporary that no memory could hold, if it is never stored", function()
        local count = 1 << 21
        local corner = gpu.compile(function(x)
            return (x[{ {}, gpu.newaxis }] - x * 2)[{ { -2, -1 }, { 1, 2 } }] + 0
        end)
        local x = gpu.eval(gpu.arange(count))
        for _ = 1, 3 do
            assert.same({ { count - 2, count - 4 }, { count - 1, count - 3 } }, corner(x):totable())
        end
        local whole = gpu.compile(function() return x[{ {}, gpu.newaxis }] - x end)
        for _ = 1, 3 do
            expect.error(whole, "out of memory")
        end
    end)

    it("rolls one plane of an array at a time without copying the others", function()
        local planes, side = 12, 640
        local stack = gpu.eval(gpu.arange(planes * side * side, "int32"):reshape(planes, side, side))
        local shifts = {
            function(plane) return plane:roll(1, 2) end,
            function(plane) return (plane + 0):roll(1, 2) end,
            function(plane) return gpu.concatenate({ plane[{ {}, { -1, -1 } }], plane[{ {}, { 1, -2 } }] }, 2) end,
        }
        for _, shift in ipairs(shifts) do
            local work = warm(gpu.compile(function()
                for k = 1, planes do stack[k] = shift(stack[k]) end
            end))
            assert.is_true(work.copied_bytes <= stack.nbytes, work.copied_bytes)
        end
        assert.equal((6 * side + 2) * side + side - 4 * #shifts, stack[{ 7, 3, 1 }])
    end)
end)

-- Over these sizes, an array goes from fitting a GPU's cache twice over to not fitting it, and for some of
-- them the step's loads ask to be evicted first.
describe("a step that replaces an array near the size of the cache", function()
    for _, dtype in ipairs { "int16", "float32", "float64", "complex128" } do
        only.gpu("gives plain Lua's values in " .. dtype, function()
            local step = gpu.compile(function(a) a:assign(a + a[1] + a:roll(1, 1)) end)
            for _, megabytes in ipairs { 3, 5, 9, 16, 28, 48 } do
                for _, columns in ipairs { 1024, 1023 } do
                    local rows = (megabytes << 20) // (columns * gpu.dtype(dtype).itemsize)
                    local column, expected = {}, {}
                    for row = 1, rows do
                        column[row] = { row % 7 }
                        expected[row] = { row % 7 + 1 + (row > 1 and row - 1 or rows) % 7 }
                    end
                    local a = gpu.eval(gpu.array(column, dtype):tile { 1, columns })
                    step(a)
                    assert.is_true(a:eq(gpu.array(expected, dtype)):all())
                end
            end
        end)
    end
end)

describe("gpu.explain of a function", function()
    it("makes the call, and gives a line for each launch with its lines, bytes and reason", function()
        local m = gpu.eval(gpu.ones { 40, 40 })
        local line = debug.getinfo(1, "l").currentline
        local function step(k)
            local scaled = m * k
            m:assign(scaled:matmul(scaled) + 1)
        end
        local lines = {}
        for each in gpu.explain(gpu.compile(step), 2):gmatch "[^\n]+" do
            lines[#lines + 1] = each
        end
        assert.equal(161, m[{ 1, 1 }])
        assert.equal(3, #lines)
        expect.contains(lines[1], "multiply", "planning_spec.lua:" .. line + 2, "25600 bytes",
            "needs all of its result")
        expect.contains(lines[2], "matmul", "planning_spec.lua:" .. line + 3, "library")
        expect.contains(lines[3], "add", "its result is kept")
    end)
end)

describe("an event", function()
    it("says whether it is done, without waiting", function()
        gpu.eval(gpu.ones(4) + 1)
        local event = gpu.event()
        assert.is_boolean(event:done())
        event:synchronize()
        assert.is_true(event:done())
    end)
end)
