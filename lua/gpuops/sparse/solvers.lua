-- Iterative solvers of linear systems.
--
-- A method's state stays on the device, and a step does nothing once the residual is small enough. So the
-- host need look only every few steps, and the result is that of stopping at once.
local compile = require "gpuops.compile"
local core = require "gpuops.core"
local entries = require "gpuops.sparse.entries"
local gpu = require "gpuops.own"
local matrix = require "gpuops.sparse.matrix"
local shapes = require "gpuops.shapes"
local values = require "gpuops.values"

local solvers = {}

local KEPT = { keepdims = true }

local function dot(u, v)
    return gpu.sum(values.conjugated(u) * v, KEPT)
end

local function squared_norm(u)
    return gpu.real(dot(u, u))
end

local function is_function(operator)
    return not matrix.parts_of(operator) and core.is_callable(operator)
end

local function applied(operator, vector)
    if operator == nil then
        return vector
    end
    local product = values.array(is_function(operator) and operator(vector) or not is_function(operator)
        and operator:matmul(vector) or core.raise("the function gave no vector"), vector.device)
    shapes.check_same(product, vector, "the operator's result")
    values.check_same_kind(product.dtype, vector.dtype)
    return values.cast(product, vector.dtype)
end

-- A step's length, or 0 where there is nothing to do or the method has broken down.
local function ratio(numerator, denominator, is_active)
    local quotient = numerator / denominator
    return gpu.where(is_active & gpu.isfinite(quotient), quotient, 0)
end

-- A state has the solution x, the residual r, its squared norm, and the count of steps.
local function conjugate_gradients(system, state, is_active)
    local z = applied(system.M, state.r)
    local rho = system.M == nil and state.squared or dot(state.r, z)
    local p = state.p and z + ratio(rho, state.rho, is_active) * state.p or z
    local q = applied(system.A, p)
    local alpha = ratio(rho, dot(p, q), is_active)
    return { x = state.x + alpha * p, r = state.r - alpha * q, p = p, rho = rho }, gpu.not_equal(alpha, 0)
end

local function stabilized_biconjugate_gradients(system, state, is_active)
    local shadow = state.shadow or state.r
    local rho = dot(shadow, state.r)
    local beta = state.p and ratio(rho * state.alpha, state.rho * state.omega, is_active)
    local p = beta and state.r + beta * (state.p - state.omega * state.v) or state.r
    local p_hat = applied(system.M, p)
    local v = applied(system.A, p_hat)
    local alpha = ratio(rho, dot(shadow, v), is_active)
    local s = state.r - alpha * v
    local s_hat = applied(system.M, s)
    local t = applied(system.A, s_hat)
    local omega = ratio(dot(t, s), dot(t, t), is_active)
    return {
        x = state.x + alpha * p_hat + omega * s_hat, r = s - omega * t, p = p, v = v, shadow = shadow, rho = rho,
        alpha = alpha, omega = omega,
    }, gpu.not_equal(alpha, 0)
end

local function step(method, system, state)
    local following, has_moved = method(system, state, gpu.greater(state.squared, system.goal))
    following.squared, following.steps = squared_norm(following.r), state.steps + has_moved
    return following
end

local PARTS = { "x", "r", "p", "v", "shadow", "rho", "alpha", "omega", "squared", "steps" }

-- Working in place lets every compiled call use the same memory. One part of the following state may be another
-- of the present one, so all are copied before any is written.
local function step_in_place(method, system, state)
    local following = step(method, system, state)
    for _, name in ipairs(PARTS) do
        following[name] = following[name] ~= state[name] and gpu.copy(following[name]) or nil
    end
    for _, name in ipairs(PARTS) do
        if following[name] then
            state[name] = state[name] and gpu.assign(state[name], following[name]) or following[name]
        end
    end
    return state
end

local MOST_UNSEEN_STEPS = 16

-- Gives the last state, and how many steps moved it. At most a quarter of the steps are idle, besides the last.
local function iterate(method, system, state, most)
    local is_plain, done = is_function(system.A) or is_function(system.M), 0
    while done < most do
        local count = done >= 4 * MOST_UNSEEN_STEPS and MOST_UNSEEN_STEPS or done >= 16 and 4 or 1
        for _ = 1, math.min(count, most - done) do
            state = is_plain and step(method, system, state) or compile.call(step_in_place, method, system, state)
            done = done + 1
        end
        if gpu.item(state.steps) < done then
            break
        end
    end
    return state, gpu.item(state.steps)
end

-- The system is scaled so that `b` has a norm near 1, and no squared norm leaves the dtype's range.
local function solve(method, system, b)
    local size = gpu.linalg.norm(b)
    if size == 0 then
        return gpu.zeros_like(b), { converged = true, iterations = 0, residual = 0.0 }
    elseif not gpu.isfinite(size) then
        core.raise("b is not finite: it holds NaN or an infinity")
    end
    local scale = 2.0 ^ math.min(math.max(math.floor(math.log(size, 2)), gpu.finfo(b.dtype).minexp),
        gpu.finfo(b.dtype).maxexp - 2)
    local x = system.x0 and system.x0 / scale or gpu.zeros_like(b)
    local r = system.x0 and b / scale - applied(system.A, x) or b / scale
    system.goal = (math.max(system.rtol * size, system.atol) / scale) ^ 2
    local none = gpu.zeros(1, { dtype = gpu.int64, device = b.device })
    local state, steps =
        iterate(method, system, { x = x, r = r, squared = squared_norm(r), steps = none }, system.most)
    local squared = gpu.item(state.squared)
    return state.x * scale, { converged = squared <= system.goal, iterations = steps,
        residual = math.sqrt(squared) * scale / size }
