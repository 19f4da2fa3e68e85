-- Scientific programs in plain array style, with no kernel text. science.py has the same programs.
-- Their mathematics and spelling are fixed: they are not to be rearranged to suit the scheduler.
local gpu = require "gpuops"
local inputs = require "bench.programs.inputs"

local noise, size = inputs.noise, inputs.size

-- NumPy's  :   1:-1     :-2      2:      :-1      1:
local ALL, MID, LO, HI, HEAD, TAIL = {}, { 2, -2 }, { 1, -3 }, { 3, -1 }, { 1, -2 }, { 2, -1 }
local NEW, KEPT = gpu.newaxis, { keepdims = true }

local programs = {}

-- Without gpu.compile, as in a baseline, a program still has its plain form.
local compile = gpu.compile or function() end

-- For a program that is one step. Its compiled form may use a library, as the peers do.
local function whole(run, by_library)
    return run, { compile = compile(by_library or run) }
end

-- `loop` is given the step to call.
local function plain_and_compiled(step, loop)
    local compiled = compile(step)
    return function() return loop(step) end, { compile = function() return loop(compiled) end }
end

-- For a time loop that updates `state` in place: the plain loop, and those over a compiled and a
-- captured step.
local function stepping(initial, steps, step, result)
    local function copies()
        local state = {}
        for i, a in ipairs(initial) do state[i] = a:copy() end
        return state
    end
    local function loop_of(each_step)
        return function()
            local state = copies()
            for _ = 1, steps do each_step(table.unpack(state)) end
            return state[result]
        end
    end
    local state, replay
    local function captured()
        if not replay then
            state = copies()
            replay = gpu.capture(function() step(table.unpack(state)) end)
        end
        for i, a in ipairs(initial) do state[i]:assign(a) end
        for _ = 1, steps do replay() end
        return state[result]
    end
    return loop_of(step), { compile = loop_of(compile(step)), capture = captured }
end

function programs.jacobi_2d()
    local n = size(2800, 700, 37)
    local function relax(to, a)
        to[{ MID, MID }] = 0.2 * (a[{ MID, MID }] + a[{ MID, LO }] + a[{ MID, HI }] + a[{ HI, MID }] + a[{ LO, MID }])
    end
    return stepping({ noise({ n, n }, 1), noise({ n, n }, 2) }, size(50, 50, 5), function(a, b)
        relax(b, a)
        relax(a, b)
    end, 1)
end

function programs.fdtd_2d()
    local shape = { size(1000, 300, 21), size(1200, 400, 26) }
    local ex0, ey0, hz0 = noise(shape, 1), noise(shape, 2), noise(shape, 3)
    local function step(ex, ey, hz, t)
        ey[1] = 0.01 * t
        ey[{ TAIL }] = ey[{ TAIL }] - 0.5 * (hz[{ TAIL }] - hz[{ HEAD }])
        ex[{ ALL, TAIL }] = ex[{ ALL, TAIL }] - 0.5 * (hz[{ ALL, TAIL }] - hz[{ ALL, HEAD }])
        hz[{ HEAD, HEAD }] = hz[{ HEAD, HEAD }]
            - 0.7 * (ex[{ HEAD, TAIL }] - ex[{ HEAD, HEAD }] + ey[{ TAIL, HEAD }] - ey[{ HEAD, HEAD }])
    end
    return plain_and_compiled(step, function(each_step)
        local ex, ey, hz = ex0:copy(), ey0:copy(), hz0:copy()
        for t = 0, size(500, 100, 6) - 1 do each_step(ex, ey, hz, t) end
        return hz
    end)
end

function programs.hdiff()
    local ni, nj, nk = size(900, 200, 14), size(900, 200, 11), size(160, 60, 6)
    local f, coeff = noise({ ni + 4, nj + 4, nk }, 1), noise({ ni, nj, nk }, 2)
    local function limited(flux, slope) return gpu.where((flux * slope):gt(0), 0, flux) end
    return whole(function()
        local c = f[{ MID, MID }]
        local lap = 4 * c - (f[{ HI, MID }] + f[{ LO, MID }] + f[{ MID, HI }] + f[{ MID, LO }])
        local fx = limited(lap[{ TAIL, MID }] - lap[{ HEAD, MID }], c[{ TAIL, MID }] - c[{ HEAD, MID }])
        local fy = limited(lap[{ MID, TAIL }] - lap[{ MID, HEAD }], c[{ MID, TAIL }] - c[{ MID, HEAD }])
        return c[{ MID, MID }] - coeff * (fx[{ TAIL }] - fx[{ HEAD }] + fy[{ ALL, TAIL }] - fy[{ ALL, HEAD }])
    end)
