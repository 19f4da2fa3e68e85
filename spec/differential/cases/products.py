"""Matrix products, convolutions and covariances."""

import numpy as np

from recorder import lua, ulps
from reductions import expect_sum, widened
from references import reference
from values import COMPLEX, FLOATS, ordinary

F4, F8, C8, C16 = map(np.dtype, ["f4", "f8", "c8", "c16"])
MATMUL_SHAPES = [
    ((70, 90), (90, 33)), ((5,), (5,)), ((5,), (3, 5, 4)), ((3, 4, 5), (5,)), ((6, 4, 5), (5, 3)),
    ((4, 5), (6, 5, 3)), ((2, 1, 4, 5), (3, 5, 2)), ((3, 1), (1, 4)), ((1, 3), (3, 1)),
    ((0, 3), (3, 4)), ((3, 0), (0, 4)), ((0, 2, 3), (3, 4)), ((3, 4), (5, 6)), ((), (3,)),
    ((2, 3, 4), (3, 4, 5)),
]


def expect_products(group, text, function, arrays):
    expect_sum(group, text, function, arrays,
               lambda: function(*(abs(widened(array)) for array in arrays)))


def record_product(recorder, name, dtypes, shapes, layout=None):
    a, b = (ordinary(recorder.rng, dtype, shape) for dtype, shape in zip(dtypes, shapes))
    expect_products(recorder.group(name, layout, a=a, b=b), f"gpu.{name}(a, b)", reference(name),
                    [a, b])


def record_matmul(recorder):
    for dtype in list(map(np.dtype, ["?", "i1", "u8"])) + FLOATS + COMPLEX:
        record_product(recorder, "matmul", [dtype] * 2, [(9, 300), (300, 7)], "contiguous")
    for shapes in MATMUL_SHAPES:
        record_product(recorder, "matmul", [F4, F4], shapes, "contiguous")
    for layout in ["transposed", "pitched", "unaligned", "reversed", "stepped"]:
        record_product(recorder, "matmul", [F4, F4], [(2, 5, 6), (2, 6, 3)], layout)
        record_product(recorder, "matmul", [F4, F4], [(5, 6), (6, 3)], layout)
    record_product(recorder, "matmul", [np.dtype("i4"), C8], [(4, 5), (5, 3)])
    record_product(recorder, "matmul", [np.dtype("i2")] * 2, [(2, 1, 4, 5), (3, 5, 2)])
    for shapes in [((2, 3, 4), (4, 5)), ((2, 3, 4), (5, 4, 6)), ((4,), (2, 4, 3))]:
        record_product(recorder, "dot", [F8, F8], shapes)
    record_product(recorder, "outer", [F4, np.dtype("i1")], [(2, 3), (4,)])


def record_convolve(recorder):
    for dtype, sizes in [(F4, (200, 8)), (F4, (5, 12)), (np.dtype("i8"), (9, 9)), (C16, (30, 1))]:
        a, v = (ordinary(recorder.rng, dtype, size) for size in sizes)
        group = recorder.group("convolve", "contiguous", a=a, v=v)
        for mode in ["full", "same", "valid"]:
            expect_products(group, f'a:convolve(v, "{mode}")',
                            lambda x, y: np.convolve(x, y, mode), [a, v])
    a, v = np.array([1, 2, 3, 4], F4), np.array([1, np.inf], F4)
    group = recorder.group("convolve at the ends", "contiguous", a=a, v=v)
    group.expect("a:convolve(v)", lambda: np.convolve(a, v))
    group.expect("a:convolve(v[{{2, 1}}])", lambda: np.convolve(a, v[:0]))


def record_covariances(recorder):
    counts, trust = recorder.rng.integers(1, 4, 40), recorder.rng.random(40)
    for dtype in [F4, C16]:
        m, y = ordinary(recorder.rng, dtype, (3, 40)), ordinary(recorder.rng, dtype, 40)
        group, close = recorder.group("covariance", "contiguous", m=m, y=y), ulps(100, size=4)
        for options in [{"rowvar": False}, {"bias": True}, {"ddof": 3}, {"fweights": counts},
                        {"fweights": counts, "aweights": trust}, {"aweights": -trust}]:
            group.expect(f"m:cov{lua(options)}", lambda: np.cov(m, **options), close)
        group.expect("m:corrcoef{rowvar = false}", lambda: np.corrcoef(m, rowvar=False), close)
        for name in ["cov", "corrcoef"]:
            group.expect(f"m:{name}(y)", lambda: getattr(np, name)(m, y), close)
            group.expect(f"y:{name}()", lambda: getattr(np, name)(y), close)


def record(recorder):
    record_matmul(recorder)
    record_convolve(recorder)
    record_covariances(recorder)
