-- Lays out a sheet of compare.lua, in Markdown.
local align = require "bench.report".align

-- A contender's figures, or nil if it failed or took no part.
local function figures(row, contender)
    local result = row.results[contender]
    return type(result) == "table" and result or nil
end

local function best_peer(row, peers)
    local best
    for _, peer in ipairs(peers) do
        local result = figures(row, peer)
        if result and (not best or result.time < best.time) then
            best = result
        end
    end
    return best
end

-- The contenders whose checksums differ from gpuops's, and how many were compared.
local function disagreements(row)
    local own, differing, compared = figures(row, "gpuops"), {}, 0
    for contender in pairs(own and row.results or {}) do
        local other = contender ~= "gpuops" and figures(row, contender)
        if other then
            local agrees = math.abs(own.checksum - other.checksum) <= row.tolerance * math.abs(other.checksum)
            differing[#differing + 1], compared = not agrees and contender or nil, compared + 1
        end
    end
    table.sort(differing)
    return differing, compared
end

local function figure_column(title, format, value_of)
    return { title = title, cell = function(row)
        local value = value_of(row)
        return value and format:format(value) or "-"
    end }
end

local function own_column(title, format, field, unit)
    return figure_column(title, format, function(row)
        local own = figures(row, "gpuops")
        return own and own[field] / unit
    end)
end

local function time_column(contender)
    return { title = contender, cell = function(row)
        local result = figures(row, contender)
        if result then
            return (result.time < 1e4 and "%.3f" or "%.1f"):format(result.time / 1000)
        end
        return row.results[contender] and "failed" or "-"
    end }
end

local function ratio_column(title, other_of)
    local function ratio_of(row)
        local own, other = figures(row, "gpuops"), other_of(row)
        return own and other and own.time / other.time
    end
    local column = figure_column(title, "%.2f", ratio_of)
    function column.summary(rows)
        local logs, count = 0, 0
        for _, row in ipairs(rows) do
            if ratio_of(row) then
                logs, count = logs + math.log(ratio_of(row)), count + 1
            end
        end
        local caveat = count < #rows and (" (%d rows)"):format(count) or ""
        return count > 0 and ("%.2f"):format(math.exp(logs / count)) .. caveat or "-"
    end
    return column
end

local function checksum_cell(row)
    local differing, compared = disagreements(row)
    return #differing > 0 and "DIFFER" or compared > 0 and "agree" or "-"
end

local function columns_of(sheet, has_baseline)
    local columns = { time_column "gpuops" }
    local function add(...)
        table.move({ ... }, 1, select("#", ...), #columns + 1, columns)
    end
    local function best(row)
        return best_peer(row, sheet.peers)
    end
    if has_baseline then
        add(time_column "baseline", ratio_column("/ baseline", function(row) return figures(row, "baseline") end))
    end
    for _, peer in ipairs(sheet.peers) do
        add(time_column(peer))
    end
    add(ratio_column("/ best peer", best), own_column("Launches", "%.0f", "launches", 1),
        own_column("Peak, MB", "%.0f", "peak", 1e6), own_column("First run, s", "%.2f", "first", 1),
        figure_column("Best peer's", "%.2f", function(row) return (best(row) or {}).first end),
        { title = "Checksums", cell = checksum_cell })
    return columns
end

local function add_problems(row, problems)
    for contender, result in pairs(row.results) do
        if type(result) == "string" then
            problems[#problems + 1] = ("%s, %s: %s"):format(row.name, contender, result)
        end
    end
    for _, contender in ipairs((disagreements(row))) do
        problems[#problems + 1] = ("%s: the checksum is %.10g, but %.10g for %s"):format(
            row.name, row.results.gpuops.checksum, row.results[contender].checksum, contender)
    end
end

-- Returns the text, and whether gpuops ran every row and agreed with all that it was compared with.
return function(sheet, has_baseline)
    local columns, problems, is_sound = columns_of(sheet, has_baseline), {}, true
    local grid, last = { { ("%s, %s"):format(sheet.name, sheet.form) } }, { "Geometric mean" }
    for index, column in ipairs(columns) do
        grid[1][index + 1], last[index + 1] = column.title, column.summary and column.summary(sheet.rows) or ""
    end
    for _, row in ipairs(sheet.rows) do
        local cells = { row.name }
        for index, column in ipairs(columns) do
            cells[index + 1] = column.cell(row)
        end
        grid[#grid + 1] = cells
        add_problems(row, problems)
        is_sound = is_sound and figures(row, "gpuops") ~= nil and #disagreements(row) == 0
    end
    grid[#grid + 1] = last
    return table.concat(align(grid), "\n") .. "\n" .. table.concat(problems, "\n"), is_sound
end
