-- Sums of products over labelled axes. An operand is { array =, labels = }, with a character for each
-- axis, and operands are contracted two at a time by matrix products.
local contraction_order = require "gpuops.linalg.contraction_order"
local core = require "gpuops.core"
local gpu = require "gpuops.own"
local matmul = require "gpuops.linalg.matmul"
local products = require "gpuops.linalg.products"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local contraction = {}

local function place_of(labels, label)
    return (labels:find(label, 1, true))
end

local function among(labels, others)
    return (labels:gsub(".", function(label) return not place_of(others, label) and "" or nil end))
end

local function without(labels, others)
    return (labels:gsub(".", function(label) return place_of(others, label) and "" or nil end))
end

local function extents_of(labels, extents)
    local shape = {}
    for axis = 1, #labels do
        shape[axis] = extents[labels:sub(axis, axis)]
    end
    return shape
end

-- A view with an axis for each of `labels`. One that the operand lacks has extent 1, and one that it has
-- twice runs along the diagonal.
local function arranged(operand, labels)
    local shape, strides, own_shape, own_strides = shapes.ones(#labels), {}, operand.array.shape, operand.array.strides
    for axis = 1, #labels do
        strides[axis] = 0
        for own = 1, #operand.labels do
            if operand.labels:byte(own) == labels:byte(axis) then
                shape[axis], strides[axis] = own_shape[own], strides[axis] + own_strides[own]
            end
        end
    end
    return core.as_strided(operand.array, shape, strides, 0)
end

-- Each label once, in the order of memory, and none for an axis of one element, which broadcasts.
local function simplified(operand)
    local labels, stride_of = {}, {}
    for axis, extent in ipairs(operand.array.shape) do
        local label = operand.labels:sub(axis, axis)
        labels[#labels + 1] = extent ~= 1 and not stride_of[label] and label or nil
        stride_of[label] = math.abs(operand.array.strides[axis]) - axis / 100
    end
    table.sort(labels, function(first, second) return stride_of[first] > stride_of[second] end)
    return { array = arranged(operand, table.concat(labels)), labels = table.concat(labels) }
end

local function summed_to(operand, needed)
    local kept, axes, array = among(operand.labels, needed), {}, operand.array
    for axis = 1, #operand.labels do
        axes[#axes + 1] = not place_of(kept, operand.labels:sub(axis, axis)) and axis or nil
    end
    if #axes == 0 then
        return operand
    end
    local sums = gpu.sum(array, { axis = axes, keepdims = true, dtype = array.dtype })
    return { array = arranged({ array = sums, labels = operand.labels }, kept), labels = kept }
end

local function contracted(first, second, needed, extents)
    first, second = summed_to(first, needed .. second.labels), summed_to(second, needed .. first.labels)
    local shared = among(first.labels, second.labels)
    local batch, summed = among(shared, needed), without(shared, needed)
    local rows, columns = without(first.labels, shared), without(second.labels, shared)
    local labels = batch .. rows .. columns
    if summed == "" then
        return { array = arranged(first, labels) * arranged(second, labels), labels = labels }
    elseif rows == "" or columns == "" then
        local all = rows == "" and second.labels or first.labels
        local axes = { summed:byte(1, -1) }
        for k, code in ipairs(axes) do
            axes[k] = place_of(all, string.char(code))
        end
        local sums = products.sum_products(arranged(first, all), arranged(second, all),
            { axis = axes, keepdims = true })
        return { array = arranged({ array = sums, labels = all }, labels), labels = labels }
    end
    local function as_matrices(operand, down, across)
        return gpu.reshape(arranged(operand, batch .. down .. across), {
            shapes.size(extents_of(batch, extents)), shapes.size(extents_of(down, extents)),
            shapes.size(extents_of(across, extents)),
        })
    end
    local product = matmul.product(as_matrices(first, rows, summed), as_matrices(second, summed, columns))
    return { array = gpu.reshape(product, extents_of(labels, extents)), labels = labels }
end

local function measure(operands)
    local extents = {}
    for _, operand in ipairs(operands) do
        local own = {}
        for axis, extent in ipairs(operand.array.shape) do
            local label = operand.labels:sub(axis, axis)
            local known = own[label] or extent ~= 1 and extents[label] ~= 1 and extents[label] or extent
            if known ~= extent then
                core.raise("the axes of %s have extents %d and %d", label:find "%a" and "'" .. label .. "'"
                    or "one label", known, extent)
            end
            own[label], extents[label] = extent, extent == 1 and extents[label] or extent
        end
    end
    return extents
end

local function contract(operands, output, dtype)
    local extents, originals, label_lists = measure(operands), {}, {}
    -- Between several products, 16-bit floats are not rounded.
    local working = #operands > 2 and values.working_dtype(dtype) or dtype
    for k, operand in ipairs(operands) do
        operands[k] = simplified { array = values.cast(operand.array, working), labels = operand.labels }
        originals[operands[k]], label_lists[k] = true, operands[k].labels
    end
    for _, pair in ipairs(contraction_order(label_lists, output, extents)) do
        local first, second, needed = operands[pair[1]], operands[pair[2]], output
        operands[pair[1]], operands[pair[2]] = nil, nil
        for _, other in pairs(operands) do
            needed = needed .. other.labels
        end
        operands[pair[1]] = contracted(first, second, needed, extents)
    end
    local last = summed_to(select(2, next(operands)), output)
    local result = arranged(last, output)
    return (originals[last] or working ~= dtype) and gpu.astype(result, dtype) or result
end

-- The axes that "..." stands for are labelled by the first control characters, counted from the last.
local function spread_labels(count)
    local codes = {}
    for k = 1, count do
        codes[k] = count - k + 1
    end
    return string.char(table.unpack(codes))
end

local function labelled(term, array, position)
    local before, dots, after = term:match "^(%a*)(%.*)(%a*)$"
    if not before or dots ~= "" and dots ~= "..." then
        core.raise("'%s' is not a term: each axis is a letter, and ... stands for any others", term)
    end
    local spare = array.ndim - #before - #after
    if spare < 0 or spare > 0 and dots == "" then
        core.raise("'%s' does not fit operand %d, of shape %s", term, position, shapes.text(array.shape))
    end
    return { array = array, labels = before .. spread_labels(spare) .. after }, spare
end

local function output_labels(term, inputs, spread)
    if not term then
        local single = {}
        for label in inputs:gmatch "%a" do
            single[#single + 1] = select(2, inputs:gsub(label, "")) == 1 and label:byte() or nil
        end
        table.sort(single)
        return spread_labels(spread) .. string.char(table.unpack(single))
    elseif not term:find "^%a*%.%.%.%a*$" and (spread > 0 or term:find "%A") then
        core.raise("the output '%s' must be letters, with ... if any input's stands for an axis", term)
    end
    for label in term:gmatch "%a" do
        if not place_of(inputs, label) or select(2, term:gsub(label, "")) > 1 then
            core.raise("'%s' must be in an input, and only once in the output", label)
        end
    end
    return (term:gsub("%.%.%.", spread_labels(spread)))
end

---The sum of products that a formula such as "ij,jk->ik" describes, in the cheapest order.
---@param ... any subscripts, a, ... [, {dtype, out, optimize}]
---@return any
function contraction.einsum(...)
    local arguments = table.pack(...)
    local last = arguments[arguments.n]
    local count = arguments.n - (values.is_options(last) and (next(last) or arguments.n > 2) and 2 or 1)
    local formula, dtype, out = core.options(1, 0, { "dtype", "out", "optimize" }, (...), select(count + 2, ...))
    if type(formula) ~= "string" then
        core.raise("the subscripts must be a string such as 'ij,jk->ik', not %s", core.describe(formula))
    end
    formula = formula:gsub("%s", "")
    local inputs, output = formula:match "^(.*)%->(.*)$"
    inputs = inputs or formula
    if select(2, inputs:gsub(",", "")) + 1 ~= count then
        core.raise("'%s' has %d terms, but %d operands were given", inputs, select(2, inputs:gsub(",", "")) + 1, count)
    end
    local arrays, operands, spread = values.operands({ select(2, ...) }, count), {}, 0
    for term in (inputs .. ","):gmatch "([^,]*)," do
        local operand, spare = labelled(term, arrays[#operands + 1], #operands + 1)
        operands[#operands + 1], spread = operand, math.max(spread, spare)
    end
    dtype = values.numeric(dtype and gpu.dtype(dtype) or gpu.result_type(table.unpack(arrays)))
    local result = contract(operands, output_labels(output, inputs, spread), dtype)
    return values.deliver_or_unwrap(result, out)
end

local function summed_axes(axes, x, y)
    if type(axes) == "table" then
        axes = values.plain_list(axes, "axes") or {}
        if #axes ~= 2 then
            core.raise("axes must be a count, or a list of two: the axes of a, and those of b")
        end
        return values.axes_in_order(axes[1], x.ndim), values.axes_in_order(axes[2], y.ndim)
    end
    local count = values.count(axes, "axes")
    if count > math.min(x.ndim, y.ndim) then
        core.raise("shapes %s and %s do not both have %d axes", shapes.text(x.shape), shapes.text(y.shape), count)
    end
    return shapes.part(core.axes(nil, x.ndim), x.ndim - count + 1), core.axes(nil, count)
end

local LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

---The sum of products over the last `axes` (2) of `a` and the first of `b`, or over two lists of axes.
---@param ... any a, b [, axes]
---@return any
function contraction.tensordot(...)
    local first, second, axes = core.options(2, 1, { "axes" }, ...)
    local x, y = matmul.in_common_dtype(first, second)
    local of_x, of_y = summed_axes(axes or 2, x, y)
    local x_labels, y_labels = LETTERS:sub(1, x.ndim), LETTERS:sub(x.ndim + 1, x.ndim + y.ndim)
    for k = 1, math.max(#of_x, #of_y) do
        if x.shape[of_x[k] or 0] ~= y.shape[of_y[k] or 0] then
            core.raise("axes %s of shape %s do not match axes %s of shape %s", shapes.text(of_x), shapes.text(x.shape),
                shapes.text(of_y), shapes.text(y.shape))
        end
        y_labels = y_labels:sub(1, of_y[k] - 1) .. x_labels:sub(of_x[k], of_x[k]) .. y_labels:sub(of_y[k] + 1)
    end
    return values.unwrap(contract({ { array = x, labels = x_labels }, { array = y, labels = y_labels } },
        without(x_labels, y_labels) .. without(y_labels, x_labels), x.dtype))
end

return contraction
