"""Reductions, over dtypes, shapes and axes drawn by the seed. Sums are checked in long double."""

import numpy as np

from recorder import either_zero, lua, ulps
from references import reference
from values import ALL, COMPLEX, FLOATS, INTEGRAL, finfo, ordinary, spiked

SUMS = "sum prod mean var std nansum nanmean nanstd".split()
EXACT = "min max argmin argmax any all count_nonzero nanmin nanmax".split()
SHAPES = [(1,), (1000,), (70001,), (3, 5000), (5000, 3), (67, 130), (7, 9, 11), (4, 1, 6, 5), (),
          (0,), (0, 5), (5, 0)]
CASES_EACH = 5


def draw_options(recorder, name, ndim):
    """The same options for NumPy and for Lua."""
    options = {"keepdims": True} if recorder.pick([True, False]) else {}
    count = recorder.rng.integers(min(ndim, 1 if name.startswith("arg") else ndim) + 1)
    if count == 0:
        return options, options
    axes = [int(axis) - recorder.pick([0, ndim]) for axis in recorder.rng.permutation(ndim)[:count]]
    from_one = [axis + (axis >= 0) for axis in axes]
    if count == 1:
        return {**options, "axis": axes[0]}, {**options, "axis": from_one[0]}
    return {**options, "axis": tuple(axes)}, {**options, "axis": from_one}


def widened(array):
    return array.astype(np.clongdouble if array.dtype in COMPLEX else np.longdouble)


def expect_sum(group, text, function, arrays, scale, roundings=16):
    """The dtype is NumPy's; the error is a few roundings of `scale` in the accumulator's type."""
    def answer():
        plain = np.asarray(function(*arrays))
        if plain.dtype in INTEGRAL:
            return plain
        return np.asarray(function(*map(widened, arrays))).astype(complex).astype(plain.dtype)

    def allowance(result):
        if result.dtype in INTEGRAL:
            return 0
        epsilon = min(float(finfo(result.dtype).eps), 2.0**-23)
        return ulps(1, size=0)(result) + roundings * epsilon * np.nan_to_num(scale(), posinf=0)
    group.expect(text, answer, allowance)


def draw_operand(recorder, name, dtype, shape):
    if name == "prod" and dtype not in INTEGRAL:
        return np.asarray(1 + ordinary(recorder.rng, dtype, shape) / 512).astype(dtype)
    awkward = name.startswith("nan") or recorder.pick([True, False])
    if not awkward or (dtype in COMPLEX and name in SUMS):
        return ordinary(recorder.rng, dtype, shape)
    return spiked(recorder.rng, dtype, shape)


def record_reduction(recorder, name, dtype, shape):
    a = draw_operand(recorder, name, dtype, shape)
    options, lua_options = draw_options(recorder, name, a.ndim)
    group, text = recorder.group(name, a=a), f"a:{name}{lua(lua_options)}"

    def function(array):
        return reference(name)(array, **options)

    if name.startswith("arg"):
        group.expect(text, lambda: function(a) + 1)
    elif name in EXACT:
        group.expect(text, lambda: function(a), either_zero)
    elif name == "prod":
        expect_sum(group, text, function, [a], lambda: abs(function(widened(a))), 16 + a.size**0.5)
    else:
        spread = "var" in name or "std" in name
        expect_sum(group, text, function, [a],
                   lambda: abs(function(widened(a))) + 1 if spread else function(abs(widened(a))))


def record_products(recorder):
    for name, shapes in [("dot", [(300,), (300,)]), ("dot", [(9, 40), (40,)]),
                         ("dot", [(9, 40), (40, 7)]), ("vdot", [(6, 50), (6, 50)]),
                         ("vdot", [(0,), (0,)]), ("trace", [(9, 12)]), ("trace", [(5, 4, 3)])]:
        arrays = [ordinary(recorder.rng, recorder.pick(ALL), shape) for shape in shapes]
        inputs, function = dict(zip("ab", arrays)), reference(name)
        expect_sum(recorder.group(name, **inputs), f"gpu.{name}({', '.join(inputs)})", function,
                   arrays, lambda: function(*(abs(widened(array)) for array in arrays)))


def record_accumulator_dtypes(recorder):
    for name, source, dtype in [("sum", "int8", "int8"), ("sum", "float32", "float64"),
                                ("prod", "uint8", "uint16"), ("mean", "int16", "float32")]:
        a = np.round(ordinary(recorder.rng, np.dtype(source), (40, 6)))
        recorder.group(f"{name} with a dtype", a=a).expect(
            f"a:{name}{lua({'axis': 1, 'dtype': dtype})}",
            lambda: getattr(np, name)(a, axis=0, dtype=dtype), ulps(1, size=0))


def record(recorder):
    for name in SUMS + EXACT:
        dtypes = FLOATS * 3 + ALL if name.startswith("nan") else ALL
        for _ in range(CASES_EACH):
            record_reduction(recorder, name, recorder.pick(dtypes), recorder.pick(SHAPES))
    for dtype in ALL:
        record_reduction(recorder, "sum", dtype, (33, 65))
    record_products(recorder)
    record_accumulator_dtypes(recorder)
