"""The functions built on order."""

import numpy as np

from recorder import either_zero, lua, ulps
from values import FLOATS, INTEGERS, ordinary, spiked

MODEST = [np.dtype(name) for name in ("int32", "float32", "float64")]


def record_diff(recorder, dtype):
    a, b = ordinary(recorder.rng, dtype, (6, 9)), ordinary(recorder.rng, dtype, (2, 9))
    group = recorder.group("diff", a=a, b=b)
    group.expect("a:diff()", lambda: np.diff(a))
    group.expect("a:diff(2, 1)", lambda: np.diff(a, 2, 0))
    group.expect("a:diff(12)", lambda: np.diff(a, 12))
    # A Lua number is weak here too, though NumPy would make 0 an int64.
    group.expect("a:diff { axis = 1, prepend = 0, append = b }",
                 lambda: np.diff(a, 1, 0, np.zeros((), np.result_type(a, 0)), b))


def record_search(recorder, dtype):
    a, v = spiked(recorder.rng, dtype, (200,)), spiked(recorder.rng, dtype, (5, 30))
    group = recorder.group("searchsorted and unique", a=a, s=np.sort(a), v=v, p=np.argsort(a) + 1)
    group.expect("s:searchsorted(v)", lambda: np.searchsorted(np.sort(a), v) + 1)
    group.expect("s:searchsorted(0.5)", lambda: np.searchsorted(np.sort(a), 0.5) + 1)
    group.expect("a:searchsorted(s, { side = 'right', sorter = p })",
                 lambda: np.searchsorted(np.sort(a), np.sort(a), "right") + 1)
    rounded = np.round(v)
    group = recorder.group("unique", a=rounded)
    group.expect("a:unique { equal_nan = false }", lambda: np.unique(rounded, equal_nan=False),
                 either_zero)
    for part, offset in enumerate([0, 1, 1, 0]):
        group.expect(f"(select({part + 1}, a:unique {{ return_index = true, return_inverse = true,"
                     " return_counts = true }))",
                     lambda: np.unique(rounded, True, True, True)[part] + offset, either_zero)


def record_quantiles(recorder, dtype):
    a = ordinary(recorder.rng, dtype, (5, 8, 7))
    if dtype in FLOATS:
        a[1, 2, 3] = np.nan
    # NumPy subtracts float32 neighbours as they are, even for a float64 result.
    group, close = recorder.group("quantiles", a=a), lambda answer: 1e-5 if dtype in FLOATS else 1e-13
    for options, lua_options in [({}, {}), ({"axis": 1}, {"axis": 2}),
                                 ({"axis": (0, 2), "keepdims": True},
                                  {"axis": [1, 3], "keepdims": True})]:
        group.expect(f"a:median{lua(lua_options)}", lambda: np.median(a, **options), close)
        for q in (0.3, [0, 0.5, 0.99, 1]):
            group.expect(f"a:quantile({lua(q)}, {lua(lua_options)})",
                         lambda: np.quantile(a, q, **options), close)
    for method in ("lower", "higher", "nearest", "midpoint"):
        group.expect(f"a:quantile({{ 0.1, 0.25, 0.75 }}, 3, {{ method = '{method}' }})",
                     lambda: np.quantile(a, [0.1, 0.25, 0.75], 2, method=method), close)
    group.expect("a:quantile(1.5)", lambda: np.quantile(a, 1.5))


def record_bincount(recorder):
    a = abs(ordinary(recorder.rng, recorder.pick(INTEGERS[:-1]), (40000,)))
    w = ordinary(recorder.rng, np.dtype("float32"), a.shape)
    group = recorder.group("bincount", a=a, w=w)
    group.expect("a:bincount()", lambda: np.bincount(a))
    group.expect("a:bincount(w, { minlength = 20 })", lambda: np.bincount(a, w, 20), ulps(64, 1e4))
    group.expect("w:bincount()", lambda: np.bincount(w))


def record_histogram(recorder, dtype):
    a, w = ordinary(recorder.rng, dtype, (100, 200)), recorder.rng.integers(0, 9, (100, 200))
    group = recorder.group("histogram", a=a, w=w)
    for options in [{}, {"bins": 7, "range": [-2, 3]}, {"bins": [-3, -1, 0, 0.5, 4]},
                    {"bins": 5, "density": True}, {"bins": 0}, {"bins": [2, 1]}]:
        for part in (0, 1):
            group.expect(f"(select({part + 1}, a:histogram{lua(options)}))",
                         lambda: np.histogram(a, **options)[part], ulps(8, size=0.1))
    group.expect("(a:histogram(4, { weights = w }))", lambda: np.histogram(a, 4, weights=w)[0])


def record_interp(recorder, dtype):
    xp = np.sort(recorder.rng.uniform(-3, 3, 12))
    x = np.concatenate([spiked(recorder.rng, xp.dtype, (100,)), xp])
    fp = ordinary(recorder.rng, dtype, xp.shape)
    group, close = recorder.group("interp", x=x, xp=xp, fp=fp), ulps(64, size=16)
    for options in [{}, {"left": -7, "right": 7}, {"period": 2.5}]:
        group.expect(f"gpu.interp(x, xp, fp, {lua(options)})",
                     lambda: np.interp(x, xp, fp, **options), close)
    group.expect("gpu.interp(0.25, xp, fp)", lambda: np.interp(0.25, xp, fp), close)


def record(recorder):
    for dtype in (np.dtype(bool), recorder.pick(MODEST)):
        record_diff(recorder, dtype)
    record_search(recorder, recorder.pick(MODEST[1:]))
    dtypes = recorder.rng.permutation(MODEST)
    record_quantiles(recorder, dtypes[0])
    record_histogram(recorder, dtypes[1])
    record_bincount(recorder)
    for dtype in (recorder.pick(MODEST), np.dtype("complex128")):
        record_interp(recorder, dtype)
