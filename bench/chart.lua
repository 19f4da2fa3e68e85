-- Draws the first table of a page that `make bench` printed, as SVG:
--
--   gpuops bench/chart.lua docs/speed/benchmarks.md > docs/speed/benchmarks.svg
--
-- Each row with a floor shows every contender's speed as a share of the card's copy rate.
local CONTENDERS = {
    { "gpuops", "#1b7837" }, { "torch.compile", "#e08214" }, { "jax.jit", "#8073ac" },
    { "torch", "#d6604d" }, { "cupy", "#4393c3" },
}
local LEFT, TOP, FULL_WIDTH, BAR, GROUP = 130, 64, 520, 5, 32

local function read_table(path)
    local heading, rows = nil, {}
    for line in io.lines(path) do
        local cells = {}
        for cell in line:gmatch "|%s*([^|]-)%s*%f[|]" do
            cells[#cells + 1] = cell
        end
        if heading and #cells == 0 then
            break
        elseif heading then
            local row = {}
            for column, name in ipairs(heading) do
                row[name] = tonumber(cells[column]) or column == 1 and cells[column] or nil
            end
            rows[#rows + 1] = row.Floor and row or nil
        elseif cells[2] == "Floor" then
            heading = cells
        end
    end
    return rows
end

local function put(format, ...)
    print(format:format(...))
end

local rows = read_table(assert(arg[1], "usage: chart.lua PAGE"))
local bottom = TOP + #rows * GROUP
put('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" '
    .. 'font-size="12">', LEFT + FULL_WIDTH + 60, bottom + 24)
put('<rect width="100%%" height="100%%" fill="white"/>')
put('<text x="%d" y="20" font-size="14">Speed as a share of the memory limit (longer is faster)</text>',
    LEFT)
for index, contender in ipairs(CONTENDERS) do
    local x = LEFT + (index - 1) * 110
    put('<rect x="%d" y="35" width="10" height="10" fill="%s"/><text x="%d" y="44">%s</text>',
        x, contender[2], x + 14, contender[1])
end
for percent = 0, 100, 25 do
    local x = LEFT + FULL_WIDTH * percent // 100
    put('<path d="M%d %dV%d" stroke="#ccc"/><text x="%d" y="%d" text-anchor="middle">%d%%</text>',
        x, TOP - 4, bottom, x, bottom + 14, percent)
end
for index, row in ipairs(rows) do
    local y = TOP + (index - 1) * GROUP
    put('<text x="%d" y="%d" text-anchor="end">%s</text>', LEFT - 8, y + 16, row.Workload)
    for place, contender in ipairs(CONTENDERS) do
        local time = row[contender[1]]
        if time then
            put('<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>',
                LEFT, y + (place - 1) * BAR, FULL_WIDTH * row.Floor / time, BAR, contender[2])
        end
    end
end
put "</svg>"
