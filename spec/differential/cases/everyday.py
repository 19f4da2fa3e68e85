"""The functions that are composed of others: rearranging, ranking, summaries and sampled functions."""

import numpy as np
import scipy.fft
import scipy.special

from recorder import either_zero, lua, ulps
from values import ALL, COMPLEX, FLOATS, INTEGERS, ordinary, spiked, widened

HALF, DOUBLE = np.dtype("float16"), np.dtype("float64")


def record_subscripts(recorder, dtype):
    rng = recorder.rng
    t, i, j = ordinary(rng, dtype, (4, 5, 6, 3)), np.array([[0], [3], [-2]]), np.array([4, -5])
    m = rng.random(5) < 0.6
    one_based = {name: np.where(index < 0, index, index + 1) for name, index in [("i", i), ("j", j)]}
    group = recorder.group("several subscripts", t=t, m=m, e=np.zeros(0, int), **one_based)
    for text, key in [("i, j", (i, j)), ("i, {}, j", (i, slice(None), j)), ("{}, j, j", (slice(None), j, j)),
                      ("i, j, 2, {2, 3}", (i, j, 1, slice(1, 3))), ("'...', j, 1", (..., j, 0)),
                      ("i, '...', j, 1", (i, ..., j, 0)), ("{}, i, '...', j, {}", (slice(None), i, ..., j, slice(None))),
                      ("i, m", (i, m)), ("gpu.newaxis, i, gpu.newaxis, j", (None, i, None, j)),
                      ("'...', 2", (..., 1)), ("2, '...', gpu.newaxis, {2, 3}", (1, ..., None, slice(1, 3))),
                      ("e, e", ([], [])), ("j, j", (j, j)), ("i, j, m", (i, j, m)), ("'...', '...'", (..., ...))]:
        group.expect(f"t[{{ {text} }}]", lambda: t[key])
    group.expect("t.mT", lambda: t.mT)

    def change(array):
        array[i, :, j] = array[0, :, 0]
        array[..., 0] = array[..., 1]
        np.put_along_axis(array, np.array([2, -1]).reshape(1, 2, 1, 1), 1, 1)
    group = recorder.group("writing by several subscripts", t=t, **one_based)
    group.expect_write("t[{ i, {}, j }] = t[{ 1, {}, 1 }]:copy(); t[{ '...', 1 }] = t[{ '...', 2 }];"
                       "t:put_along_axis(gpu.array { 3, -1 }:reshape(1, 2, 1, 1), 1, 2)", t, change)


def record_rearranging(recorder, dtype):
    rng = recorder.rng
    a, v, e = ordinary(rng, dtype, (4, 6)), ordinary(rng, dtype, (4,)), ordinary(rng, dtype, (0, 6))
    group = recorder.group("rearranging", a=a, v=v, e=e)
    for text, reference in [
        ("gpu.hstack { a, a }", lambda: np.hstack([a, a])), ("gpu.hstack { v, v }", lambda: np.hstack([v, v])),
        ("gpu.vstack { a.T, v, v }", lambda: np.vstack([a.T, v, v])), ("gpu.vstack { a, v }", lambda: np.vstack([a, v])),
        ("gpu.column_stack { v, a }", lambda: np.column_stack([v, a])), ("gpu.concat { a, e }", lambda: np.concat([a, e])),
        ("a:split(3, 2)[2]", lambda: np.split(a, 3, 1)[1]), ("a:split(3)[1]", lambda: np.split(a, 3)[0]),
        ("a:split({ 2, 5, 9 }, 2)[2]", lambda: np.split(a, [1, 4, 8], 1)[1]),
        ("a:split({ 2, 5, 9 }, 2)[4]", lambda: np.split(a, [1, 4, 8], 1)[3]),
        ("a:array_split(4, 2)[3]", lambda: np.array_split(a, 4, 1)[2]), ("a:unstack(2)[5]", lambda: a[:, 4]),
        ("gpu.atleast_1d(v[{ { 2, 2 } }]:reshape {})", lambda: v[1:2]), ("v:atleast_2d()", lambda: np.atleast_2d(v)),
        ("(gpu.broadcast_arrays(v, a.T))", lambda: np.broadcast_arrays(v, a.T)[0]),
        ("a:append(v)", lambda: np.append(a, v)), ("e:append(a, 1)", lambda: np.append(e, a, 0)),
        ("a:delete(-2, 2)", lambda: np.delete(a, -2, 1)), ("a:delete { 1, 7, 7 }", lambda: np.delete(a, [0, 6, 6])),
        ("a:delete({ true, false, true, false }, 1)", lambda: np.delete(a, [0, 2], 0)),
        ("v:delete(5)", lambda: np.delete(v, 4)), ("a:flatten 'F'", lambda: a.flatten("F")), ("e:flatten()", e.flatten),
        ("a:permute_dims { 2, 1 }", lambda: a.T), ("a:matrix_transpose()", lambda: a.T), ("v.mT", lambda: v.mT),
        ("a:sliding_window_view { 2, 3 }", lambda: np.lib.stride_tricks.sliding_window_view(a, (2, 3))),
        ("a:sliding_window_view(4, 2)", lambda: np.lib.stride_tricks.sliding_window_view(a, 4, 1)),
        ("v:sliding_window_view(5)", lambda: np.lib.stride_tricks.sliding_window_view(v, 5)),
        ("a:flatnonzero()", lambda: np.flatnonzero(a) + 1), ("a:argwhere()", lambda: np.argwhere(a) + 1),
        ("e:argwhere()", lambda: np.argwhere(e)), ("a:rot90(1, { 2, 1 })", lambda: np.rot90(a, 1, (1, 0))),
        ("gpu.select({ a:eq(a[1]), a:ne(0) }, { a[2], a }, 1)", lambda: np.select([a == a[0], a != 0], [a[1], a], 1)),
    ]:
        group.expect(text, reference)
    for turns in range(-1, 3):
        group.expect(f"a:rot90({turns})", lambda: np.rot90(a, turns))