end

local function cavity(n, steps, sweeps)
    local h, nu = 2 / (n - 1), 0.1
    local dt = h * h
    local C, E, W, N, S = { MID, MID }, { MID, HI }, { MID, LO }, { HI, MID }, { LO, MID }
    local function ddx(a) return (a[E] - a[W]) / (2 * h) end
    local function ddy(a) return (a[N] - a[S]) / (2 * h) end
    local function moved(a, u, v, push)
        return a[C] - u[C] * (dt / h) * (a[C] - a[W]) - v[C] * (dt / h) * (a[C] - a[S]) - dt * push
            + nu * dt / h ^ 2 * (a[E] + a[W] + a[N] + a[S] - 4 * a[C])
    end
    local zero = gpu.zeros { n, n }
    return stepping({ zero, zero, zero }, steps, function(u, v, p)
        local un, vn = u:copy(), v:copy()
        local b = (ddx(u) + ddy(v)) / dt - ddx(u) ^ 2 - 2 * ddy(u) * ddx(v) - ddy(v) ^ 2
        for _ = 1, sweeps do
            local pn = p:copy()
            p[C] = (pn[E] + pn[W] + pn[N] + pn[S]) / 4 - h * h / 4 * b
            p[{ ALL, -1 }] = p[{ ALL, -2 }]
            p[1] = p[2]
            p[{ ALL, 1 }] = p[{ ALL, 2 }]
            p[-1] = 0
        end
        u[C] = moved(un, un, vn, ddx(p))
        v[C] = moved(vn, un, vn, ddy(p))
        for _, a in ipairs { u, v } do
            a[1] = 0
            a[{ ALL, 1 }] = 0
            a[{ ALL, -1 }] = 0
        end
        u[-1] = 1
        v[-1] = 0
    end, 1)
end

function programs.cavity_flow()
    return cavity(size(101, 101, 15), size(20, 20, 4), size(50, 50, 5))
end

function programs.nbody()
    local n, dt = size(6000, 800, 33), 0.01
    local mass = gpu.eval((0.5 + noise({ n }, 3)) / n)
    local function acceleration(pos)
        local x, y, z = pos[{ ALL, { 1, 1 } }], pos[{ ALL, { 2, 2 } }], pos[{ ALL, { 3, 3 } }]
        local dx, dy, dz = x.T - x, y.T - y, z.T - z
        local weight = (dx ^ 2 + dy ^ 2 + dz ^ 2 + 0.01) ^ -1.5
        return gpu.stack({ (dx * weight):matmul(mass), (dy * weight):matmul(mass), (dz * weight):matmul(mass) }, 2)
    end
    local pos0, vel0 = noise({ n, 3 }, 1), gpu.eval(noise({ n, 3 }, 2) - 0.5)
    local function step(pos, vel, acc)
        vel = vel + acc * (dt / 2)
        pos = pos + vel * dt
        acc = acceleration(pos)
        return pos, vel + acc * (dt / 2), acc
    end
    return plain_and_compiled(step, function(each_step)
        local pos, vel, acc = pos0, vel0, acceleration(pos0)
        for _ = 1, size(10, 10, 3) do pos, vel, acc = each_step(pos, vel, acc) end
        return vel
    end)
end

local function plane(n)
    local ramp = gpu.arange(n) / (n - 1)
    return gpu.eval((3 * ramp - 2.25) + (2.5 * ramp - 1.25)[{ ALL, NEW }] * gpu.complex(0, 1))
end

function programs.mandelbrot()
    local c = plane(size(1500, 400, 31))
    return whole(function()
        local z, count = gpu.zeros_like(c), gpu.zeros(c.shape, "int64")
        for i = 1, size(200, 100, 20) do
            local inside = z:abs():lt(2)
            count = gpu.where(inside, i, count)
            z = gpu.where(inside, z * z + c, z)
        end
        return count
    end)
end

