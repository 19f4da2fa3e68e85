"""What each row computes, for a NumPy-like namespace `xp`. workloads.lua holds gpuops's versions."""
import functools


def add(xp, a, b):
    return a + b


def divide(xp, a, b):
    return a / b


def chain(xp, a, b, c):
    return 2 * a + 3 * b * c - a / b


def normal_cdf(xp, d):
    q = 1 / (1 + 0.2316419 * xp.abs(d))
    series = 1.330274429
    for coefficient in (-1.821255978, 1.781477937, -0.356563782, 0.31938153):
        series = coefficient + q * series
    tail = 0.39894228 * xp.exp(-0.5 * d * d) * q * series
    return xp.where(d > 0, 1 - tail, tail)


def black_scholes(xp, spot, strike, years):
    spread = 0.3 * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + 0.065 * years) / spread
    discount = xp.exp(-0.02 * years)
    return spot * normal_cdf(xp, d1) - strike * discount * normal_cdf(xp, d1 - spread)


def add_transposed(xp, a, b):
    return a + b.T


def transpose(xp, a):
    if xp.__name__ == "torch":
        return a.T.contiguous()
    # What a JAX function returns is row-major already.
    return a.T if xp.__name__ == "jax.numpy" else xp.ascontiguousarray(a.T)


def stencil(xp, u):
    before, middle, after = slice(None, -2), slice(1, -1), slice(2, None)
    return 0.25 * (u[before, middle] + u[after, middle] + u[middle, before] + u[middle, after])


def sum(xp, a):
    return xp.sum(a)


def minmax(xp, a):
    return xp.stack(xp.aminmax(a) if xp.__name__ == "torch" else (a.min(), a.max()))


def sum_to_host(xp, a):
    return float(a.sum())


def argmax(xp, a):
    return a.argmax()


def sq_dist(xp, a, b):
    return ((a - b) * (a - b)).sum()


def sum_rows(xp, a):
    return a.sum(1)


def sum_cols(xp, a):
    return a.sum(0)


def softmax(xp, x):
    powers = xp.exp(x - xp.amax(x, axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def upload(xp, host):
    return xp.from_numpy(host).cuda() if xp.__name__ == "torch" else xp.asarray(host)


def download(xp, a):
    return a.cpu() if xp.__name__ == "torch" else a.get()


def cumsum(xp, a):
    return a.cumsum(0)


def take(xp, a, indices):
    return a[indices]


def sort(xp, a):
    return xp.sort(a)


def mask(xp, a):
    return a[a > 1]


def read_csv(xp, file):
    return xp.loadtxt(file.name, delimiter=",")


def matmul(xp, a, b):
    return a @ b


def fft(xp, a):
    return xp.fft.fft(a)


def rfft(xp, a):
    return xp.fft.rfft(a)


def fftn(xp, a):
    return xp.fft.fftn(a)


def solve(xp, a, b):
    return xp.linalg.solve(a, b)


def eigh(xp, a):
    return xp.linalg.eigh(a)[0]


@functools.cache
def squared_difference(cupy):
    return cupy.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)", "squared_difference")


@functools.cache
def length(cupy):
    return cupy.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "vector_length")


def user_elementwise(xp, x, y, z):
    return squared_difference(xp)(x, y, z)


def user_reduction(xp, x):
    return length(xp)(x)


# CuPy is spared the copy to the host that gpuops makes.
user_reduction_to_host = user_reduction