def record_grids(recorder):
    group = recorder.group("grids")
    group.expect("gpu.identity(3, gpu.single)", lambda: np.identity(3, np.single))
    group.expect("gpu.indices { 2, 0, 3 }", lambda: np.indices((2, 0, 3)))
    group.expect("gpu.indices({ 2, 3 }, gpu.half)", lambda: np.indices((2, 3), np.half) + 1)
    group.expect("gpu.logspace(-1, 3, 7, false, 2)", lambda: np.logspace(-1, 3, 7, False, 2), ulps(4))
    group.expect("gpu.geomspace(-3, -7000, 9)", lambda: np.geomspace(-3, -7000, 9), ulps(16))
    group.expect("gpu.geomspace(0, 1)", lambda: np.geomspace(0, 1))
    for name in ("hanning", "hamming", "blackman"):
        for count in (0, 1, 12):
            group.expect(f"gpu.{name}({count})", lambda: getattr(np, name)(count), ulps(4, 1))


def greatest_first(a, k):
    return (a.shape[-1] - 1 - np.argsort(widened(a)[..., ::-1], kind="stable"))[..., ::-1][..., :k]


def record_ranking(recorder, dtype):
    rng = recorder.rng
    a, long, e = spiked(rng, dtype, (5, 37)), spiked(rng, dtype, (2, 40003)), ordinary(rng, dtype, (0, 4))
    keys = rng.integers(0, 3, (3, 50)).astype(dtype)
    group = recorder.group("ranking", a=a, long=long, e=e, keys=keys)
    for name, array, k in [("a", a, 4), ("long", long, 20), ("a", a, 0), ("e", e, 2)]:
        order = greatest_first(array, k)
        group.expect(f"({name}:topk({k}))", lambda: np.take_along_axis(array, order, -1))
        group.expect(f"(select(2, {name}.T:topk({k}, 1)))", lambda: order.T + 1)
    group.expect("a:argsort { descending = true }", lambda: greatest_first(a, 37) + 1)
    group.expect("a:partition(5)[{ {}, 5 }]", lambda: np.partition(widened(a), 4)[:, 4].astype(dtype), either_zero)
    group.expect("a:take_along_axis(a:argpartition({ 2, -1 }, 1), 1)[2]", lambda: np.sort(widened(a), 0)[1].astype(dtype),
                 either_zero)
    group.expect("a:partition(38)", lambda: np.partition(a, 37))
    group.expect("gpu.lexsort(keys)", lambda: np.lexsort(widened(keys)) + 1)
    group.expect("a:cummax(2)", lambda: np.maximum.accumulate(widened(a), 1).astype(dtype), either_zero)
    group.expect("long:cummin()", lambda: np.minimum.accumulate(widened(long).ravel()).astype(dtype), either_zero)
    group.expect("e:cummax(1)", lambda: e)
    group.expect("(select(2, keys:unique_counts()))", lambda: np.unique_counts(widened(keys)).counts)
    group.expect("(select(3, keys:unique_all()))", lambda: np.unique_all(widened(keys)).inverse_indices + 1)
    for bins in ([-3, 0, 1, 4], [4, 1, 0, -3], [0, 2, 1]):
        for right in (False, True):
            group.expect(f"a:digitize({lua(bins)}, {lua(right)})", lambda: np.digitize(widened(a), bins, right) + 1)
    at = rng.integers(0, 5, 5)
    for name, combine in [("min", np.minimum), ("max", np.maximum)]:
        def reference():
            target = widened(a).copy()
            combine.at(target, at, widened(a)[::-1])
            return target.astype(dtype)
        group.expect(f"a:copy():scatter_{name}({lua(at + 1)}, a:flip(1))", reference, either_zero)


