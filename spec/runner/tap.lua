-- Reads what one Busted process printed with `--output=TAP --verbose`.
local tap = {}

local function read_line(result, line)
    if line:find "^ok %d+ %- # SKIP" then
        result.skipped = result.skipped + 1
    elseif line:find "^ok %d+ %- " then
        result.passed = result.passed + 1
    elseif line:find "^not ok %d+ %- " then
        result.open = { title = line:match "%- (.*)" }
        table.insert(result.failures, result.open)
        return
    elseif line:find "^1%.%.%d+$" then
        result.finished = true
    elseif line:find "^# %S+ @ %d+: " then
        result.running, result.open = line:sub(3), nil
        return
    elseif result.open and line:find "^# " then
        table.insert(result.open, (line:gsub("^# ", ""):gsub("^Failure message: ", "")))
        return
    else
        table.insert(result.other_output, line)
        return
    end
    result.running, result.open = nil, nil
end

local function describe_ending(result, status)
    local timed_out = 124
    local ending = status == timed_out and "ran out of time" or "ended with status " .. status
    return ("the process %s%s"):format(ending, result.running and " in " .. result.running or "")
end

-- Returns { passed =, skipped =, failures = }; a failure is a list of lines with a `title`.
-- A process that stops early, or exits with a status that no test explains, is one more failure.
function tap.read(output, status)
    local result = { passed = 0, skipped = 0, failures = {}, other_output = {} }
    for line in output:gmatch "[^\n]+" do
        read_line(result, line)
    end
    local explained = status == 0 or (status == 1 and #result.failures > 0)
    if not (result.finished and explained) then
        result.other_output.title = describe_ending(result, status)
        table.insert(result.failures, result.other_output)
    end
    return result
end

return tap
