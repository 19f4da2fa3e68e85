-- Chooses the order in which to contract operands, two at a time, so that the multiplications are few.
-- Sets of labels, and of operands, are the bits of an integer.
local core = require "gpuops.core"

-- Trying every order takes 3^n steps, so with more operands the cheapest pair is taken first.
local MOST_SEARCHED = 8

local function size_of(set, extents)
    local size = 1.0
    for bit, extent in pairs(extents) do
        size = set & bit ~= 0 and size * extent or size
    end
    return size
end

local function labels_of(group, inputs)
    local set = 0
    for position, labels in ipairs(inputs) do
        set = group >> position - 1 & 1 == 1 and set | labels or set
    end
    return set
end

-- Adds the pairs that make a group, and returns the position at which its result stands.
local function add_pairs(group, splits, pairs_in_order)
    if not splits[group] then
        return math.tointeger(math.floor(math.log(group, 2) + 1.5))
    end
    local first = add_pairs(splits[group], splits, pairs_in_order)
    local second = add_pairs(group ~ splits[group], splits, pairs_in_order)
    pairs_in_order[#pairs_in_order + 1] = { first, second }
    return first
end

local function cheapest_order(inputs, output, extents)
    local all, costs, splits, kept = (1 << #inputs) - 1, {}, {}, {}
    for group = 1, all do
        kept[group] = labels_of(group, inputs) & (output | labels_of(all ~ group, inputs))
        local part = group - 1 & group
        while part > 0 do
            local rest = group ~ part
            local cost = part < rest and costs[part] + costs[rest] + size_of(kept[part] | kept[rest], extents)
            if cost and (not costs[group] or cost < costs[group]) then
                costs[group], splits[group] = cost, part
            end
            part = part - 1 & group
        end
        costs[group] = costs[group] or 0
    end
    local order = {}
    add_pairs(all, splits, order)
    return order
end

local function needed_by_others(live, first, second, output)
    for position, labels in pairs(live) do
        output = position ~= first and position ~= second and output | labels or output
    end
    return output
end

-- Prefers pairs that share a label, and of those the one whose result shrinks the most.
local function best_pair(live, count, output, extents)
    local best
    for first = 1, count do
        for second = first + 1, live[first] and count or 0 do
            if live[second] then
                local kept = (live[first] | live[second]) & needed_by_others(live, first, second, output)
                local shares = live[first] & live[second] ~= 0
                local growth = size_of(kept, extents) - size_of(live[first], extents) - size_of(live[second], extents)
                if not best or shares and not best.shares or shares == best.shares and growth < best.growth then
                    best = { first, second, kept = kept, shares = shares, growth = growth }
                end
            end
        end
    end
    return best
end

local function greedy_order(inputs, output, extents)
    local order, count = {}, #inputs
    for step = 1, count - 1 do
        order[step] = best_pair(inputs, count, output, extents)
        inputs[order[step][1]], inputs[order[step][2]] = order[step].kept, nil
    end
    return order
end

local MOST_OPERANDS = 64

---Pairs of positions among the operands. The result of each takes the place of its first.
---@param label_lists string[] a character for each axis of each operand
---@param output string
---@param extents table<string, integer>
---@return integer[][]
return function(label_lists, output, extents)
    if #label_lists <= 2 then
        return { label_lists[2] and { 1, 2 } }
    elseif #label_lists > MOST_OPERANDS then
        core.raise("there are over %d operands", MOST_OPERANDS)
    end
    local bits, extents_by_bit, count = {}, {}, 0
    local function set_of(labels)
        local set = 0
        for label in labels:gmatch "." do
            if not bits[label] then
                bits[label], count = 1 << count % 64, count + 1
                extents_by_bit[bits[label]] = extents[label]
            end
            set = set | bits[label]
        end
        return set
    end
    local inputs = {}
    for position, labels in ipairs(label_lists) do
        inputs[position] = set_of(labels)
    end
    return (#inputs <= MOST_SEARCHED and cheapest_order or greedy_order)(inputs, set_of(output), extents_by_bit)
end
