-- Temporary files and folders, removed when the process ends.
--
--   temp.folder()              a new empty folder
--   temp.path("a.npy")         a path in a new folder, with no file there yet
--   temp.file(bytes[, name])   a new file that holds `bytes`
--   temp.read(path), temp.write(path, bytes)
local lfs = require "lfs"
local shell = require "spec.support.shell"

local temp = {}

local root
local folder_count = 0

local function make_root()
    local path = shell.first_line { "mktemp", "-d", "-t", "gpuops-spec.XXXXXX" }
    local function remove()
        os.execute(shell.join { "chmod", "-R", "u+rwX", path })
        os.execute(shell.join { "rm", "-rf", path })
    end
    return setmetatable({ path = assert(path) }, { __gc = remove })
end

function temp.folder()
    root = root or make_root()
    folder_count = folder_count + 1
    local path = ("%s/%d"):format(root.path, folder_count)
    assert(lfs.mkdir(path))
    return path
end

function temp.path(name)
    return temp.folder() .. "/" .. (name or "file")
end

function temp.read(path)
    local file <close> = assert(io.open(path, "rb"))
    return file:read "a"
end

function temp.write(path, bytes)
    local file <close> = assert(io.open(path, "wb"))
    assert(file:write(bytes))
    return path
end

function temp.file(bytes, name)
    return temp.write(temp.path(name), bytes)
end

return temp
