"""The programs of science.lua for NumPy, CuPy and JAX.

NumPy and CuPy share their code, and use scipy or cupyx.scipy where a user would. JAX has one jit
around each whole program, with its inputs as arguments and its time loops in lax.
"""
import numpy as np

from inputs import PEER, noise, scipy_part, size, xp

JAX = PEER == "jax.jit"
if JAX:
    import jax
    from jax import lax

ALL, MID, LO, HI, HEAD, TAIL = np.s_[:, 1:-1, :-2, 2:, :-1, 1:]


# The few things that JAX spells differently. Outside JAX they work in place.
def put(a, where, value):
    if JAX:
        return a.at[where].set(value)
    a[where] = value
    return a


def decrease(a, where, value):
    if JAX:
        return a.at[where].add(-value)
    a[where] -= value
    return a


def loop(steps, body, state):
    if JAX:
        return lax.fori_loop(0, steps, body, state)
    for i in range(steps):
        state = body(i, state)
    return state


def ping_pong(sweep, steps):
    def step(_, state):
        a, b = state
        b = sweep(b, a)
        return sweep(a, b), b
    return lambda a, b: loop(steps, step, (a.copy(), b.copy()))[0]


def jacobi_2d():
    n = size(2800, 700, 37)

    def relax(to, a):
        return put(to, (MID, MID), 0.2 * (a[MID, MID] + a[MID, LO] + a[MID, HI] + a[HI, MID] + a[LO, MID]))
    return ping_pong(relax, size(50, 50, 5)), noise((n, n), 1), noise((n, n), 2)


def fdtd_2d():
    shape = size(1000, 300, 21), size(1200, 400, 26)

    def step(t, state):
        ex, ey, hz = state
        ey = put(ey, 0, 0.01 * t)
        ey = decrease(ey, TAIL, 0.5 * (hz[TAIL] - hz[HEAD]))
        ex = decrease(ex, (ALL, TAIL), 0.5 * (hz[:, TAIL] - hz[:, HEAD]))
        hz = decrease(hz, (HEAD, HEAD), 0.7 * (ex[HEAD, TAIL] - ex[HEAD, HEAD] + ey[TAIL, HEAD] - ey[HEAD, HEAD]))
        return ex, ey, hz

    def run(ex, ey, hz):
        return loop(size(500, 100, 6), step, (ex.copy(), ey.copy(), hz.copy()))[2]
    return run, noise(shape, 1), noise(shape, 2), noise(shape, 3)


def hdiff():
    ni, nj, nk = size(900, 200, 14), size(900, 200, 11), size(160, 60, 6)

    def limited(flux, slope):
        return xp.where(flux * slope > 0, 0, flux)

    def run(f, coeff):
        c = f[MID, MID]
        lap = 4 * c - (f[HI, MID] + f[LO, MID] + f[MID, HI] + f[MID, LO])
        fx = limited(lap[TAIL, MID] - lap[HEAD, MID], c[TAIL, MID] - c[HEAD, MID])
        fy = limited(lap[MID, TAIL] - lap[MID, HEAD], c[MID, TAIL] - c[MID, HEAD])
        return c[MID, MID] - coeff * (fx[TAIL] - fx[HEAD] + fy[:, TAIL] - fy[:, HEAD])
    return run, noise((ni + 4, nj + 4, nk), 1), noise((ni, nj, nk), 2)


def cavity(n, steps, sweeps):
    h, nu = 2 / (n - 1), 0.1
    dt = h * h
    C, E, W, N, S = (MID, MID), (MID, HI), (MID, LO), (HI, MID), (LO, MID)

    def ddx(a):
        return (a[E] - a[W]) / (2 * h)

    def ddy(a):
        return (a[N] - a[S]) / (2 * h)

    def moved(a, u, v, push):
        return (a[C] - u[C] * (dt / h) * (a[C] - a[W]) - v[C] * (dt / h) * (a[C] - a[S]) - dt * push
                + nu * dt / h ** 2 * (a[E] + a[W] + a[N] + a[S] - 4 * a[C]))

    def walls(a, lid):
        return put(put(put(put(a, 0, 0), (ALL, 0), 0), (ALL, -1), 0), -1, lid)

    def step(_, state):
        u, v, p = state
        un, vn = u.copy(), v.copy()
        b = (ddx(u) + ddy(v)) / dt - ddx(u) ** 2 - 2 * ddy(u) * ddx(v) - ddy(v) ** 2

        def sweep(_, p):
            pn = p.copy()
            p = put(p, C, (pn[E] + pn[W] + pn[N] + pn[S]) / 4 - h * h / 4 * b)
            p = put(p, (ALL, -1), p[:, -2])
            p = put(p, 0, p[1])
            p = put(p, (ALL, 0), p[:, 1])
            return put(p, -1, 0)
        p = loop(sweeps, sweep, p)
        u = put(u, C, moved(un, un, vn, ddx(p)))
        v = put(v, C, moved(vn, un, vn, ddy(p)))
        return walls(u, 1), walls(v, 0), p
    return (lambda zero: loop(steps, step, (zero.copy(), zero.copy(), zero.copy()))[0]), xp.zeros((n, n))


