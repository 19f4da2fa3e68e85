"""Running totals, and what masks select and assign."""

import numpy as np

from recorder import lua
from reductions import expect_sum, widened
from values import ALL, INTEGRAL, ordinary, spiked

SHAPES = [(1,), (70001,), (3, 5000), (5000, 3), (7, 9, 11), (0, 5), ()]


def record_scan(recorder, name, dtype, shape):
    a = ordinary(recorder.rng, dtype, shape)
    if name == "cumprod" and dtype not in INTEGRAL:
        a = np.asarray(1 + a / 512).astype(dtype)
    axis = recorder.pick([None, *range(a.ndim)])

    def function(array):
        return getattr(np, name)(array, axis)
    expect_sum(recorder.group(name, a=a), f"a:{name}({'' if axis is None else axis + 1})", function,
               [a], lambda: function(abs(widened(a))), 16 + a.size**0.5)


def record_nonzero(recorder, dtype, shape):
    a = spiked(recorder.rng, dtype, shape)
    a[recorder.rng.random(shape) < 0.6] = 0
    group = recorder.group("nonzero", a=a)
    for axis in range(a.ndim):
        group.expect(f"(select({axis + 1}, a:nonzero()))", lambda: np.nonzero(a)[axis] + 1)


def record_mask(recorder, dtype, shape, before, masked, share=0.5):
    """The mask covers `masked` axes, after the subscripts `before`: None is a whole axis."""
    t = ordinary(recorder.rng, dtype, shape)
    m = np.asarray(recorder.rng.random(shape[len(before):len(before) + masked]) < share)
    key = (*(slice(None) if each is None else each - 1 for each in before), m)
    text = "t[{" + "".join(lua([] if each is None else each) + ", " for each in before) + "m}]"
    v = ordinary(recorder.rng, dtype, t[key].shape)
    group = recorder.group("mask", t=t, m=m, v=v)
    group.expect(text, lambda: t[key])
    group.expect_write(f"{text} = v", t, lambda changed: changed.__setitem__(key, v))


def record(recorder):
    for shape in SHAPES:
        for name in ("cumsum", "cumprod"):
            record_scan(recorder, name, recorder.pick(ALL), shape)
    a = ordinary(recorder.rng, np.dtype("int8"), (300,))
    recorder.group("cumsum with a dtype", a=a).expect(
        "a:cumsum { dtype = 'float32' }", lambda: np.cumsum(a, dtype="f4"))
    for shape in [(70001,), (7, 9, 11), (5, 0)]:
        record_nonzero(recorder, recorder.pick(ALL), shape)
    for case in [((70001,), [], 1), ((67, 130), [], 2), ((67, 13), [], 1), ((7, 9, 11), [None], 1),
                 ((7, 9, 11), [None], 2), ((7, 9, 11), [2, None], 1), ((40,), [], 1, 0),
                 ((40,), [], 1, 1), ((0, 3), [], 1), ((4,), [], 0)]:
        record_mask(recorder, recorder.pick(ALL), *case)
