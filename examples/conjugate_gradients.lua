-- Solves a screened Poisson equation on a square grid by conjugate gradients. The matrix is never
-- built: a stencil applies it.
--
--   gpuops examples/conjugate_gradients.lua [side [iterations]]
local gpu = require "gpuops"

local side, most_iterations = tonumber(arg[1]) or 128, tonumber(arg[2]) or 200
local screening, tolerance = 0.1, 1e-10

-- Grids have a border of zeros around their unknowns.
local before, inner, after = { 1, -3 }, { 2, -2 }, { 3, -1 }
local function new_grid()
    local grid = gpu.zeros { side + 2, side + 2 }
    return grid, grid[{ inner, inner }]
end

local function apply_matrix(grid)
    return (4 + screening) * grid[{ inner, inner }] - grid[{ before, inner }] - grid[{ after, inner }]
        - grid[{ inner, before }] - grid[{ inner, after }]
end

-- Totals stay on the device, so that an iteration waits for nothing.
local function dot(a, b)
    return (a * b):sum { keepdims = true }
end

local iterate = gpu.compile(function(solution, residual, direction_grid, squared)
    local direction, image = direction_grid[{ inner, inner }], apply_matrix(direction_grid)
    local step = squared / dot(direction, image)
    solution:assign(solution + step * direction)
    residual:assign(residual - step * image)
    local next_squared = dot(residual, residual)
    direction:assign(residual + next_squared / squared * direction)
    return next_squared
end)

local function solve(right_side)
    local direction_grid, direction = new_grid()
    local solution, residual = gpu.zeros_like(right_side), right_side:copy()
    local squared = dot(residual, residual)
    local goal = tolerance ^ 2 * squared:item()
    direction:assign(residual)
    for iteration = 1, most_iterations do
        squared = iterate(solution, residual, direction_grid, squared)
        if iteration % 5 == 0 and squared:item() <= goal then
            return solution, iteration
        end
    end
    return solution, most_iterations
end

-- Choose the answer, and make the problem from it.
local answer_grid, answer = new_grid()
local ramp = gpu.linspace(0, 1, side)
answer:assign(gpu.cos(20 * ramp:reshape { side, 1 } * ramp))

local solution, iterations = solve(gpu.eval(apply_matrix(answer_grid)))
local largest_error = gpu.abs(solution - answer):max()
print(("%d unknowns, %d iterations, largest error %.1e"):format(answer.size, iterations, largest_error))
assert(iterations == most_iterations or largest_error < 1e-6, "it has converged to a wrong answer")