def cavity_flow():
    return cavity(size(101, 101, 15), size(20, 20, 4), size(50, 50, 5))


def nbody():
    n, dt = size(6000, 800, 33), 0.01

    def run(pos, vel, mass):
        def acceleration(pos):
            x, y, z = pos[:, 0:1], pos[:, 1:2], pos[:, 2:3]
            dx, dy, dz = x.T - x, y.T - y, z.T - z
            weight = (dx ** 2 + dy ** 2 + dz ** 2 + 0.01) ** -1.5
            return xp.stack([(dx * weight) @ mass, (dy * weight) @ mass, (dz * weight) @ mass], 1)

        def step(_, state):
            pos, vel, acc = state
            vel = vel + acc * (dt / 2)
            pos = pos + vel * dt
            acc = acceleration(pos)
            return pos, vel + acc * (dt / 2), acc
        return loop(size(10, 10, 3), step, (pos, vel, acceleration(pos)))[1]
    return run, noise((n, 3), 1), noise((n, 3), 2) - 0.5, (0.5 + noise((n,), 3)) / n


def plane(n):
    ramp = np.arange(n) / (n - 1)
    return xp.asarray((3 * ramp - 2.25) + (2.5 * ramp - 1.25)[:, None] * 1j)


def escape(c):
    def step(i, state):
        z, count = state
        inside = abs(z) < 2
        return xp.where(inside, z * z + c, z), xp.where(inside, i + 1, count)
    return loop(size(200, 100, 20), step, (xp.zeros_like(c), xp.zeros(c.shape, "int64")))[1]


def mandelbrot():
    return escape, plane(size(1500, 400, 31))


def cg_csr():
    side, iterations = size(1500, 400, 12), size(50, 50, 10)
    n = side * side
    row = np.arange(n)[:, None]
    i, j = row // side + np.array([-1, 0, 0, 0, 1]), row % side + np.array([0, -1, 0, 1, 0])
    kept = (i >= 0) & (i < side) & (j >= 0) & (j < side)
    cols = xp.asarray((i * side + j)[kept].astype("int32"))
    values = xp.asarray(np.broadcast_to([-1.0, -1, 4, -1, -1], (n, 5))[kept])

    def solve(product, b):
        def step(_, state):
            x, r, p, rr = state
            q = product(p)
            alpha = rr / xp.dot(p, q)
            x, r = x + alpha * p, r - alpha * q
            new = xp.dot(r, r)
            return x, r, r + new / rr * p, new
        return loop(iterations, step, (xp.zeros(n), b, b, xp.dot(b, b)))[0]

    if JAX:
        def run(rows, cols, values, b):
            return solve(lambda p: jax.ops.segment_sum(values * p[cols], rows, n, indices_are_sorted=True), b)
        return run, xp.asarray(np.broadcast_to(row, (n, 5))[kept].astype("int32")), cols, values, noise((n,), 1)
    starts = xp.asarray(np.concatenate([[0], kept.sum(1).cumsum()]).astype("int32"))
    matrix = scipy_part("sparse").csr_matrix((values, cols, starts), shape=(n, n))
    return (lambda b: solve(lambda p: matrix @ p, b)), noise((n,), 1)


