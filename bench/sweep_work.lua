-- The work of sweep.lua's rows. The numbers after "/" in a row come as a last list, with axes
-- counted from 0 as the peers count them.
local gpu = require "gpuops"

local work = {}

local function from_one(axes)
    local shifted = {}
    for index, axis in ipairs(axes) do
        shifted[index] = axis + 1
    end
    return shifted
end

function work.shifted_add(a)
    return gpu.eval(a[{ { 2, -1 } }] + a[{ { 1, -2 } }])
end

function work.mixed_add(a)
    return gpu.eval(a:astype "float32" + a)
end

local pointer_add = gpu.ElementwiseKernel("T *z, const T *x, const T *y", "z[i] = x[i] + y[i]")

function work.pointer_add(a, b)
    local sum = gpu.empty_like(a)
    pointer_add(sum, a, b)
    return sum
end

function work.stack_columns(a)
    return gpu.eval(gpu.stack({ a, a + 1, a + 2 }, 2))
end

function work.permuted_add(a, b, order)
    return gpu.eval(a:transpose(from_one(order)) + b)
end

function work.sum_over(a, axes)
    return gpu.eval(a:sum(from_one(axes)))
end

function work.argmax_over(a, axes)
    return gpu.eval(a:argmax(axes[1] + 1))
end

function work.cumsum_over(a, axes)
    return gpu.eval(a:cumsum(axes[1] + 1))
end

local before, inner, after = { 1, -3 }, { 2, -2 }, { 3, -1 }

local function laplacian(u)
    return u[{ before, inner }] + u[{ after, inner }] + u[{ inner, before }] + u[{ inner, after }]
        - 4 * u[{ inner, inner }]
end

function work.box_sum(u)
    local sum
    for _, rows in ipairs { before, inner, after } do
        for _, columns in ipairs { before, inner, after } do
            sum = sum and sum + u[{ rows, columns }] or u[{ rows, columns }]
        end
    end
    return gpu.eval(sum)
end

function work.cube_stencil(u)
    return gpu.eval(u[{ before, inner, inner }] + u[{ after, inner, inner }]
        + u[{ inner, before, inner }] + u[{ inner, after, inner }]
        + u[{ inner, inner, before }] + u[{ inner, inner, after }] - 6 * u[{ inner, inner, inner }])
end

function work.heat(start, steps)
    local u = start:copy()
    for _ = 1, steps[1] do
        u[{ inner, inner }] = u[{ inner, inner }] + 0.2 * laplacian(u)
    end
    return gpu.eval(u)
end

-- Solves Poisson's equation, with zero on the border.
function work.conjugate_gradients(source, steps)
    local padded = gpu.zeros_like(source)
    local direction = padded[{ inner, inner }]
    local residual = source[{ inner, inner }]:copy()
    local x, norm = gpu.zeros_like(residual), (residual * residual):sum()
    direction:assign(residual)
    for _ = 1, steps[1] do
        local product = -laplacian(padded)
        local step, old_norm = norm / (direction * product):sum(), norm
        x = x + step * direction
        residual = residual - step * product
        norm = (residual * residual):sum()
        direction:assign(residual + norm / old_norm * direction)
    end
    return gpu.eval(x)
end

function work.k_means(points, steps)
    local clusters = 8
    local centres, numbers = points[{ { 1, clusters } }], gpu.arange(1, clusters + 1)
    for _ = 1, steps[1] do
        local offsets = points:expand_dims(2) - centres
        local nearest = (offsets * offsets):sum(3):argmin(2)
        local members = nearest:expand_dims(2):eq(numbers):astype "float32"
        centres = gpu.matmul(members.T, points) / members:sum(1):expand_dims(2)
    end
    return gpu.eval(centres)
end

return work
