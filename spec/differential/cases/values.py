"""The dtypes, and arrays of ordinary and awkward values for each."""

import ml_dtypes
import numpy as np

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
INTEGRAL = [np.dtype(bool)] + INTEGERS
FLOATS = [np.dtype("float16"), BFLOAT16, np.dtype("float32"), np.dtype("float64")]
COMPLEX = [np.dtype("complex64"), np.dtype("complex128")]
ALL = INTEGRAL + FLOATS + COMPLEX

finfo = ml_dtypes.finfo


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def join(real, imag, dtype):
    """real + imag * 1j, without the NaNs that multiplying an infinity would make."""
    return np.stack([real, imag], axis=-1).astype(finfo(dtype).dtype).view(dtype)[..., 0]


def special(dtype):
    """The values at which operations on a real dtype change their behaviour."""
    if dtype == bool:
        return np.array([False, True])
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        numbers = [0, 1, 2, 3, 7, -1, -2, -7, info.bits - 1, info.bits, info.max - 1, info.max]
        return np.array([n for n in numbers + [info.min, info.min + 1] if n >= info.min], dtype)
    info = finfo(dtype)
    sizes = [0, 0.5, 1, 2.5, 3, info.smallest_subnormal, info.tiny, info.max, np.inf]
    return np.array([float(size) * sign for size in sizes for sign in (1, -1)] + [np.nan], dtype)


def ordinary(rng, dtype, shape):
    """Values of modest size."""
    if dtype in COMPLEX:
        return join(rng.normal(0, 2, shape), rng.normal(0, 2, shape), dtype)
    if dtype in FLOATS:
        return np.asarray(rng.normal(0, 2, shape)).astype(dtype)
    return np.asarray(rng.integers(0 if dtype.kind in "bu" else -9, 2 if dtype == bool else 10,
                                   shape)).astype(dtype)


def scattered(rng, dtype, shape):
    """Values of many sizes."""
    if dtype in INTEGRAL:
        bits = rng.integers(-2**63, 2**63, shape) >> rng.integers(0, 64, shape)
        return np.asarray(bits & 1 if dtype == bool else bits).astype(dtype)
    return np.asarray(ordinary(rng, dtype, shape) * 2.0 ** rng.integers(-12, 9, shape)).astype(dtype)


def operands(rng, dtype, shape):
    """Two arrays that hold every pair of special values, and then random ones."""
    if dtype in COMPLEX:
        parts = special(finfo(dtype).dtype)
        first = join(*np.meshgrid(parts, parts), dtype).ravel()
        pairs = first, rng.permutation(first)
    else:
        pairs = [grid.ravel() for grid in np.meshgrid(special(dtype), special(dtype))]
    share = int(np.prod(shape)) // 2
    return [np.resize(np.concatenate([awkward, ordinary(rng, dtype, share // 2),
                                      scattered(rng, dtype, share * 2)]), shape)
            for awkward in pairs]


def spiked(rng, dtype, shape):
    """Ordinary values with a few that are not finite, or for integers extreme."""
    array = ordinary(rng, dtype, shape)
    spikes = special(dtype) if dtype in INTEGRAL else np.array([np.nan, np.inf, -np.inf], dtype)
    for _ in range(min(3, array.size)):
        array.flat[rng.integers(array.size)] = pick(rng, spikes)
    return array


def widened(array):
    """16-bit floats as float32, in which gpuops calculates with them and which SciPy takes."""
    return array.astype("f4") if array.dtype in FLOATS[:2] else array
