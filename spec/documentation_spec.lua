-- Checks the manual's links, and runs its Lua and C blocks.
--
-- A block runs by itself. One fenced as "lua continued" runs after the block before it, and one fenced as
-- "lua fragment" is only parsed.
local lfs = require "lfs"
local only = require "spec.support.only"
local process = require "spec.support.process"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"

local pages = shell.lines { "find", "README.md", "CHANGELOG.md", "docs", "-name", "*.md" }

-- Each holds lines under their numbers in the page, so that an error names the page's line.
local function blocks_of(page, language)
    local blocks, open, number = {}, nil, 0
    for line in io.lines(page) do
        number = number + 1
        local name, marker = line:match "^%s*```(%w*)%s*(.*)"
        if name == language then
            open = marker == "continued" and blocks[#blocks] or { line = number, is_fragment = marker == "fragment" }
            blocks[#blocks + 1] = marker ~= "continued" and open or nil
        elseif name then
            open = nil
        elseif open then
            table.insert(open, ("\n"):rep(number - (open.last or 1)) .. line)
            open.last = number
        end
    end
    return blocks
end

local function prose_of(page)
    return (temp.read(page):gsub("```.-```", ""))
end

local function has_heading(page, anchor)
    for heading in ("\n" .. prose_of(page)):gmatch "\n#+ ([^\n]+)" do
        if heading:lower():gsub("[^%w_ -]", ""):gsub(" ", "-") == anchor then
            return true
        end
    end
    return false
end

local function broken_links(page)
    local broken = {}
    for link in prose_of(page):gsub("`[^`\n]*`", ""):gmatch "%]%(([^)]+)%)" do
        local file, anchor = link:match "^([^#]*)#?(.*)"
        local target = file == "" and page or page:gsub("[^/]*$", "") .. file
        if not link:find "^https?:" and not (lfs.attributes(target)
            and (anchor == "" or has_heading(target, anchor))) then
            broken[#broken + 1] = link
        end
    end
    return broken
end

for _, page in ipairs(pages) do
    describe(page, function()
        it("links only to files and headings that exist", function()
            assert.same({}, broken_links(page))
        end)

        for _, block in ipairs(blocks_of(page, "lua")) do
            local code = table.concat(block)
            only.able_to_run(code)("has a working block at line " .. block.line, function()
                assert(load(code, "=" .. page))
                if not block.is_fragment then
                    process.output(process.lua(code, { cwd = temp.folder() }))
                end
            end)
        end

        -- The specs of the examples build and run that file.
        for _, block in ipairs(blocks_of(page, "c")) do
            if not block.is_fragment then
                it("shows examples/embed/smallest.c as it is, at line " .. block.line, function()
                    assert.equal(temp.read "examples/embed/smallest.c":match "#include.*",
                        table.concat(block):match "#include.*" .. "\n")
                end)
            end
        end
    end)
end

describe("the manual", function()
    it("lists every page in its index", function()
        local index = temp.read "docs/README.md"
        for _, page in ipairs(shell.lines { "find", "docs", "-mindepth", "2", "-name", "*.md", "-printf", "%P\n" }) do
            assert.truthy(index:find("](" .. page .. ")", 1, true), page)
        end
    end)

    it("has the chart of its own figures", function()
        local drawn = process.script("bench/chart.lua", { args = { "docs/speed/benchmarks.md" } })
        assert.equal(temp.read "docs/speed/benchmarks.svg", process.output(drawn))
    end)

    it("lists every example", function()
        local list = temp.read "docs/start/examples.md"
        for _, example in ipairs(shell.lines { "find", "examples", "-maxdepth", "1", "-name", "*.lua" }) do
            assert.truthy(list:find(example, 1, true), example)
        end
    end)
end)
