"""The calls of routines.lua for CuPy, NumPy and JAX."""
from inputs import PEER, noise, size, xp

JAX = PEER == "jax.jit"
if JAX:
    import jax


def length():
    return size(1 << 26, 1 << 22, 100003)


def matrix(dtype="float64"):
    return noise((size(8192, 2048, 37), size(8192, 2048, 53)), 1, dtype)


def knots():
    count = size(100000, 100000, 101)
    return (xp.arange(count) + noise((count,), 2)) / count


def giving_positions(run):
    run.gives_positions = True
    return run


# On a GPU the draws are cuRAND's, through CuPy's RandomState.
def normal_float64():
    if JAX:
        return (lambda key: jax.random.normal(key, (length(),))), jax.random.key(1)
    rng = xp.random.RandomState(1) if PEER == "cupy" else xp.random.default_rng(1)
    return (lambda: rng.standard_normal(length())),


def random_float64():
    if JAX:
        return (lambda key: jax.random.uniform(key, (length(),))), jax.random.key(1)
    draw = xp.random.RandomState(1).random_sample if PEER == "cupy" else xp.random.default_rng(1).random
    return (lambda: draw(length())),


def nanmean():
    values = noise((length(),), 1, "float32")
    return xp.nanmean, xp.where(values < 0.125, xp.nan, values)


def interp():
    at = knots()
    return xp.interp, noise((length() // 4,), 1), at, noise(at.shape, 3)


def searchsorted():
    return giving_positions(lambda at, x: xp.searchsorted(at, x)), knots(), noise((length() // 4,), 1)


def argmax_whole():
    return giving_positions(lambda a: a.argmax()), matrix("float32")


def argmax_rows():
    return giving_positions(lambda a: a.argmax(1)), matrix("float32")


def divide_integers():
    return (lambda a: a // 7), (2e9 * matrix() - 1e9).astype("int32")


def transposed(a):
    # What a JAX function returns is row-major already.
    return a.T if JAX else xp.ascontiguousarray(a.T)


def transpose_float32():
    return transposed, matrix("float32")


def transpose_float64():
    return transposed, matrix()