def record_summaries(recorder, dtype):
    rng = recorder.rng
    a, w, e = ordinary(rng, dtype, (6, 9)), (abs(ordinary(rng, DOUBLE, (9,))) + 1).astype(dtype), ordinary(rng, dtype, (0, 3))
    holed = a.copy()
    holed[rng.random(a.shape) < 0.3] = np.nan if dtype in FLOATS else 0
    holed[:, 0] = a[:, 0]
    group, result = recorder.group("summaries", a=a, w=w, e=e, holed=holed), dtype if dtype in FLOATS else DOUBLE
    for text, reference in [
        ("a:average(2, w)", lambda: np.average(widened(a), 1, widened(w))),
        ("(select(2, a:average(2, w, true)))", lambda: np.average(widened(a), 1, widened(w), True)[1]),
        ("a:average { axis = 1, keepdims = true }", lambda: np.average(widened(a), 0, keepdims=True)),
        ("a:average(1, w)", lambda: np.average(a, 0, w)), ("a:percentile(30, 2)", lambda: np.percentile(widened(a), 30, 1)),
        ("holed:nanmedian(1)", lambda: np.nanmedian(widened(holed), 0)), ("e:nanmedian(1)", lambda: np.nanmedian(widened(e), 0)),
        ("(a * 100):logsumexp(2)", lambda: scipy.special.logsumexp(widened(a * dtype.type(100)), 1)),
        ("a:logsumexp(2, { b = w })", lambda: scipy.special.logsumexp(widened(a), 1, widened(w))),
        ("e:logsumexp(1)", lambda: np.full(3, -np.inf)), ("a:trapezoid { dx = 0.5 }", lambda: np.trapezoid(widened(a), dx=0.5)),
        ("a:trapezoid(w)", lambda: np.trapezoid(widened(a), widened(w))), ("(a:gradient())", lambda: np.gradient(widened(a))[0]),
        ("a:gradient(0.5, { axis = 2, edge_order = 2 })", lambda: np.gradient(widened(a), 0.5, axis=1, edge_order=2)),
        ("(select(2, a:gradient(2, gpu.arange(9) ^ 2, { edge_order = 2 })))",
         lambda: np.gradient(widened(a), 2, np.arange(9) ** 2, edge_order=2)[1]),
        ("(e:gradient())", lambda: np.gradient(e)), ("a:unwrap()", lambda: np.unwrap(widened(a))),
    ]:
        group.expect(text, lambda: np.asarray(reference()).astype(result), ulps(8, 16))
    group.expect("a:ptp(1)", lambda: np.ptp(widened(a), 0).astype(dtype))
    group.expect("e:ptp()", lambda: np.ptp(e))
    group.expect("holed:nanargmax(2)", lambda: np.nanargmax(widened(holed), 1) + 1)
    group.expect("holed:nanargmin()", lambda: np.nanargmin(widened(holed)) + 1)
    group.expect("(holed * gpu.nan):nanargmax(1)", lambda: np.nanargmax(widened(holed) * np.nan, 0))
    group.expect("a:cumulative_sum { axis = 2, include_initial = true, dtype = 'float64' }",
                 lambda: np.cumulative_sum(a.astype(float), axis=1, include_initial=True), ulps(8, 16))
    group.expect("a:cumulative_prod()", lambda: np.cumulative_prod(a))
    group.expect("gpu.polyval(w[{ { 1, 3 } }], a)", lambda: np.polyval(widened(w)[:3], widened(a)).astype(dtype), ulps(4, 64))
    for mode in ("valid", "same", "full"):
        group.expect(f"gpu.correlate(a[1][{{ {{ 1, 4 }} }}], w, '{mode}')",
                     lambda: np.correlate(widened(a)[0, :4], widened(w), mode).astype(dtype), ulps(4, 64))