-- The five-point Poisson matrix as a general sparse one. In the plain form, the product is a gather and
-- a scatter over the row number of each entry. Making the matrix is no part of a run, here or in a peer.
function programs.cg_csr(form)
    local side, iterations = size(1500, 400, 12), size(50, 50, 10)
    local n = side * side
    local row = gpu.arange(n)[{ ALL, NEW }]
    local i, j = row // side + gpu.array { -1, 0, 0, 0, 1 }, row % side + gpu.array { 0, -1, 0, 1, 0 }
    local kept = i:ge(0) & i:lt(side) & j:ge(0) & j:lt(side)
    local rows = (row + 1):broadcast_to { n, 5 }[kept]:astype "int32"
    local cols = (i * side + j + 1)[kept]:astype "int32"
    local values = gpu.array { -1.0, -1, 4, -1, -1 }:broadcast_to { n, 5 }[kept]
    local b = noise({ n }, 1)
    gpu.eval(rows, cols, values)
    local function product(p) return gpu.zeros(n):scatter_add(rows, values * p[cols]) end
    local function step(times, dot, x, r, p, previous)
        local q = times(p)
        local alpha = previous / dot(p, q)
        x, r = x + alpha * p, r - alpha * q
        local rr = dot(r, r)
        return x, r, r + rr / previous * p, rr
    end
    local function solve(each_step, times, dot)
        local x, r, p, rr = gpu.zeros(n), b, b, dot(b, b)
        for _ = 1, iterations do x, r, p, rr = each_step(times, dot, x, r, p, rr) end
        return x
    end
    local compiled = compile(step)
    local function dot_on_device(u, v) return (u * v):sum(KEPT) end
    local matrix = form == "compile" and gpu.sparse.coo(values, rows, cols, { n, n })
    local function sparse_product(p) return matrix:matmul(p) end
    local function with_sparse() return solve(compiled, sparse_product, dot_on_device) end
    return function() return solve(step, product, gpu.dot) end, { compile = with_sparse }
end

function programs.lbm_d2q9()
    local ny, nx, omega = size(1000, 150, 14), size(2000, 300, 19), 1.2
    local cx, cy = { 0, 1, 0, -1, 0, 1, -1, -1, 1 }, { 0, 0, 1, 0, -1, 1, 1, -1, -1 }
    local function column(list) return gpu.array(list, "float64"):reshape(9, 1, 1) end
    local ex, ey = column(cx), column(cy)
    local w = column { 4 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 36, 1 / 36, 1 / 36, 1 / 36 }
    return stepping({ gpu.eval(w * (1 + 0.1 * noise({ 9, ny, nx }, 1))) }, size(20, 20, 4), function(f)
        local rho = f:sum(1)
        local ux, uy = (f * ex):sum(1) / rho, (f * ey):sum(1) / rho
        local along = 3 * (ex * ux + ey * uy)
        local rest = rho * w * (1 + along + 0.5 * along ^ 2 - 1.5 * (ux ^ 2 + uy ^ 2))
        local after = f + omega * (rest - f)
        for q = 1, 9 do f[q] = after[q]:roll({ cy[q], cx[q] }, { 1, 2 }) end
    end, 1)
end

function programs.gaussian()
    local ny, nx, sigma, radius = size(6000, 1500, 41), size(9000, 2000, 53), 3, 12
    local image = noise({ ny, nx }, 1, "float32")
    local taps = gpu.exp(-0.5 * (gpu.arange(-radius, radius + 1) / sigma) ^ 2)
    taps = (taps / taps:sum()):totable()
    return whole(function()
        local padded = image:pad(radius, "symmetric")
        local down, across = 0, 0
        for k, tap in ipairs(taps) do down = down + tap * padded[{ { k, k + ny - 1 } }] end
        for k, tap in ipairs(taps) do across = across + tap * down[{ ALL, { k, k + nx - 1 } }] end
        return across
    end, function() return gpu.ndimage.gaussian_filter(image, sigma) end)
end

