-- Finds the name that a misspelt one stands for. The command uses this too, so it needs no core.
local spelling = {}

-- How many letters must be added, dropped, changed or swapped with a neighbour.
local function edit_distance(first, second)
    local rows = { [0] = {} }
    for j = 0, #second do
        rows[0][j] = j
    end
    for i = 1, #first do
        local row, above = { [0] = i }, rows[i - 1]
        for j = 1, #second do
            local change = first:byte(i) == second:byte(j) and 0 or 1
            row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + change)
            if i > 1 and j > 1 and first:byte(i) == second:byte(j - 1) and first:byte(i - 1) == second:byte(j) then
                row[j] = math.min(row[j], rows[i - 2][j - 2] + 1)
            end
        end
        rows[i] = row
    end
    return rows[#first][#second]
end

---The key of `names` that is nearest to `typed`, whatever their case; nil if none is near. Of equally
---near ones it takes the first in alphabetical order.
---@param typed string
---@param names table
---@return string?
function spelling.nearest(typed, names)
    local best, least = nil, #typed < 3 and 0 or #typed < 6 and 1 or 2
    for name in next, names do
        if type(name) == "string" and math.abs(#name - #typed) <= least then
            local distance = edit_distance(typed:lower(), name:lower())
            if distance < least or (distance == least and (not best or name < best)) then
                best, least = name, distance
            end
        end
    end
    return best
end

return spelling
