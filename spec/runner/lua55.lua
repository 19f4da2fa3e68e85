-- Lets the distribution's Busted, which is packaged for Lua 5.4, run on Lua 5.5. Its modules in C are
-- replaced by as much of them as it and the specs use.
local shell = require "spec.support.shell"

local PATH = "/usr/share/lua/5.4/?.lua;/usr/share/lua/5.4/?/init.lua"

-- A loop's first variable has become a constant, so each loop is given a copy of it.
table.insert(package.searchers, function(name)
    local path, complaint = package.searchpath(name, PATH)
    if not path then
        return complaint
    end
    local file <close> = assert(io.open(path))
    local text = file:read "a":gsub("(%f[%w_]for%s+([%w_]+)[^\n]- do)%f[%s]", "%1 local %2 = %2;")
    return assert(load(text, "@" .. path)), path
end)

package.loaded.system = { gettime = os.time, monotime = os.clock, sleep = function() end }
package.loaded.term = { isatty = function() return false end }

local lfs = {}
package.loaded.lfs = lfs

function lfs.currentdir()
    return shell.first_line { "pwd" }
end

-- Busted asks only for the folder that it is in.
function lfs.chdir()
    return true
end

function lfs.mkdir(path)
    return os.execute(shell.join { "mkdir", path })
end

function lfs.dir(path)
    local names = shell.lines { "ls", "-a", path }
    return function() return table.remove(names) end
end

function lfs.attributes(path, field)
    local file = io.open(path)
    if not file then
        return nil
    end
    local _, complaint = file:read(0)
    local attributes = { mode = complaint and "directory" or "file", size = file:seek "end" }
    file:close()
    return field and attributes[field] or attributes
end
