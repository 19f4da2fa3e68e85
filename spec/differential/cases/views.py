"""Subscripts and the functions that return views."""

import numpy as np

from recorder import LAYOUTS, lua
from values import ALL, ordinary

SHAPE = (4, 1, 6, 5)
VIEWS = {
    "a:reshape {6, -1}": lambda a: a.reshape(6, -1),
    "a:reshape {2, 2, 3, 2, 5}": lambda a: a.reshape(2, 2, 3, 2, 5),
    "a:reshape {7, -1}": lambda a: a.reshape(7, -1),
    "a:ravel()": np.ravel,
    "a.T": np.transpose,
    "a:transpose {3, 1, -1, 2}": lambda a: a.transpose(2, 0, -1, 1),
    "a:transpose {1, 1, 2, 3}": lambda a: a.transpose(0, 0, 1, 2),
    "a:swapaxes(1, -2)": lambda a: a.swapaxes(0, -2),
    "a:moveaxis(1, -1)": lambda a: np.moveaxis(a, 0, -1),
    "a:moveaxis({1, 2}, {4, 1})": lambda a: np.moveaxis(a, (0, 1), (3, 0)),
    "a:flip()": np.flip,
    "a:flip {1, 4}": lambda a: np.flip(a, (0, 3)),
    "a:squeeze()": np.squeeze,
    "a:squeeze(2)": lambda a: a.squeeze(1),
    "a:squeeze(1)": lambda a: a.squeeze(0),
    "a:expand_dims(3)": lambda a: np.expand_dims(a, 2),
    "a:expand_dims(-1)": lambda a: np.expand_dims(a, -1),
    "a:diagonal()": np.diagonal,
    "a:diagonal {offset = 2, axis1 = 3, axis2 = 4}": lambda a: a.diagonal(2, 2, 3),
    "a:diagonal {offset = -1, axis1 = 4, axis2 = 1}": lambda a: a.diagonal(-1, 3, 0),
    "a:broadcast_to {2, 4, 3, 6, 5}": lambda a: np.broadcast_to(a, (2, 4, 3, 6, 5)),
    "a:broadcast_to {4, 1, 6, 10}": lambda a: np.broadcast_to(a, (4, 1, 6, 10)),
    "a:contiguous():view 'uint8'": lambda a: a.view("uint8"),
    "a[-1]": lambda a: a[-1],
    "a[5]": lambda a: a[4],
    "a[{2, 1, -2, 5}]": lambda a: a[1, 0, -2, 4],
}


def draw_subscript(recorder, extent):
    """One subscript, for Lua and for NumPy. Ranges include both ends, and are clipped."""
    def position(beyond):
        return int(recorder.rng.integers(1, extent + beyond + 1)) * recorder.pick([1, -1])

    kind = recorder.pick(["one", "all", "range", "range"])
    if kind == "one":
        at = position(0)
        return lua(at), at - (at > 0)
    if kind == "all":
        return "{}", slice(None)
    step = recorder.pick([1, 1, 2, 3, -1, -2])
    ends = [position(2 if abs(step) == 1 else 0) for _ in range(2)]
    first, last = (end - 1 if end > 0 else extent + end for end in ends)
    direction = 1 if step > 0 else -1
    chosen = [k for k in range(first, last + direction, step) if 0 <= k < extent]
    stop = chosen[-1] + direction if chosen else 0
    return lua(ends + [step]), slice(chosen[0] if chosen else 0, None if stop < 0 else stop, step)


def draw_subscripts(recorder, shape):
    pairs = [draw_subscript(recorder, extent)
             for extent in shape[:recorder.rng.integers(1, len(shape) + 1)]]
    if recorder.rng.random() < 0.25:
        pairs.insert(recorder.rng.integers(len(pairs) + 1), ("gpu.newaxis", None))
    texts, subscripts = zip(*pairs)
    return "{" + ", ".join(texts) + "}", subscripts


def record_assignment(recorder, dtype):
    t = ordinary(recorder.rng, dtype, (6, 7, 5))
    text, subscripts = draw_subscripts(recorder, t.shape)
    b = ordinary(recorder.rng, dtype, t[subscripts].shape[recorder.pick([0, 1]):])
    recorder.group("assignment", t=t, b=b).expect_write(
        f"t[{text}] = b", t, lambda target: target.__setitem__(subscripts, b))


def record(recorder):
    # One dtype, since moving data is the same for all and each needs its own kernels.
    dtype = recorder.pick(ALL[1:])
    for layout in LAYOUTS:
        a = ordinary(recorder.rng, dtype, SHAPE)
        group = recorder.group("views", layout, a=a)
        for text, function in VIEWS.items():
            group.expect(text, lambda: function(a))
        for _ in range(30):
            text, subscripts = draw_subscripts(recorder, SHAPE)
            group.expect(f"a[{text}]", lambda: a[subscripts])
        for _ in range(4):
            record_assignment(recorder, dtype)
