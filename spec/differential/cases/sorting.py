"""sort and argsort of every real dtype, on values that tie and values of every size."""

import numpy as np

from values import BFLOAT16, FLOATS, INTEGRAL, operands

# Lines that are counted, that fit a tile, and that take sweeps or several threads.
SHAPES = [(300, 7), (3, 150), (5, 700), (2, 9001), (4, 33, 5), (300001,), (0, 4), (1,)]


def record_sort(recorder, dtype, shape):
    a = recorder.rng.permutation(operands(recorder.rng, dtype, (np.prod(shape) + 800,))[0])
    a = a[:np.prod(shape)].reshape(shape)
    axis = recorder.pick([a.ndim - 1, *range(a.ndim)])
    order = np.argsort(a.astype("f4") if dtype == BFLOAT16 else a, axis, kind="stable")
    group = recorder.group("sort", a=a)
    if recorder.pick([True, False]):
        group.expect(f"a:sort({axis + 1})", lambda: np.take_along_axis(a, order, axis))
    else:
        group.expect(f"a:argsort({axis + 1})", lambda: order + 1)


def record(recorder):
    shapes = recorder.rng.permutation(len(SHAPES))
    for number, dtype in enumerate(INTEGRAL + FLOATS):
        record_sort(recorder, dtype, SHAPES[shapes[number % len(SHAPES)]])
