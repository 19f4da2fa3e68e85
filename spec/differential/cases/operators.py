"""Every elementwise function on one dtype. To cover another function, add it to a table here."""

import numpy as np

from recorder import either_zero, ulps
from references import reference, with_bfloat16
from values import COMPLEX, operands

SHAPE = (23, 37)

EXACT_UNARY = """negative positive sign square reciprocal conj abs real imag invert logical_not isnan
    isinf isfinite signbit floor ceil trunc rint round""".split()
EXACT_BINARY = """add subtract multiply divide floor_divide remainder fmod bitwise_and bitwise_or
    bitwise_xor left_shift right_shift gcd lcm equal not_equal less less_equal greater greater_equal
    logical_and logical_or logical_xor""".split()
EXTREMES = "minimum maximum fmin fmax".split()

# These turn integers into floats first.
EXACT_FLOAT_UNARY = "sqrt fabs spacing".split()
EXACT_FLOAT_BINARY = "copysign nextafter heaviside make_complex".split()
MATH_UNARY = """cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh
    tanh arcsinh arccosh arctanh deg2rad rad2deg erf erfc lgamma angle""".split()
MATH_BINARY = "arctan2 hypot logaddexp logaddexp2 polar".split()

ROUNDED_WHEN_COMPLEX = "sign square reciprocal abs multiply divide sqrt".split()
# A vector library's or CUDA's 4 units, and NumPy's own; 16-bit floats are rounded from float32.
ULPS = {2: 1, 4: 8, 8: 8, 16: 8}


def is_moderate(array):
    """Whether products of parts neither overflow nor vanish, where formulas may fairly differ."""
    sizes = np.abs([array.real, array.imag])
    return np.all((sizes == 0) | ((sizes > 1e-15) & (sizes < 1e15)), axis=0)


def complex_allowance(name, a, b):
    count = ULPS[a.itemsize]
    if name in ("multiply", "square"):
        return ulps(count, where=is_moderate(a) & is_moderate(b))
    if name in ("power", "exp2"):
        # The rounding of the exponent's product grows with its size.
        growth = np.abs(b * np.log(np.where(a == 0, 1, a)) if name == "power" else a)
        return ulps(count * (1 + growth), where=is_moderate(a) & is_moderate(b) & (growth < 80))
    if name in ("log1p", "expm1", "sign"):
        # NumPy's own formulas cancel, and overflow with the length.
        return ulps(count, size=1, where=np.isfinite(a) == np.isfinite(np.abs(a)))
    if name in ("sin", "sinh"):
        # C leaves open the sign of an infinity beside a NaN.
        return ulps(count, where=np.isfinite(a.real) | np.isfinite(a.imag))
    return ulps(count)


def allowance(name, a, b):
    rounded = name in MATH_UNARY + MATH_BINARY + ["power"]
    if name in EXTREMES or (name == "nextafter" and a.itemsize == 2):
        return either_zero
    if a.dtype in COMPLEX and (rounded or name in ROUNDED_WHEN_COMPLEX):
        return complex_allowance(name, a, b)
    if not rounded:
        return None
    # These have zeros at which their terms cancel.
    size = 1 if name in ("lgamma", "logaddexp", "logaddexp2") else None
    return lambda answer: ulps(ULPS.get(answer.itemsize, 0), size)(answer)


def expect_all(group, names, *arrays):
    for name in names:
        text = f"gpu.{name}({', '.join('ab'[:len(arrays)])})"
        group.expect(text, lambda: reference(name)(*arrays), allowance(name, arrays[0], arrays[-1]))


def record_exact(recorder, dtype):
    a, b = operands(recorder.rng, dtype, SHAPE)
    c = recorder.rng.permutation(b)
    group = recorder.group("arithmetic", a=a, b=b, c=c)
    expect_all(group, EXACT_UNARY, a)
    expect_all(group, EXACT_BINARY + EXTREMES + ["power"], a, b)
    group.expect("gpu.where(c, a, b)", lambda: np.where(c, a, b))
    ordered = dtype not in COMPLEX or ~np.isnan(a + b + c)
    group.expect("gpu.clip(a, b, c)", lambda: reference("clip")(a, b, c),
                 lambda answer: np.where(ordered, either_zero(answer), np.inf))


def record_math(recorder, dtype, share=1):
    """`share` is the part of the functions that is tried."""
    def some(names):
        return [name for name in names if recorder.rng.random() < share]

    a, b = operands(recorder.rng, dtype, SHAPE)
    powers = operands(recorder.rng, np.dtype("int64"), SHAPE)[1]
    group = recorder.group("math", a=a, b=b, powers=powers)
    expect_all(group, some(EXACT_FLOAT_UNARY + MATH_UNARY), a)
    expect_all(group, some(EXACT_FLOAT_BINARY + MATH_BINARY), a, b)
    group.expect("gpu.ldexp(a, powers)", lambda: with_bfloat16(lambda x: np.ldexp(x, powers))(a))
