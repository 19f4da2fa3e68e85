"""Square matrices, and norms. Factors that are not unique are checked by what they obey."""

import numpy as np

from recorder import lua, ulps
from values import ordinary

F4, F8, C8, C16 = DTYPES = list(map(np.dtype, ["f4", "f8", "c8", "c16"]))
SQUARES = [(9, 9), (2, 3, 5, 5)]  # a GPU does a batch of small ones by other routines
ADJOINT = "local function H(m) return m:conj():swapaxes(-1, -2) end"


def near(answer):
    return ulps(500, size=np.abs(answer).max(initial=1))(answer)


def adjoint(array):
    return array.conj().swapaxes(-1, -2)


def identities(like, order):
    return np.broadcast_to(np.eye(order, dtype=like.dtype), like.shape[:-2] + (order, order))


def expect_facts(group, names, call, facts):
    """Each fact is a Lua expression over the call's results, and its value."""
    for text, value in facts.items():
        group.expect(f"(function() {ADJOINT} local {names} = gpu.linalg.{call} return {text} end)()",
                     lambda: value, near)


def record_square(recorder, dtype, shape):
    order = shape[-1]
    noise = ordinary(recorder.rng, dtype, shape) / (8 * max(order, 1) ** 0.5)
    a = (noise + np.eye(order))[..., recorder.rng.permutation(order), :].astype(dtype)
    b, v = ordinary(recorder.rng, dtype, (2, 1, order, 3)), ordinary(recorder.rng, dtype, order)
    group = recorder.group("solvers", "contiguous", a=a, b=b, v=v)
    group.expect("gpu.linalg.solve(a, b)", lambda: np.linalg.solve(a, b), near)
    group.expect("gpu.linalg.solve(a, v)", lambda: np.linalg.solve(a, v), near)
    group.expect("gpu.linalg.inv(a)", lambda: np.linalg.inv(a), near)
    group.expect("gpu.linalg.det(a)", lambda: np.linalg.det(a), near)
    group.expect("a", lambda: a)

    # The triangles differ, so reading the wrong one shows.
    h = (np.tril(a @ adjoint(a)) + np.triu(adjoint(a) @ a, 1) + np.eye(order)).astype(dtype)
    group = recorder.group("Hermitian", "contiguous", h=h)
    for upper in [False, True] if dtype == C16 else [False]:
        triangle = "U" if upper else "L"
        w, vectors = np.linalg.eigh(h, triangle)
        group.expect(f"gpu.linalg.cholesky(h, {lua({'upper': upper})})",
                     lambda: np.linalg.cholesky(h, upper=upper), near)
        expect_facts(group, "w, v", f'eigh(h, "{triangle}")', {
            "w": w, "H(v):matmul(v)": identities(h, order),
            "(v * w:expand_dims(-2)):matmul(H(v))": vectors * w[..., None, :] @ adjoint(vectors)})


def record_norms(recorder):
    for dtype, shape, axis, orders in [
        (F8, (50,), None, [None, "fro", np.inf, -np.inf, 0, 1, -1, 3]),
        (F8, (5, 7), None, ["fro", "nuc", np.inf, 0, 1, 2, -2]),
        (F8, (4, 5, 3), (2, 0), [-np.inf, -1, 2]),
        (recorder.pick([C8, np.dtype("i4")]), (4, 5, 3), 1, [None, 1]),
        (F8, (2, 3, 4), None, [None, 1]),
    ]:
        a = ordinary(recorder.rng, dtype, shape)
        group = recorder.group("norm", "contiguous", a=a)
        for order in orders:
            options = {"keepdims": recorder.pick([True, False])}
            if order is not None:
                options["ord"] = order
            from_one = {} if axis is None else {"axis": np.array(axis) + 1}
            group.expect(f"gpu.linalg.norm(a, {lua(options | from_one)})",
                         lambda: np.linalg.norm(a, axis=axis, **options), near)


def record(recorder):
    for dtype in DTYPES:
        for shape in SQUARES:
            record_square(recorder, dtype, shape)
    for shape in [(2, 260, 260), (0, 0), (0, 3, 3), (1, 1)]:
        record_square(recorder, F8, shape)
    record_norms(recorder)
