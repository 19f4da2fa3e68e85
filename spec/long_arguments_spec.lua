-- Arguments that a script makes very long, or takes away during the call.
local expect = require "spec.support.expect"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

describe("a flood of extents or axes", function()
    -- Work that grew with the square of their number would take many minutes.
    it("is refused by reshape and transpose", function()
        local script = temp.file [[
            local ones = {}
            for k = 1, 900000 do
                ones[k] = 1
            end
            local x = gpuops.zeros(1)
            print(pcall(x.reshape, x, table.unpack(ones)))
            print(pcall(x.transpose, x, table.unpack(ones)))
        ]]
        local result = process.run { "prlimit", "--cpu=60", process.command, "--device=cpu", script }
        assert.matches("^false[^\n]*reshape[^\n]*\nfalse[^\n]*transpose[^\n]*\n$", process.output(result))
    end)
end)

describe("the names in usecols", function()
    it("outlast a finalizer that empties the list", function()
        local printed = process.output(process.lua([[
            local function name(k) return ("column %d of a name too long to be interned by Lua"):format(k) end
            local header, row, usecols = {}, {}, {}
            for k = 1, 200 do
                header[k], row[k] = name(k), k
            end
            assert(io.open(arg[1], "w")):write(table.concat(header, ","), "\n", table.concat(row, ","), "\n"):close()
            header = nil
            -- With no pause and a huge step, every chance to collect runs a whole cycle.
            collectgarbage("incremental", 1, 1000, 30)
            local interrupted = 0
            for delay = 1, 8 do
                for k = 1, 200 do
                    usecols[k] = name(k)
                end
                local left, emptied, is_reading, others = delay, false, true, {}
                local function meddle()
                    local caller = debug.getinfo(2, "f")
                    left = left - (caller and caller.func == gpuops.read_csv and 1 or 0)
                    if left == 0 then
                        table.move({}, 1, 200, 1, usecols)
                        emptied = true
                    end
                    -- These take the place of any name that has been freed.
                    for k = 1, left < 0 and 200 or 0 do
                        others[#others + 1] = name(k):upper()
                    end
                    if is_reading and left > -3 then
                        setmetatable({}, { __gc = meddle })
                    end
                end
                setmetatable({}, { __gc = meddle })
                collectgarbage()
                local succeeded, data, names = pcall(gpuops.read_csv, arg[1], { usecols = usecols })
                is_reading = false
                if succeeded then
                    assert(data:sum() == 20100 and names[200] == name(200))
                    interrupted = interrupted + (emptied and 1 or 0)
                else
                    assert(data:find "hole" or data:find "not empty", data)
                end
            end
            print(interrupted > 0 and "read after being emptied")
        ]], { args = { temp.path "wide.csv" }, flags = { "--device=cpu" } }))
        expect.contains(printed, "read after being emptied")
    end)
end)
