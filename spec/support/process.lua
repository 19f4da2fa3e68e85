-- Runs programs in fresh processes. Each call returns { stdout =, stderr =, status = }; a process
-- ended by a signal has status 128 plus the signal's number.
--
--   process.lua(code[, options])       a snippet, as the script "snippet.lua", under gpuops
--   process.script(path[, options])    a script under gpuops
--   process.gpuops(words[, options])   gpuops with exactly these arguments
--   process.run(words[, options])      any program
--   process.output(result)             the result's stdout; an error unless its status is 0
--   process.command, process.root      absolute paths of gpuops and of the project
--
-- Options: env (a table; false unsets a name), stdin (a string), cwd; and for the first two, flags
-- (a list put before the script) and args (a list put after it).
local lfs = require "lfs"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"

local process = {}

process.root = lfs.currentdir()
process.command = assert(os.getenv "GPUOPS_TEST_COMMAND", "run the specs with `make spec`")

local function append(list, more)
    return table.move(more or {}, 1, #(more or {}), #list + 1, list)
end

local function env_command(options)
    local words, settings = { "env", "-C", options.cwd or "." }, {}
    for name, value in pairs(options.env or {}) do
        if value then
            settings[#settings + 1] = name .. "=" .. value
        else
            append(words, { "-u", name })
        end
    end
    return append(words, settings)
end

function process.run(words, options)
    options = options or {}
    local folder = temp.folder()
    local stdin = temp.write(folder .. "/stdin", options.stdin or "")
    local stdout, stderr = folder .. "/stdout", folder .. "/stderr"
    local _, ending, code = os.execute(("exec %s <%s >%s 2>%s"):format(
        shell.join(append(env_command(options), words)),
        shell.quote(stdin), shell.quote(stdout), shell.quote(stderr)))
    local status = ending == "signal" and 128 + code or code
    return { stdout = temp.read(stdout), stderr = temp.read(stderr), status = status }
end

function process.gpuops(words, options)
    return process.run(append({ process.command }, words), options)
end

function process.script(path, options)
    options = options or {}
    local words = append(append({}, options.flags), { path })
    return process.gpuops(append(words, options.args), options)
end

function process.lua(code, options)
    return process.script(temp.file(code, "snippet.lua"), options)
end

function process.output(result)
    if result.status ~= 0 then
        error(("exit status %d\n%s%s"):format(result.status, result.stdout, result.stderr), 2)
    end
    return result.stdout
end

return process