function programs.median_5x5()
    local ny, nx = size(3000, 600, 21), size(4000, 800, 27)
    local image = noise({ ny, nx }, 1, "float32")
    return whole(function()
        local padded, shifted = image:pad(2, "symmetric"), {}
        for i = 1, 5 do
            for j = 1, 5 do shifted[#shifted + 1] = padded[{ { i, i + ny - 1 }, { j, j + nx - 1 } }] end
        end
        return gpu.stack(shifted):median(1)
    end, function() return gpu.ndimage.median_filter(image, 5) end)
end

-- Turns and shrinks the grid about its centre, so that every sample lies inside the image.
function programs.warp()
    local ny, nx = size(9000, 1500, 41), size(11000, 2000, 53)
    local image = noise({ ny, nx }, 1, "float32")
    local v = gpu.eval(gpu.arange(ny, "float32") - ny / 2)[{ ALL, NEW }]
    local u = gpu.eval(gpu.arange(nx, "float32") - nx / 2)
    return whole(function()
        local y, x = 0.625 * v + 0.1875 * u + ny / 2, 0.625 * u - 0.1875 * v + nx / 2
        local y0, x0 = y:floor(), x:floor()
        local fy, fx = y - y0, x - x0
        local corner = y0:astype "int32" * nx + x0:astype "int32" + 1 -- no image[{ rows, columns }]
        local function at(offset) return image:take(corner + offset) end
        return (1 - fy) * ((1 - fx) * at(0) + fx * at(1)) + fy * ((1 - fx) * at(nx) + fx * at(nx + 1))
    end, function()
        local y, x = 0.625 * v + 0.1875 * u + ny / 2, 0.625 * u - 0.1875 * v + nx / 2
        return gpu.ndimage.map_coordinates(image, { y + 1, x + 1 }, { order = 1, mode = "nearest" })
    end)
end

function programs.kmeans()
    local n, d, k = size(500000, 10000, 301), size(16, 16, 3), size(30, 30, 4)
    local points = noise({ n, d }, 1)
    local function step(centres, bins)
        local label = ((points[{ ALL, NEW }] - centres) ^ 2):sum(3):argmin(2)
        local counts = gpu.bincount(label - 1, bins)
        return gpu.zeros { k, d }:scatter_add(label, points) / counts:maximum(1)[{ ALL, NEW }]
    end
    local function loop_of(each_step, bins)
        return function()
            local centres = points[{ { 1, k } }]
            for _ = 1, size(10, 10, 3) do centres = each_step(centres, bins) end
            return centres
        end
    end
    return loop_of(step, { minlength = k }), { compile = loop_of(compile(step), { length = k }) }
end

-- Gradient descent on a damped sine. The plain form has its derivatives by hand; the compiled one, like JAX, uses grad.
function programs.fit_gradient()
    local n = size(10000000, 200000, 1001)
    local t = gpu.eval(gpu.arange(n) * (4 / n))
    local y = gpu.eval(2 * gpu.exp(-0.5 * t) * gpu.sin(3 * t + 0.4) + 0.1 * (noise({ n }, 1) - 0.5))
    local function loss(p)
        return ((p[1] * gpu.exp(-p[2] * t) * gpu.sin(p[3] * t + p[4]) - y) ^ 2):mean()
    end
    local step = compile(function(p) return p - 0.1 * gpu.grad(loss)(p) end)
    local function compiled()
        local p = gpu.array { 1.5, 0.3, 2.8, 0.2 }
        for _ = 1, size(30, 30, 5) do p = step(p) end
        return p
    end
    return function()
        local a, b, w, phase = 1.5, 0.3, 2.8, 0.2
        for _ = 1, size(30, 30, 5) do
            local decay, angle = gpu.exp(-b * t), w * t + phase
            local sine, cosine = decay * gpu.sin(angle), decay * gpu.cos(angle)
            local r = 2 * (a * sine - y)
            local da, db = (r * sine):mean(), -a * (r * t * sine):mean()
            local dw, dphase = a * (r * t * cosine):mean(), a * (r * cosine):mean()
            a, b, w, phase = a - 0.1 * da, b - 0.1 * db, w - 0.1 * dw, phase - 0.1 * dphase
        end
        return gpu.array { a, b, w, phase }
    end, { compile = compiled }
end

function programs.floyd_warshall()
    local n = size(2800, 600, 23)
    local edges = gpu.eval((1 + 999 * noise({ n, n }, 1)):astype "int32")
    local function step(path, k) path:assign(gpu.minimum(path, path[{ ALL, { k, k } }] + path[k])) end
    return plain_and_compiled(step, function(each_step)
        local path = edges:copy()
        for k = 1, n do each_step(path, k) end
        return path
    end)
end

return programs
