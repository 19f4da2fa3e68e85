"""Solvers, norms and factorizations. Factors that are not unique are checked by what they obey."""

import numpy as np

from recorder import lua, ulps
from values import ordinary

F4, F8, C8, C16 = DTYPES = list(map(np.dtype, ["f4", "f8", "c8", "c16"]))
# One matrix, a batch that a GPU does at once, and one that it does in turn.
SQUARES = [(40, 40), (2, 3, 5, 5), (2, 260, 260)]
OBLONGS = [(40, 7), (7, 40), (3, 6, 4), (3, 4, 6), (2, 35, 34)]
EMPTY = [(0, 0), (0, 3, 3), (3, 0), (0, 3)]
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
    group = recorder.group("solvers", recorder.pick(["contiguous", "transposed"]), a=a, b=b, v=v)
    group.expect("gpu.linalg.solve(a, b)", lambda: np.linalg.solve(a, b), near)
    group.expect("gpu.linalg.solve(a, v)", lambda: np.linalg.solve(a, v), near)
    group.expect("gpu.linalg.inv(a)", lambda: np.linalg.inv(a), near)
    group.expect("gpu.linalg.det(a)", lambda: np.linalg.det(a), near)
    group.expect("a", lambda: a)

    # The triangles differ, so reading the wrong one shows.
    h = (np.tril(a @ adjoint(a)) + np.triu(adjoint(a) @ a, 1) + np.eye(order)).astype(dtype)
    group = recorder.group("Hermitian", "contiguous", h=h)
    for upper in [False, True]:
        triangle = "U" if upper else "L"
        w, vectors = np.linalg.eigh(h, triangle)
        group.expect(f"gpu.linalg.cholesky(h, {lua({'upper': upper})})",
                     lambda: np.linalg.cholesky(h, upper=upper), near)
        expect_facts(group, "w, v", f'eigh(h, "{triangle}")', {
            "w": w, "H(v):matmul(v)": identities(h, order),
            "(v * w:expand_dims(-2)):matmul(H(v))": vectors * w[..., None, :] @ adjoint(vectors)})


def record_oblong(recorder, dtype, shape):
    a = ordinary(recorder.rng, dtype, shape)
    group, count = recorder.group("factors", "contiguous", a=a), min(shape[-2:])
    for mode in ["reduced", "complete"]:
        q, r = np.linalg.qr(a, mode)
        expect_facts(group, "q, r", f'qr(a, "{mode}")', {
            "q:matmul(r)": a, "H(q):matmul(q)": identities(a, q.shape[-1]), "r:abs()": abs(r)})
    expect_facts(group, "r", 'qr(a, "r")', {"r:abs()": abs(np.linalg.qr(a, "r"))})
    for full in [False, True]:
        u, s, vh = np.linalg.svd(a, full)
        whole, first = [[]] * (a.ndim - 2), [1, count] if count else [2, 1]
        product = f"(u[{lua(whole + [[], first])}] * s:expand_dims(-2))" \
                  f":matmul(vh[{lua(whole + [first])}])"
        expect_facts(group, "u, s, vh", f"svd(a, {lua(full)})", {
            "s": s, product: a, "H(u):matmul(u)": identities(a, u.shape[-1]),
            "vh:matmul(H(vh))": identities(a, vh.shape[-2])})
    expect_facts(group, "s", "svd(a, {compute_uv = false})", {"s": s})
    group.expect("gpu.linalg.pinv(a)", lambda: np.linalg.pinv(a), near)
    group.expect("a", lambda: a)


def record_least_squares(recorder, a, sides, rcond=None):
    b = ordinary(recorder.rng, a.dtype, a.shape[:1] + sides)
    x, residuals, rank, s = np.linalg.lstsq(a, b, rcond)
    group, cutoff = recorder.group("lstsq", a=a, b=b), f", {rcond}" if rcond else ""
    expect_facts(group, "x, residuals, rank, s", f"lstsq(a, b{cutoff})",
                 {"x": x, "residuals": residuals, "rank": np.int64(rank), "s": s})
    group.expect("gpu.linalg.pinv(a, 0.3)", lambda: np.linalg.pinv(a, 0.3), near)


def record_norms(recorder):
    orders = [None, "fro", "nuc", np.inf, -np.inf, 0, 1, -1, 2, -2, 3, 0.5]
    for dtype, shape, axis in [(F4, (50,), None), (F4, (5, 7), None), (F4, (4, 5, 3), (2, 0)),
                               (recorder.pick([C16, np.dtype("i4")]), (4, 5, 3), 1),
                               (F4, (2, 3, 4), None)]:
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
        for shape in SQUARES[:2]:
            record_square(recorder, dtype, shape)
        for shape in OBLONGS[:4]:
            record_oblong(recorder, dtype, shape)
    record_square(recorder, F8, SQUARES[2])
    record_oblong(recorder, F8, OBLONGS[4])
    for shape in EMPTY:
        record_oblong(recorder, F8, shape)
    for shape in EMPTY[:2] + [(1, 1)]:
        record_square(recorder, F8, shape)
    tall = ordinary(recorder.rng, F8, (50, 4))
    record_least_squares(recorder, tall, ())
    record_least_squares(recorder, tall, (2,), 0.9)
    record_least_squares(recorder, tall.T, ())
    record_least_squares(recorder, tall[:, [0, 1, 1]].astype(F4), (2,))
    record_least_squares(recorder, ordinary(recorder.rng, C8, (9, 3)), (2,))
    record_norms(recorder)