def lbm_d2q9():
    ny, nx, omega = size(1000, 150, 14), size(2000, 300, 19), 1.2
    cx, cy = [0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]
    ex, ey, w = (xp.asarray(np.array(values, "float64").reshape(9, 1, 1))
                 for values in (cx, cy, [4 / 9] + 4 * [1 / 9] + 4 * [1 / 36]))

    def step(_, f):
        rho = f.sum(0)
        ux, uy = (f * ex).sum(0) / rho, (f * ey).sum(0) / rho
        along = 3 * (ex * ux + ey * uy)
        rest = rho * w * (1 + along + 0.5 * along ** 2 - 1.5 * (ux ** 2 + uy ** 2))
        after = f + omega * (rest - f)
        if JAX:
            return xp.stack([xp.roll(after[q], (cy[q], cx[q]), (0, 1)) for q in range(9)])
        for q in range(9):
            f[q] = xp.roll(after[q], (cy[q], cx[q]), (0, 1))
        return f
    return (lambda f: loop(size(20, 20, 4), step, f.copy())), w * (1 + 0.1 * noise((9, ny, nx), 1))


def gaussian():
    ny, nx, sigma, radius = size(6000, 1500, 41), size(9000, 2000, 53), 3, 12
    image = noise((ny, nx), 1, "float32")
    if not JAX:
        ndimage = scipy_part("ndimage")
        return (lambda image: ndimage.gaussian_filter(image, sigma)), image
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    taps = (taps / taps.sum()).tolist()

    def run(image):
        padded = xp.pad(image, radius, "symmetric")
        down = sum(tap * padded[k:k + ny] for k, tap in enumerate(taps))
        return sum(tap * down[:, k:k + nx] for k, tap in enumerate(taps))
    return run, image


def median_5x5():
    ny, nx = size(3000, 600, 21), size(4000, 800, 27)
    image = noise((ny, nx), 1, "float32")
    if not JAX:
        ndimage = scipy_part("ndimage")
        return (lambda image: ndimage.median_filter(image, 5)), image

    def run(image):
        padded = xp.pad(image, 2, "symmetric")
        return xp.median(xp.stack([padded[i:i + ny, j:j + nx] for i in range(5) for j in range(5)]), 0)
    return run, image


def warp():
    ny, nx = size(9000, 1500, 41), size(11000, 2000, 53)
    if JAX:
        from jax.scipy import ndimage
    else:
        ndimage = scipy_part("ndimage")

    def run(image, v, u):
        y, x = 0.625 * v + 0.1875 * u + ny / 2, 0.625 * u - 0.1875 * v + nx / 2
        return ndimage.map_coordinates(image, [y, x] if JAX else xp.stack([y, x]), order=1, mode="nearest")
    return (run, noise((ny, nx), 1, "float32"), (xp.arange(ny, dtype="float32") - ny / 2)[:, None],
            xp.arange(nx, dtype="float32") - nx / 2)


def kmeans():
    n, d, k = size(500000, 10000, 301), size(16, 16, 3), size(30, 30, 4)

    def run(points):
        def step(_, centres):
            label = ((points[:, None] - centres) ** 2).sum(2).argmin(1)
            if JAX:
                counts, sums = xp.bincount(label, length=k), xp.zeros((k, d)).at[label].add(points)
            else:
                counts, sums = xp.bincount(label, minlength=k), xp.zeros((k, d))
                xp.add.at(sums, label, points)
            return sums / xp.maximum(counts, 1)[:, None]
        return loop(size(10, 10, 3), step, points[:k])
    return run, noise((n, d), 1)


def fit_gradient():
    n = size(10000000, 200000, 1001)
    t = xp.arange(n) * (4 / n)
    y = 2 * xp.exp(-0.5 * t) * xp.sin(3 * t + 0.4) + 0.1 * (noise((n,), 1) - 0.5)

    def loss(p, t, y):
        return ((p[0] * xp.exp(-p[1] * t) * xp.sin(p[2] * t + p[3]) - y) ** 2).mean()

    def by_hand(p, t, y):
        a, b, w, phase = p
        decay, angle = xp.exp(-b * t), w * t + phase
        sine, cosine = decay * xp.sin(angle), decay * xp.cos(angle)
        r = 2 * (a * sine - y)
        return xp.stack([(r * sine).mean(), -a * (r * t * sine).mean(),
                         a * (r * t * cosine).mean(), a * (r * cosine).mean()])
    gradient = jax.grad(loss) if JAX else by_hand

    def run(start, t, y):
        return loop(size(30, 30, 5), lambda _, p: p - 0.1 * gradient(p, t, y), start)
    return run, xp.array([1.5, 0.3, 2.8, 0.2]), t, y


def floyd_warshall():
    n = size(2800, 600, 23)

    def step(k, path):
        return put(path, ALL, xp.minimum(path, path[:, k][:, None] + path[k]))
    return (lambda edges: loop(n, step, edges.copy())), (1 + 999 * noise((n, n), 1)).astype("int32")