def record_fits(recorder):
    x, y, w = recorder.rng.normal(size=(3, 200))
    group = recorder.group("fits and planes", x=x, y=y, w=w)
    group.expect("gpu.polyfit(x, y, 3)", lambda: np.polyfit(x, y, 3), ulps(1000, 1))
    group.expect("gpu.polyfit(x, gpu.stack({ y, w }, 2), 30 // 5, { w = w })",
                 lambda: np.polyfit(x, np.stack([y, w], 1), 6, w=w), ulps(1e5, 1))
    group.expect("gpu.polyfit({ 1, 2, 3 }, { 2, 4, 7 }, 1)", lambda: np.polyfit([1, 2, 3], [2, 4, 7], 1), ulps(64, 1))
    group.expect("gpu.polyfit(x, { 1, 2 }, 1)", lambda: np.polyfit(x, [1, 2], 1))
    for options in [{}, {"bins": [3, 5], "range": [[-1, 1], [0, 2]], "density": True}, {"bins": [-1, 0, 0.5, 3]}]:
        group.expect(f"(gpu.histogram2d(x, y, {lua(options)}))", lambda: np.histogram2d(x, y, **options)[0], ulps(8))
    group.expect("(gpu.histogram2d(x, y, 4, { weights = w }))", lambda: np.histogram2d(x, y, 4, weights=w)[0], ulps(64, 1))
    group.expect("(select(3, gpu.histogram2d(x, y)))", lambda: np.histogram2d(x, y)[2], ulps(4, 1))
    group.expect("gpu.unwrap({ 0, 1, 2, -1, 0 }, { period = 4 })", lambda: np.unwrap([0, 1, 2, -1, 0], period=4))


def record_special(recorder, dtype):
    a = np.concatenate([recorder.rng.uniform(-1, 1, 50), [0, 1, -1, 2, np.nan]]).astype(dtype)
    group = recorder.group("special functions", a=a)
    group.expect("a:erfinv()", lambda: scipy.special.erfinv(a.astype(float)).astype(dtype), ulps(8))
    group.expect("a:rsqrt()", lambda: (1 / np.sqrt(a.astype(float))).astype(dtype), ulps(2))


def record_transforms(recorder, dtype):
    a = ordinary(recorder.rng, dtype, (3, 6, 7))
    group, close = recorder.group("more transforms", a=a, e=a[:0]), ulps(16, 32)
    for name in ("fft2", "ifft2", "rfft2", "ihfft") + (() if dtype == HALF else ("irfft2", "hfft")):
        group.expect(f"gpu.fft.{name}(a, {{ norm = 'forward' }})", lambda: getattr(np.fft, name)(widened(a), norm="forward"), close)
    for kind in range(1, 5):
        for name, axis, norm in [("dct", 2, "backward"), ("dct", 1, "ortho"), ("idct", 2, "ortho"), ("idct", 1, "backward")]:
            group.expect(f"gpu.fft.{name}(a, {kind}, {{ axis = {axis + 1}, norm = '{norm}' }})",
                         lambda: getattr(scipy.fft, name)(a, kind, axis=axis, norm=norm), close)
    for count in (1, 2, 10):
        group.expect(f"gpu.fft.dct(a, 2, {count})", lambda: scipy.fft.dct(a, 2, count), close)
        group.expect(f"gpu.fft.idct(a, 2, {count})", lambda: scipy.fft.idct(a, 2, count), close)
    group.expect("gpu.fft.dct(e)", lambda: scipy.fft.dct(a)[:0])
    group.expect("gpu.fft.dct(a, 5)", lambda: scipy.fft.dct(a, 5))


def record(recorder):
    pick = recorder.pick
    record_subscripts(recorder, pick(ALL[1:]))
    record_rearranging(recorder, pick(ALL[1:]))
    record_grids(recorder)
    record_ranking(recorder, pick(FLOATS + INTEGERS))
    record_summaries(recorder, pick(FLOATS[:2]))
    record_summaries(recorder, pick(FLOATS[2:] + INTEGERS[2:4]))
    record_fits(recorder)
    record_special(recorder, pick(FLOATS))
    record_transforms(recorder, pick([HALF, DOUBLE, INTEGERS[2]] + COMPLEX))
