-- Draws the table of scientific programs in the page of benchmarks, as SVG:
--
--   gpuops bench/chart.lua docs/speed/benchmarks.md > docs/speed/benchmarks.svg
--
-- A bar starts at the best peer's speed, and runs right where gpuops is faster, on a logarithmic scale.
local FORMS = {
    { column = "Plain / best", label = "Plain Lua", colour = "#7fbf7b" },
    { column = "Compiled / best", label = "With gpu.compile", colour = "#1b7837" },
}
local TICKS = { [-1] = "2× slower", [0] = "equal", "2× faster", "4× faster" }
local WIDTH, NAMES_END, EQUAL, DOUBLING, TOP, BAR, GROUP = 700, 110, 290, 140, 64, 10, 26

local function cells_of(line)
    local cells = {}
    for cell in line:gmatch "|%s*([^|]-)%s*%f[|]" do
        cells[#cells + 1] = cell
    end
    return cells
end

-- The rows of the first table, each with its cells under their headings.
local function read_table(path)
    local page <close> = assert(io.open(path))
    local first_line, body = page:read "a":match "\n(|[^\n]*)\n[^\n]*\n(.-)\n\n"
    local headings, rows = cells_of(first_line), {}
    for line in body:gmatch "[^\n]+" do
        rows[#rows + 1] = {}
        for column, cell in ipairs(cells_of(line)) do
            rows[#rows][headings[column]] = cell
        end
    end
    return rows
end

local function put(format, ...)
    print(format:format(...))
end

local function put_bar(ratio, y, colour)
    local length = -math.log(ratio, 2) * DOUBLING
    put('<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>',
        EQUAL + math.min(length, 0), y, math.abs(length), BAR, colour)
end

local rows = read_table(assert(arg[1], "usage: chart.lua PAGE"))
local bottom = TOP + #rows * GROUP
put('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">',
    WIDTH, bottom + 24)
put '<rect width="100%%" height="100%%" fill="white"/>'
put('<text x="%d" y="20" font-size="14">gpuops against the faster of CuPy and JAX, on an H200</text>', NAMES_END)
for index, form in ipairs(FORMS) do
    local x = NAMES_END + (index - 1) * 110
    put('<rect x="%d" y="35" width="10" height="10" fill="%s"/><text x="%d" y="44">%s</text>',
        x, form.colour, x + 14, form.label)
end
for doublings = -1, #TICKS do
    local x = EQUAL + doublings * DOUBLING
    put('<path d="M%d %dV%d" stroke="%s"/><text x="%d" y="%d" text-anchor="middle">%s</text>',
        x, TOP - 4, bottom, doublings == 0 and "black" or "#ccc", x, bottom + 14, TICKS[doublings])
end
for index, row in ipairs(rows) do
    local y = TOP + (index - 1) * GROUP
    put('<text x="%d" y="%d" text-anchor="end">%s</text>', NAMES_END, y + 14, (row.Program:gsub("`", "")))
    for place, form in ipairs(FORMS) do
        put_bar(tonumber(row[form.column]), y + (place - 1) * BAR, form.colour)
    end
end
put "</svg>"
