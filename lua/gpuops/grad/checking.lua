-- Compares a gradient with finite differences.
local core = require "gpuops.core"
local derivatives = require "gpuops.grad.derivatives"
local gpu = require "gpuops.own"
local random = require "gpuops.random.generator"
local trees = require "gpuops.grad.trees"
local values = require "gpuops.values"

local checking = {}

-- A larger array has so many of its elements tried, and then random directions, which move all of them.
local MOST_ELEMENTS, RANDOM_DIRECTIONS = 24, 4

local function widened(value)
    local array = values.array(value)
    return values.cast(array, gpu.result_type(array.dtype, gpu.float64))
end

local function inner_product(a, b)
    return gpu.item(gpu.real(gpu.sum(gpu.conj(widened(a)) * widened(b), { keepdims = true })))
end

local function random_like(rng, array)
    local function draw()
        return gpu.reshape(rng:uniform(-1, 1, array.size, { device = array.device }), array.shape)
    end
    return array.dtype.kind == "c" and gpu.make_complex(draw(), draw()) or draw()
end

local function directions_for(rng, array)
    local directions, count = {}, math.min(array.size, MOST_ELEMENTS)
    local positions = gpu.reshape(gpu.arange(array.size, { device = array.device }), array.shape)
    for k = 0, count - 1 do
        local unit = gpu.astype(gpu.equal(positions, k * (array.size - 1) // math.max(count - 1, 1)), gpu.float64)
        directions[#directions + 1] = unit
        directions[#directions + 1] = array.dtype.kind == "c" and unit * gpu.complex(0, 1) or nil
    end
    for _ = 1, array.size > count and RANDOM_DIRECTIONS or 0 do
        directions[#directions + 1] = random_like(rng, array)
    end
    return directions
end

-- The slope of `moved` at 0, by a formula that is exact for quartics, and a bound on what rounding adds to it.
local function finite_difference(moved, step, epsilon)
    local far_left, left, right, far_right = moved(-2 * step), moved(-step), moved(step), moved(2 * step)
    return (8 * (right - left) - (far_right - far_left)) / (12 * step),
        epsilon * math.max(math.abs(left), math.abs(right)) / step
end

-- The worst error along any direction, over the greatest slope. Steps are relative to the elements, but
-- those may be near zero for no reason, so absolute ones are tried too.
local function leaf_error(array, gradient, directions, loss_at, epsilon)
    local worst, greatest, sizes = 0, 0, gpu.abs(widened(array))
    for _, direction in ipairs(directions) do
        local slope, least = inner_product(gradient, direction), math.huge
        local size = gpu.item(gpu.max(sizes * gpu.abs(direction), { keepdims = true }))
        for _, scale in ipairs { size > 0 and size or 1, size < 0.1 and 1 or nil } do
            local estimate, noise = finite_difference(function(distance)
                return loss_at(values.cast(widened(array) + direction * distance, array.dtype))
            end, epsilon ^ (1 / 3) * scale, epsilon)
            if math.abs(estimate - slope) - noise < least then
                least = math.max(math.abs(estimate - slope) - noise, 0)
                greatest = math.max(greatest, math.abs(estimate), math.abs(slope))
            end
        end
        worst = math.max(worst, least)
    end
    return worst > 0 and (worst < math.huge and worst / greatest or worst) or 0.0
end

---The worst relative error of the gradient of `f(x, ...)` for `x`, against finite differences; infinite if
---either is not finite. In float64 a right gradient gives under 1e-6, and in float32 under 1e-2.
---@param ... any f, x, ...
---@return number
function checking.check_grad(...)
    local fn, x = ...
    local others, rng, epsilon = table.pack(select(3, ...)), random.default_rng(0), 0
    local y, back = derivatives.vjp(...)
    local results, y_outline = trees.flatten(y)
    local leaves, outline = trees.flatten(x)
    if not results[1] or not leaves[1] then
        core.raise("%s has no floats to differentiate", leaves[1] and "the function's result" or "x")
    end
    local weights, arrays = {}, {}
    for k, result in ipairs(results) do
        result = values.array(values.is_weak(result) and result * 1.0 or result)
        weights[k], epsilon = random_like(rng, result) + 2, math.max(epsilon, gpu.finfo(result.dtype).eps)
    end
    local gradients, worst = trees.leaves_at(outline, back(trees.build(y_outline, weights)), "the gradient"), 0.0
    for k, leaf in ipairs(leaves) do
        arrays[k] = values.array(values.is_weak(leaf) and leaf * 1.0 or leaf)
        local function loss_at(moved)
            local moved_leaves, loss = table.move(leaves, 1, #leaves, 1, {}), 0
            moved_leaves[k] = (values.is_weak(leaf) or core.is_weak_array(leaf)) and core.weaken(moved) or moved
            local moved_y = fn(trees.build(outline, moved_leaves, x), table.unpack(others, 1, others.n))
            for position, result in ipairs(trees.leaves_at(y_outline, moved_y, "the result")) do
                loss = loss + inner_product(weights[position], values.array(result, weights[position].device))
            end
            return loss
        end
        worst = math.max(worst, leaf_error(arrays[k], gradients[k], directions_for(rng, arrays[k]), loss_at,
            math.max(epsilon, gpu.finfo(arrays[k].dtype).eps)))
    end
    return worst
end

return checking
