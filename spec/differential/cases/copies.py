"""Functions that copy, write and gather. Each meets a dtype and layouts drawn by the seed."""

from inspect import signature

import numpy as np

from values import ALL, ordinary

# Each sees matrices a and b, and indices i and j that count from 0 in NumPy and from 1 in Lua.
READS = {
    "a:copy()": lambda a: a,
    "a:copy {pitch = true}:reshape({7, 6}, {pitch = true})": lambda a: a.reshape(7, 6),
    "a:contiguous()": lambda a: a,
    "a.H": lambda a: a.conj().T.astype(a.dtype),
    "a:to 'cpu'": lambda a: a,
    "gpu.concatenate {a, b, a}": lambda a, b: np.concatenate([a, b, a]),
    "gpu.concatenate({a, b}, 2)": lambda a, b: np.concatenate([a, b], 1),
    "gpu.concatenate {a, b.T}": lambda a, b: np.concatenate([a, b.T]),
    "gpu.stack {a, b}": lambda a, b: np.stack([a, b]),
    "gpu.stack({a, b}, -1)": lambda a, b: np.stack([a, b], -1),
    "a:tile(2)": lambda a: np.tile(a, 2),
    "a:tile {2, 1, 3}": lambda a: np.tile(a, (2, 1, 3)),
    "a:repeat_(3)": lambda a: a.repeat(3),
    "a:repeat_({1, 0, 2, 3, 0, 1}, 1)": lambda a: a.repeat([1, 0, 2, 3, 0, 1], 0),
    "a:roll(-9)": lambda a: np.roll(a, -9),
    "a:roll({1, 10}, {1, 2})": lambda a: np.roll(a, (1, 10), (0, 1)),
    "a:pad(2)": lambda a: np.pad(a, 2),
    "a:pad({{1, 0}, {2, 3}}, {constant_values = 1})":
        lambda a: np.pad(a, ((1, 0), (2, 3)), constant_values=1),
    "a:pad({1, 2}, 'edge')": lambda a: np.pad(a, (1, 2), "edge"),
    "a:pad(9, 'reflect')": lambda a: np.pad(a, 9, "reflect"),
    "a:pad(9, 'symmetric')": lambda a: np.pad(a, 9, "symmetric"),
    "a:pad(9, 'wrap')": lambda a: np.pad(a, 9, "wrap"),
    "a:diag(1)": lambda a: np.diag(a, 1),
    "a[2]:diag(-2)": lambda a: np.diag(a[1], -2),
    "a:tril(-1)": lambda a: np.tril(a, -1),
    "a:triu(2)": lambda a: np.triu(a, 2),
    "a:take(i)": lambda a, i: a.take(i),
    "a:take(j, 2)": lambda a, j: a.take(j, 1),
    "a:take(i + 3, {axis = 1, mode = 'clip'})": lambda a, i: a.take(i + 3, 0, mode="clip"),
    "a:take(i + 3, {axis = 1, mode = 'wrap'})": lambda a, i: a.take(i + 3, 0, mode="wrap"),
    "a:take(i + 6, 1)": lambda a, i: a.take(i + 6, 0),
    "gpu.multi_take({a, b}, j)[2]": lambda a, b, j: b.take(j),
    "a:take_along_axis(j, 2)": lambda a, j: np.take_along_axis(a, j, 1),
    "a[i]": lambda a, i: a[i],
    "a[j]": lambda a, j: a[j],
    "a[{{2, 5}, i}]": lambda a, i: a[1:5, i],
}

# Each writes to the matrix t.
WRITES = {
    "t:fill(1)": lambda t: t.fill(1),
    "t:assign(a[1])": lambda t, a: np.copyto(t, a[0]),
    "t:assign(t:flip())": lambda t: np.copyto(t, np.flip(t)),
    "t[{{2, -1}}] = t[{{1, -2}}]": lambda t: np.copyto(t[1:], t[:-1]),
    "t[{{}, {1, 6}}] = t[{{}, {2, 7}}].T": lambda t: np.copyto(t[:, :6], t[:, 1:].T),
    "gpu.add(t:flip(1), a, {out = t})": lambda t, a: np.add(t[::-1], a, out=t),
    "t[i] = a[{{1, 4}}]": lambda t, a, i: t.__setitem__(i, a[:4]),
    "t[{{}, i}] = 1": lambda t, i: t.__setitem__((slice(None), i), 1),
    "t[a:gt(b)] = 0": lambda t, a, b: t.__setitem__(a > b, 0),
    "t:put(i, a[1])": lambda t, a, i: t.put(i, a[0]),
    "t:scatter_add(j, 1)": lambda t, j: np.add.at(t, j, t.dtype.type(1)),
}


def draw_inputs(recorder, function):
    """The arrays that `function` names, for NumPy and for Lua."""
    rng, dtype = recorder.rng, recorder.pick(ALL)
    index_dtype = recorder.pick(["int64", "int32", "uint8"])
    arrays = {name: ordinary(rng, dtype, (6, 7)) for name in "tab"}
    arrays["i"] = rng.permutation(6)[:4].astype(index_dtype)
    arrays["j"] = rng.integers(6, size=(6, 3)).astype(index_dtype)
    named = {name: arrays[name] for name in signature(function).parameters}
    return named, {name: array + 1 if name in "ij" else array for name, array in named.items()}


def record(recorder):
    for text, function in READS.items():
        arrays, inputs = draw_inputs(recorder, function)
        recorder.group(text, **inputs).expect(text, lambda: function(**arrays))
    for text, function in WRITES.items():
        arrays, inputs = draw_inputs(recorder, function)
        recorder.group(text, **inputs).expect_write(
            text, arrays.pop("t"), lambda target: function(target, **arrays))
