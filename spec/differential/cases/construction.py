"""Functions that make arrays."""

import numpy as np

from recorder import lua, ulps
from values import ALL, BFLOAT16, ordinary

SHAPES = [(), (0,), (7,), (3, 0, 2), (5, 9), (2, 3, 4)]
NESTED = [[1, 2], [1, 2.5], [True, False], [True, 2], [[1, 2j], [3, 4]], [], [[], []], [[[1.5]]],
          [[1, 2], [3]], [2**63 - 1, -2**63]]
RANGES = [(5,), (0,), (-3,), (2, 9), (9, 2), (9, 2, -2), (0, 1, 0.1), (1.5,), (-1, 1, 0.3), (0, 7, 7)]
SPACES = [(0, 1), (0, 1, 7), (5, -5, 11), (2, 3, 1), (2, 3, 0), (1e-3, 1e9, 33)]


def listed(values):
    return ", ".join(map(lua, values))


def record_filled(recorder, dtype):
    shape = recorder.pick(SHAPES)
    a = ordinary(recorder.rng, dtype, shape)
    options = lua({"dtype": dtype, "pitch": len(shape) > 1 and recorder.pick([True, False])})
    group = recorder.group("filled", a=a)
    group.expect(f"gpu.zeros({lua(shape)}, {options})", lambda: np.zeros(shape, dtype))
    group.expect(f"gpu.ones({lua(shape)}, {lua(dtype)})", lambda: np.ones(shape, dtype))
    group.expect(f"gpu.full({lua(shape)}, 3, {options})", lambda: np.full(shape, 3, dtype))
    group.expect(f"gpu.empty({lua(shape)}, {options})", lambda: a, lambda _: np.inf)
    group.expect("gpu.zeros_like(a)", lambda: np.zeros_like(a))
    group.expect("gpu.ones_like(a, 'int16')", lambda: np.ones_like(a, "int16"))
    group.expect("gpu.full_like(a, 1)", lambda: np.full_like(a, 1))
    group.expect("gpu.empty_like(a)", lambda: a, lambda _: np.inf)
    group.expect(f"gpu.frombytes(a:tobytes(), a.dtype, {lua({'shape': shape})})", lambda: a)
    if a.size:
        group.expect("gpu.array(a:totable(), a.dtype)", lambda: a)


def record_ranges(recorder):
    group = recorder.group("ranges")
    for bounds in RANGES:
        group.expect(f"gpu.arange({listed(bounds)})", lambda: np.arange(*bounds))
    for bounds in SPACES:
        group.expect(f"gpu.linspace({listed(bounds)})", lambda: np.linspace(*bounds), ulps(1))
    dtype = recorder.pick([dtype for dtype in ALL if dtype not in (bool, BFLOAT16)])
    group.expect(f"gpu.arange(2, 90, 7, {lua(dtype)})", lambda: np.arange(2, 90, 7, dtype))
    group.expect(f"gpu.linspace(0, 9, 5, {lua(dtype)})", lambda: np.linspace(0, 9, 5, dtype=dtype))
    group.expect("gpu.linspace(0, 1, 8, {endpoint = false})", lambda: np.linspace(0, 1, 8, False))
    for sizes in [(3,), (0,), (2, 5), (4, 3, 1), (4, 3, -2), (2, 2, 5)]:
        group.expect(f"gpu.eye({listed(sizes)})", lambda: np.eye(*sizes))


def record_grids(recorder):
    x, y, z = (ordinary(recorder.rng, recorder.pick(ALL), extent) for extent in (3, 4, 2))
    group = recorder.group("meshgrid", x=x, y=y, z=z)
    for options in [{}, {"indexing": "ij"}, {"sparse": True}]:
        for k in range(3):
            group.expect(f"select({k + 1}, gpu.meshgrid(x, y, z, {lua(options)}))",
                         lambda: np.meshgrid(x, y, z, **options)[k])


def record(recorder):
    group = recorder.group("nested lists")
    for nested in NESTED:
        group.expect(f"gpu.array {lua(nested)}", lambda: np.array(nested))
    for dtype in ALL:
        record_filled(recorder, dtype)
    record_ranges(recorder)
    record_grids(recorder)
