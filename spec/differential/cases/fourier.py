"""Fourier transforms. The inputs of the inverse real ones are not Hermitian, on purpose."""

import numpy as np

from recorder import lua, ulps
from values import ordinary

ONE_AXIS = [
    ((64,), {}), ((3, 17), {"norm": "ortho"}), ((12, 5), {"axis": 0}), ((2, 9), {"n": 16}),
    ((2, 9, 3), {"n": 5, "axis": 1, "norm": "forward"}), ((4, 1), {}), ((0, 6), {}), ((3, 0), {}),
    ((5,), {"n": 2}), ((5,), {"n": 1}), ((5,), {"n": 0}), ((40009,), {}),
]
SEVERAL_AXES = [
    ((6, 10), {}), ((4, 5, 7), {"norm": "ortho"}), ((3, 4, 2, 5, 4), {}), ((4, 1, 6), {}),
    ((4, 5, 6), {"axes": [2, 0]}), ((4, 5, 6), {"s": [7, 3], "axes": [0, 1], "norm": "forward"}),
    ((4, 5, 6), {"s": [-1, 9], "axes": [-2, -1]}), ((4, 6), {"axes": [0, 0, 1]}),
    ((4, 6), {"s": [3], "axes": [0, 1]}), ((200, 180), {}),
]


def near(answer):
    return ulps(50, size=np.abs(answer).max(initial=0))(answer)


def from_one(options):
    return {key: np.array(value) + (np.array(value) >= 0) if key in ("axis", "axes") else value
            for key, value in options.items()}


def record_transforms(recorder, suffix, dtype, shape, options, layout=None):
    a = ordinary(recorder.rng, np.dtype(dtype), shape)
    group = recorder.group(f"fft{suffix} {options}", layout, a=a)
    for name in ["fft", "ifft", "rfft", "irfft"]:
        group.expect(f"gpu.fft.{name}{suffix}(a, {lua(from_one(options))})",
                     lambda: getattr(np.fft, name + suffix)(a, **options), near)
    group.expect("a", lambda: a)


def record_frequencies(recorder):
    a = ordinary(recorder.rng, np.dtype("f4"), (5, 6))
    group = recorder.group("frequencies", a=a)
    for name in ["fftshift", "ifftshift"]:
        group.expect(f"gpu.fft.{name}(a)", lambda: getattr(np.fft, name)(a))
        group.expect(f"gpu.fft.{name}(a, 1)", lambda: getattr(np.fft, name)(a, 0))
    for name in ["fftfreq", "rfftfreq"]:
        for length in [1, 7, 8]:
            group.expect(f"gpu.fft.{name}({length}, 0.1)",
                         lambda: getattr(np.fft, name)(length, 0.1))


def record(recorder):
    for suffix, cases in [("", ONE_AXIS), ("n", SEVERAL_AXES)]:
        for shape, options in cases:
            record_transforms(recorder, suffix, "f4", shape, options, "contiguous")
    record_transforms(recorder, "n", "c16", (4, 5, 6), {})
    record_transforms(recorder, "n", "c16", (3, 4), {"s": [3, 7], "axes": [0, 1]}, "contiguous")
    for dtype in ["f2", "c8", "i2"]:
        record_transforms(recorder, "", dtype, (3, 10), {"n": 8})
    record_transforms(recorder, "", "f4", (3, 11), {}, "unaligned")
    record_frequencies(recorder)
