-- Runs every Lua block of the manual, each by itself. One fenced as "lua fragment" is only parsed.
local only = require "spec.support.only"
local process = require "spec.support.process"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"

local function lua_blocks(page)
    local blocks, open, number = {}, nil, 0
    for line in io.lines(page) do
        number = number + 1
        local marker = line:match "^%s*```lua%s*(.*)"
        if marker then
            open = { line = number, is_fragment = marker == "fragment" }
            table.insert(blocks, open)
        elseif line:find "^%s*```" then
            open = nil
        elseif open then
            table.insert(open, line)
        end
    end
    return blocks
end

for _, page in ipairs(shell.lines { "find", "README.md", "docs", "-name", "*.md" }) do
    describe(page, function()
        for _, block in ipairs(lua_blocks(page)) do
            -- The blank lines make an error's line number the page's.
            local code = ("\n"):rep(block.line) .. table.concat(block, "\n")
            only.able_to_run(code)("has a working block at line " .. block.line, function()
                assert(load(code, "=" .. page))
                if not block.is_fragment then
                    process.output(process.lua(code, { cwd = temp.folder() }))
                end
            end)
        end
    end)
end
