local lfs = require "lfs"
local native = require "spec.support.native"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local KILLED = 128 + 9

local function names_in(folder)
    local names = {}
    for name in lfs.dir(folder) do
        names[#names + 1] = not name:find "^%.%.?$" and name or nil
    end
    table.sort(names)
    return names
end

-- Kills the script at its first step on disk, then at its second, and so on, with `inspect` after
-- each death. Returns the output of the run that survives, and the number that did not.
local function kill_at_each_step(script, options, inspect)
    options.env.LD_PRELOAD = native.library "killer"
    for step = 1, math.huge do
        options.env.KILL_AT = ("%d"):format(step)
        local result = process.script(script, options)
        if result.status ~= KILLED then
            return process.output(result), step - 1
        end
        inspect()
    end
end

describe("a process killed as it saves #statuses", function()
    for name, call in pairs {
        ["a.npy"] = "gpuops.save(path, a)",
        ["a.npz"] = "gpuops.save(path, { a = a })",
        ["a.csv"] = "gpuops.write_csv(path, a)",
        ["a.png"] = "gpuops.imwrite(path, a)",
    } do
        only.unsanitized("leaves the old " .. name .. " or the new, and one leftover at most", function()
            local script = temp.file(("local path, value = ...\n"
                .. "local a = gpuops.array({ { tonumber(value), 3 } }, 'uint8')\n%s"):format(call))
            local folder = temp.folder()
            local path = folder .. "/" .. name
            local function saved(value)
                process.output(process.script(script, { args = { path, value }, env = { GPUOPS_DEVICE = "cpu" } }))
                return temp.read(path)
            end
            local new, old = saved(2), saved(1)
            local seen = {}
            kill_at_each_step(script, { args = { path, 2 }, env = { GPUOPS_DEVICE = "cpu" } }, function()
                local found = temp.read(path)
                assert.is_true(found == old or found == new)
                assert.is_true(#names_in(folder) <= 2)
                seen[found], seen[#names_in(folder)] = true, true
            end)
            assert.is_true(seen[old] and seen[2])
            assert.equal(new, temp.read(path))
            assert.same({ name }, names_in(folder))
        end)
    end

    it("is not taken for one that is still saving there", function()
        local folder = temp.folder()
        local script = temp.file [[
            for _ = 1, 200 do
                gpuops.save(arg[1], gpuops.array { 1, 2, 3 })
                assert(gpuops.load(arg[1])[3] == 3)
            end
            print "done"
        ]]
        local result = process.run({ "sh", "-c", 'for n in 1 2 3 4; do "$@" & done; wait', "sh",
            process.command, script, folder .. "/a.npy" }, { env = { GPUOPS_DEVICE = "cpu" } })
        assert.equal(("done\n"):rep(4), result.stdout .. result.stderr)
        assert.same({ "a.npy" }, names_in(folder))
    end)
end)

describe("a process killed as it compiles #statuses", function()
    local script = temp.file [[
        local add = gpuops.ElementwiseKernel("int32 x", "int32 y", "y = x + " .. ...)
        local y = add(gpuops.array({ 10 }, "int32")):totable()[1]
        print(y, gpuops.stats().compiles)
    ]]
    local function fresh_folders()
        local env = { GPUOPS_DEVICE = "cpu", TMPDIR = temp.folder(), GPUOPS_CACHE_DIR = temp.path "cache" }
        process.output(process.run { "mkdir", "-m", "700", env.GPUOPS_CACHE_DIR })
        return env
    end

    only.unsanitized("leaves no damaged entry, and leftovers that the next one removes", function()
        local env, most_in_cache, most_in_temporary = fresh_folders(), 0, 0
        local output = kill_at_each_step(script, { env = env, args = { 1 } }, function()
            most_in_cache = math.max(most_in_cache, #names_in(env.GPUOPS_CACHE_DIR))
            most_in_temporary = math.max(most_in_temporary, #names_in(env.TMPDIR))
        end)
        assert.equal("11\t0\n", output) -- the last to die had put the entry in place
        assert.same({ 2, 1 }, { most_in_cache, most_in_temporary })
        assert.matches("^%.written %x+%.kernel$", table.concat(names_in(env.GPUOPS_CACHE_DIR), " "))
        assert.same({}, names_in(env.TMPDIR))
    end)

    it("leaves a compiler that cannot spoil the next one's work", function()
        local env, notes = fresh_folders(), temp.folder()
        -- The first call kills gpuops. The second does what that compiler would at the worst moment.
        env.CXX = "sh " .. temp.file((([[
            if [ ! -f NOTES/output ]; then
                for output; do :; done
                echo "$output" >NOTES/output
                touch "$TMPDIR/own-temporary.o"
                kill -KILL $PPID
                exit
            fi
            g++ "$@" || exit
            echo spoilt 2>/dev/null >"$(cat NOTES/output)" || true
        ]]):gsub("NOTES", notes)))
        assert.equal(KILLED, process.script(script, { env = env, args = { 1 } }).status)
        assert.equal(1, #names_in(env.TMPDIR))
        assert.equal("12\t1\n", process.output(process.script(script, { env = env, args = { 2 } })))
        assert.same({}, names_in(env.TMPDIR))
    end)
end)
