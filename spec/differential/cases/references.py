"""NumPy's functions, changed only where gpuops states a difference or NumPy has no such function."""

import math
from fractions import Fraction

import numpy as np

from values import BFLOAT16, COMPLEX, INTEGERS, INTEGRAL, join


def with_bfloat16(function):
    """bfloat16 computes in float32, and stays itself beside bool, 8-bit integers and Lua numbers."""
    def extended(*operands, **options):
        dtypes = [operand.dtype for operand in operands if hasattr(operand, "dtype")]
        if BFLOAT16 not in dtypes:
            return function(*operands, **options)
        widened = [x.astype("f4") if getattr(x, "dtype", "") == BFLOAT16 else x for x in operands]
        result = np.asarray(function(*widened, **options))
        stays = all(dtype == BFLOAT16 or dtype.itemsize == 1 for dtype in dtypes)
        return result.astype(BFLOAT16) if stays and result.dtype == "f4" else result
    return extended


def to_bfloat16(number):
    """Rounds a Python number once; ml_dtypes goes through float32, which rounds twice."""
    if number == 0 or not math.isfinite(number) or abs(number) > 1e39:
        return float(number)
    step = Fraction(2) ** max(math.frexp(number)[1] - 8, -133)
    return math.copysign(round(Fraction(number) / step) * step, number)


def astype(array, dtype):
    """Floats become integers by truncating and saturating, with NaN as 0."""
    if array.dtype in COMPLEX and dtype not in COMPLEX and dtype != bool:
        return astype(array.real, dtype)
    if array.dtype == BFLOAT16:
        return astype(array.astype("f4"), dtype)
    if dtype == BFLOAT16:
        return each(to_bfloat16, array, "f4").astype(dtype)
    if dtype in INTEGERS and array.dtype not in INTEGRAL:
        info = np.iinfo(dtype)
        return each(lambda x: 0 if x != x else int(min(max(x, info.min), info.max)), array, dtype)
    return array.astype(dtype)


def each(function, array, dtype):
    return np.array([function(x) for x in array.ravel().tolist()], dtype).reshape(array.shape)


def from_math(function):
    def total(x):
        try:
            return function(x)
        except (ValueError, OverflowError):
            return math.inf
    return lambda array: each(total, array, np.cbrt(array).dtype)


def power(base, exponent):
    """In an array, a negative integer exponent gives the truncated result."""
    if np.result_type(base, exponent) not in INTEGERS or np.ndim(exponent) == 0:
        return np.power(base, exponent)
    result = np.power(base, np.where(exponent < 0, exponent & True, exponent))
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, result)


def reciprocal(array):
    """Integer division by zero gives 0."""
    result = np.reciprocal(array)
    return np.where(array == 0, 0, result) if array.dtype in INTEGRAL else result


def spacing(array):
    """Positive at -0, as for NumPy's own floats; ml_dtypes differs."""
    return np.spacing(np.where(array == 0, np.zeros_like(array), array))


def make_complex(real, imag):
    return join(real, imag, np.result_type(np.copysign(real, imag), np.complex64))


def polar(amplitude, phase):
    parts = make_complex(amplitude, phase)
    return make_complex(parts.real * np.cos(parts.imag), parts.real * np.sin(parts.imag))


OWN = {"power": power, "reciprocal": reciprocal, "make_complex": make_complex, "polar": polar,
       "spacing": spacing, "erf": from_math(math.erf), "erfc": from_math(math.erfc),
       "lgamma": from_math(math.lgamma)}


def reference(name):
    function = OWN.get(name) or getattr(np, name)
    depends_on_precision = name in ("nextafter", "spacing")
    return function if depends_on_precision else with_bfloat16(function)