end

local function adjoint_of(operator)
    if not matrix.parts_of(operator) then
        return operator and values.conjugated(operator.T)
    end
    local turned = operator.T
    return turned.dtype.kind == "c" and matrix.with_values(turned, gpu.conj(turned.values)) or turned
end

local differentiated

-- The derivative is that of the exact solution, by a solve with the adjoint, and not that of the steps.
local function solution_operation(method, system, report)
    local own = matrix.parts_of(system.A)
    local function operator_of(numbers)
        return own and matrix.with_values(system.A, numbers) or numbers
    end
    local function with(changes)
        return setmetatable(changes, { __index = system })
    end
    return {
        run = function(numbers, b)
            local x, info = solve(method, with { A = operator_of(numbers) }, b)
            report[1] = report[1] or info
            return x
        end,
        pull = function(cotangent, call, wanted)
            local turned = with { A = adjoint_of(operator_of(call[1])), x0 = false, atol = 0 }
            turned.M = system.M and adjoint_of(system.M)
            local by_side, info =
                differentiated(method, turned, values.cast(gpu.broadcast_to(cotangent, call.y.shape), call.y.dtype))
            if not info.converged then
                core.raise("the solve for the gradient did not converge in %d iterations", info.iterations)
            end
            local x = values.conjugated(call.y)
            return { wanted[1] and -(own and entries.at(by_side, entries.rows(own)) * entries.at(x, own.columns)
                or gpu.outer(by_side, x)), by_side }
        end,
        reads = "1y",
    }
end

local function refusing_dependents(operator)
    return not is_function(operator) and operator or function(vector)
        local product = operator(vector)
        return core.is_dependent(product)
            and core.raise("it has no derivative if A or M is a function: use custom_grad")
            or product
    end
end

function differentiated(method, system, b)
    local numbers = matrix.parts_of(system.A) and system.A.values or system.A
    if is_function(system.A) or is_function(system.M) then
        if core.is_dependent(numbers, b) then
            core.raise("it has no derivative if A or M is a function: use custom_grad")
        end
        system.A, system.M = refusing_dependents(system.A), system.M and refusing_dependents(system.M)
        return solve(method, system, b)
    elseif not core.is_dependent(numbers, b) then
        return core.untraced(solve, method, system, b)
    end
    local report = {}
    return require("gpuops.grad.tape").apply(solution_operation(method, system, report), numbers, b), report[1]
end

local function read_operator(given, b, what)
    if given == nil or is_function(given) then
        return given, b.dtype
    end
    local operator = matrix.parts_of(given) and given or values.array(given, b.device)
    if not shapes.equal(operator.shape, { #b, #b }) then
        core.raise("%s has shape %s, but b has %d elements", what, shapes.text(operator.shape), #b)
    end
    return operator, operator.dtype
end

local function read_and_solve(method, ...)
    local first, second, x0, rtol, atol, most, preconditioner =
        core.options(2, 1, { "x0", "rtol", "atol", "maxiter", "M" }, ...)
    local b = values.array(second, matrix.parts_of(first) and first.device or values.device_among(first))
    shapes.check_vector(b, "b")
    local operator, operator_dtype = read_operator(first or core.raise("A is required"), b, "A")
    local dtype = values.working_dtype(gpu.result_type(values.numeric(b.dtype), operator_dtype, 1.0))
    if x0 ~= nil then
        x0 = values.cast(values.constant(values.array(x0, b.device)), dtype)
        shapes.check_same(x0, b, "x0")
    end
    return differentiated(method, {
        A = operator, M = read_operator(preconditioner, b, "M"), x0 = x0,
        rtol = values.not_negative(rtol or 1e-5, "rtol"), atol = values.not_negative(atol or 0, "atol"),
        most = values.count(most or (10 * #b), "maxiter"),
    }, values.cast(b, dtype))
end

---Solves `A` x = `b` by conjugate gradients, for a Hermitian positive definite `A`: a matrix, or a function that
---multiplies by one. `M` is likewise, and approximates the inverse.
---@param ... any A, b [, {x0, rtol, atol, maxiter, M}]
---@return gpuops.Array x
---@return table info with `converged`, `iterations`, and `residual`, which is relative to the norm of `b`
function solvers.cg(...)
    return read_and_solve(conjugate_gradients, ...)
end

---As `cg`, for any square `A`, by stabilized biconjugate gradients.
---@param ... any A, b [, {x0, rtol, atol, maxiter, M}]
---@return gpuops.Array x
---@return table info
function solvers.bicgstab(...)
    return read_and_solve(stabilized_biconjugate_gradients, ...)
end

return solvers
