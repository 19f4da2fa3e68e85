-- Runs scripts under spec/native/watchful_host.c, each in empty working and temporary folders.
--
--   watchful.run(name, args[, env])    spec/safety/NAME.lua; gives its stdout and its working folder
--   watchful.lua(code[, args])         a snippet; gives its stdout
--   watchful.setting(name, default)    the variable GPUOPS_TEST_NAME
--
-- Both raise an error unless the process ends well.
local hosts = require "spec.support.hosts"
local lfs = require "lfs"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local watchful = {}

local STDERR_BYTES_SHOWN = 6000

local program

local function build()
    local flags = { "-D_GNU_SOURCE", "spec/native/allocators.c", "spec/native/interface.c" }
    for name in temp.read "spec/native/allocators.c":gmatch "\nWRAP%([^,]*, ([%w_]+)" do
        flags[#flags + 1] = "-Wl,--wrap=" .. name
    end
    return hosts.program("spec/native/watchful_host.c", { flags = flags })
end

local function run_file(path, args, env)
    program = program or build()
    local folder, own_temporary = temp.folder(), temp.path "tmp"
    assert(lfs.mkdir(own_temporary))
    env = env or {}
    env.LUA_PATH, env.LUA_PATH_5_4, env.TMPDIR = process.root .. "/?.lua", false, own_temporary
    local result = process.run({ program, path, table.unpack(args or {}) }, { cwd = folder, env = env })
    if result.status ~= 0 then
        -- The scripts say what they are about to do, so the end is what matters.
        local report = result.stderr:find "[^\n]*\n[^\n]*\n[^\n]*ERROR: " or -STDERR_BYTES_SHOWN // 6
        error(("exit status %d\n%s"):format(result.status, result.stderr:sub(report):sub(1, STDERR_BYTES_SHOWN)), 0)
    end
    return result.stdout, folder
end

function watchful.run(name, args, env)
    return run_file(("%s/spec/safety/%s.lua"):format(process.root, name), args, env)
end

function watchful.lua(code, args)
    return (run_file(temp.file(code, "snippet.lua"), args))
end

function watchful.setting(name, default)
    local value = os.getenv("GPUOPS_TEST_" .. name)
    return value ~= "" and value or default
end

return watchful
