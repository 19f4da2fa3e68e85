-- Groups the rows of a CSV file by k-means, and saves each row's group beside it.
--
--   gpuops examples/kmeans.lua [points.csv [k [grouped.csv]]]
--
-- With no arguments it first writes a sample of three groups.
local gpu = require "gpuops"

local path, k, output = arg[1], tonumber(arg[2] or 3), arg[3] or "grouped.csv"
local MAX_ROUNDS = 100

local function write_sample(sample_path)
    math.randomseed(1)
    local function noise()
        return math.sqrt(-2 * math.log(1 - math.random())) * math.cos(2 * math.pi * math.random())
    end
    local centres, rows = { { 20, 5 }, { 30, 12 }, { 40, 6 } }, {}
    for row = 1, 600 do
        local centre = centres[row % #centres + 1]
        rows[row] = { centre[1] + 2 * noise(), centre[2] + noise() }
    end
    gpu.write_csv(sample_path, rows, { names = { "length", "mass" } })
    return sample_path
end

-- From each point to each centre: {points, centres}.
local function squared_distances(points, centres)
    local offsets = points:expand_dims(2) - centres
    return (offsets * offsets):sum(3)
end

-- Each further centre starts at the point that is farthest from those before it.
local function spread_centres(points)
    local centres = points[{ { 1, 1 } }]
    for _ = 2, k do
        local farthest = squared_distances(points, centres):min(2):argmax()
        centres = gpu.concatenate { centres, points[{ { farthest, farthest } }] }
    end
    return centres
end

local function means_by_group(points, groups)
    local sums = gpu.zeros { k, points.shape[2] }:scatter_add(groups, points)
    local counts = gpu.zeros(k):scatter_add(groups, 1)
    return sums / counts:maximum(1):expand_dims(2), counts
end

local regroup = gpu.compile(function(points, groups)
    return squared_distances(points, (means_by_group(points, groups))):argmin(2)
end)

local function kmeans(points)
    local groups = squared_distances(points, spread_centres(points)):argmin(2)
    for _ = 1, MAX_ROUNDS do
        local previous = groups
        groups = regroup(points, groups)
        if groups:array_equal(previous) then
            break
        end
    end
    return groups
end

local data, names = gpu.read_csv(path or write_sample "points.csv")
data = data[data:isfinite():all(2)]
local spread = data:std(1)
local groups = kmeans((data - data:mean(1)) / gpu.where(spread:gt(0), spread, 1))

local centres, counts = means_by_group(data, groups)
for group = 1, k do
    local centre = centres[group]:round(2):totable()
    print(("group %d: %d rows around %s"):format(group, counts[group], table.concat(centre, ", ")))
end

if data.shape[2] > 1 and k <= 6 then
    local in_group = groups:expand_dims(2):eq(gpu.arange(1, k + 1))
    gpu.plot(data[{ {}, 1 }], gpu.where(in_group, data[{ {}, { 2, 2 } }], gpu.nan), { style = "dots" })
end

if names then
    table.insert(names, "group")
end
gpu.write_csv(output, gpu.concatenate({ data, groups:expand_dims(2) }, 2), { names = names })
print("saved " .. output)
