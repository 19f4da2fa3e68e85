-- The work whose growth bench/growth.lua measures. Each case is { name, usual size, maker }. A maker
-- builds an input of the given size, and returns the function to time.
local gpu = require "gpuops"
local temp = require "spec.support.temp"

local function list(count, item)
    local items = {}
    for index = 1, count do
        items[index] = item(index)
    end
    return items
end

local function numbered(count, format)
    return list(count, function(index) return (format:gsub("@", index)) end)
end

local function calling(fn, ...)
    local arguments = table.pack(...)
    return function() return fn(table.unpack(arguments, 1, arguments.n)) end
end

local function noise(shape, dtype)
    return gpu.eval((gpu.random.default_rng(1):random(shape) * 255):astype(dtype))
end

local function saved(name, save, ...)
    local path = temp.path(name)
    save(path, ...)
    return path
end

local function members(count)
    local arrays = {}
    for _, name in ipairs(numbered(count, "array@")) do
        arrays[name] = gpu.array { 1, 2 }
    end
    return arrays
end

local function wide_struct(count)
    return gpu.struct(list(count, function(index) return { "field" .. index, "float32" } end))
end

local function wide_csv(count)
    return saved("a.csv", gpu.write_csv, noise({ 4, count }, "int32"), { names = numbered(count, "column@") })
end

-- The compiler's time is left out: the first call fills the cache that the timed one reads.
local function cached(fn)
    fn()
    return fn
end

local function running(operation, dtype, preamble)
    local x = gpu.array({ 1 }, dtype)
    return cached(function()
        return gpu.ElementwiseKernel("T x", "T y", operation, { preamble = preamble })(x):totable()
    end)
end

local function skipped(text)
    return "y = x;\n#if 0\n" .. text .. "\n#endif\n"
end

local function repeating(count, step)
    return function()
        local x = gpu.array { 1.0, 2.0 }
        for _ = 1, count do
            x = step(x)
        end
        return x:totable()
    end
end

return {
    { "`array`: numbers in a list", 1e6, function(n) return calling(gpu.array, list(n, math.sqrt)) end },
    { "`array`: arrays in a list", 1e4, function(n)
        return calling(gpu.array, list(n, function(index) return gpu.array { index, 1 } end))
    end },
    { "`totable`: elements", 1e6, function(n) return calling(gpu.totable, noise({ n }, "float64")) end },
    { "`concatenate`: arrays", 1e4, function(n)
        local arrays = list(n, function(index) return gpu.array { index, 1 } end)
        return function() return gpu.eval(gpu.concatenate(arrays)) end
    end },
    { "Operators in one chain", 1e4, function(n) return cached(repeating(n, function(x) return x * 0.5 + 1 end)) end },
    { "Views of views", 1e4, function(n) return repeating(n, gpu.flip) end },
    { "Views of one array, then a write to it", 1e4, function(n)
        local x = gpu.eval(gpu.zeros { n, 2 })
        return function()
            local views = list(n, function(index) return x[index] end)
            x:fill(1)
            return views
        end
    end },
    { "Pending readers of one array, then a write to it", 1e4, function(n)
        local x = gpu.array { 1.0, 2.0 }
        return function()
            local readers = list(n, function(index) return x + index end)
            x:fill(1)
            return readers
        end
    end },
    { "Pending writes, each to a row that has a reader", 1e4, function(n)
        local x = gpu.eval(gpu.zeros { n, 2 })
        return function()
            return list(n, function(index)
                local reader = x[index] + 1
                x[index] = 2
                return reader
            end)
        end
    end },
    { "`struct`: fields", 100, function(n) return calling(wide_struct, n) end },
    { "`struct`: named dtypes", 1e3, function(n)
        return calling(list, n, function(index) return gpu.struct("Record" .. index, { { "a", "int8" } }) end)
    end },
    { "An operation: statements", 1e4, function(n) return running(skipped(("y += x * 2;\n"):rep(n)), "float32") end },
    { "An operation on `float16`: conditionals", 1e3, function(n)
        return running(skipped(("x ? y : "):rep(n)), "float16")
    end },
    { "A preamble: included files", 300, function(n)
        local folder = temp.folder()
        return running("y = x", "float32", table.concat(list(n, function(index)
            return ('#include "%s"\n'):format(temp.write(("%s/%d.h"):format(folder, index), "\n"))
        end)))
    end },
    { "`SourceModule`: kernels", 30, function(n)
        return cached(calling(gpu.SourceModule, table.concat(numbered(n, "__global__ void f@(int *p) { *p = @; }\n"))))
    end },
    { "`SourceModule`: variables", 100, function(n)
        return cached(calling(gpu.SourceModule, table.concat(numbered(n, "__device__ int v@ = @;\n"))))
    end },
    { "`template`: names", 1e4, function(n) return calling(gpu.template, ("${a} + "):rep(n), { a = 1 }) end },
    { "`connect`: links", 9, function(n)
        local copy = gpu.transformations.copy "float32"
        return function()
            local kernel = gpu.ElementwiseKernel("T input", "T y", "y = input")
            for _ = 1, n do
                kernel = kernel:connect("input", copy)
            end
        end
    end },
    { "`save`: elements", 4e6, function(n) return calling(gpu.save, temp.path "a.npy", noise({ n }, "float64")) end },
    { "`load`: elements", 4e6, function(n)
        return calling(gpu.load, saved("a.npy", gpu.save, noise({ n }, "float64")))
    end },
    { "`load`: fields", 100, function(n)
        return calling(gpu.load, saved("a.npy", gpu.save, gpu.zeros(1000, wide_struct(n))))
    end },
    { "`save`: members", 1e4, function(n) return calling(gpu.save, temp.path "a.npz", members(n)) end },
    { "`load`: members, each in `names`", 1e4, function(n)
        return calling(gpu.load, saved("a.npz", gpu.save, members(n)), { names = numbered(n, "array@") })
    end },
    { "`load`: compressed zeros", 4e6, function(n)
        return calling(gpu.load, saved("a.npz", gpu.save, { x = gpu.zeros(n) }, { compressed = true }))
    end },
    { "`save`: files in one folder", 1e3, function(n)
        local folder, x = temp.folder(), gpu.array { 1 }
        return calling(list, n, function(index) gpu.save(("%s/%d.npy"):format(folder, index), x) end)
    end },
    { "`write_csv`: rows of 10", 1e4, function(n)
        return calling(gpu.write_csv, temp.path "a.csv", noise({ n, 10 }, "float32"))
    end },
    { "`read_csv`: rows of 10", 1e5, function(n)
        return calling(gpu.read_csv, temp.file((("12.345678,"):rep(9) .. "1\n"):rep(n)))
    end },
    { "`read_csv`: columns", 1e4, function(n) return calling(gpu.read_csv, wide_csv(n)) end },
    { "`read_csv`: names in `usecols`", 1e4, function(n)
        return calling(gpu.read_csv, wide_csv(n), { usecols = numbered(n, "column@") })
    end },
    { "`read_csv`: bytes in a cell of text", 1e6, function(n)
        return calling(gpu.read_csv, temp.file(('a,b\n1,"%s"\n2,c\n'):format(('a""\n'):rep(n // 4))), { usecols = 1 })
    end },
    { "`imwrite`: rows of 1000 pixels", 1e3, function(n)
        return calling(gpu.imwrite, temp.path "a.png", noise({ n, 1000, 3 }, "uint8"))
    end },
    { "`imread`: rows of 1000 pixels", 1e3, function(n)
        return calling(gpu.imread, saved("a.png", gpu.imwrite, noise({ n, 1000, 3 }, "uint8")))
    end },
}
