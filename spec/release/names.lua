-- Lists the interface of the running gpuops: a sorted line for each owner of names, such as
-- "gpuops.fft: fft fftfreq ..." or "options of gpuops.sum: axis dtype ...".
local gpu = require "gpuops"
local interface = require "spec.support.interface"
local shell = require "spec.support.shell"

local function sorted(set)
    local list = {}
    for key in pairs(set) do
        list[#list + 1] = key
    end
    table.sort(list)
    return list
end

local function add_table(owners, path, members)
    owners[path] = members
    for name, member in pairs(members) do
        owners[("options of %s.%s"):format(path, name)] = interface.options_of(member)
        if members == gpu and type(member) == "table" and next(member) then
            add_table(owners, path .. "." .. name, member)
        end
    end
end

local function members_among(object, candidates)
    local members = {}
    for name in pairs(candidates) do
        local found, member = pcall(function() return object[name] end)
        members[name] = found and member or nil
    end
    return members
end

local function first_captures(command, pattern)
    local set = {}
    for _, line in ipairs(shell.lines(command)) do
        set[line:match(pattern) or ""] = true
    end
    set[""] = nil
    return set
end

-- An object cannot list its members, so each word of `candidates` is tried on it.
return function(command, candidates)
    local library = command:gsub("[^/]*$", "libgpuops.so.0", 1)
    local owners = {
        flags = first_captures({ command, "--help" }, "^  (%-%S*)"),
        ["C functions"] = first_captures({ "nm", "--dynamic", "--defined-only", library }, " T (%S*gpuops%S*)"),
    }
    add_table(owners, "gpuops", gpu)
    for class, make in pairs(interface.makers) do
        owners[class] = members_among(make(), interface.words(candidates))
    end
    local lines = {}
    for _, owner in ipairs(sorted(owners)) do
        lines[#lines + 1] = next(owners[owner]) and owner .. ": " .. table.concat(sorted(owners[owner]), " ") or nil
    end
    return table.concat(lines, "\n") .. "\n"
end
