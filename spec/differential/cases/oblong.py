"""QR, the SVD, and least squares."""

import numpy as np

from linalg import C8, DTYPES, F4, F8, expect_facts, identities, near
from recorder import lua
from values import ordinary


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
    group, cutoff = recorder.group("lstsq", "contiguous", a=a, b=b), f", {rcond}" if rcond else ""
    expect_facts(group, "x, residuals, rank, s", f"lstsq(a, b{cutoff})",
                 {"x": x, "residuals": residuals, "rank": np.int64(rank), "s": s})
    group.expect("gpu.linalg.pinv(a, 0.3)", lambda: np.linalg.pinv(a, 0.3), near)


def record(recorder):
    for dtype in DTYPES:
        for shape in [(34, 7), (3, 4, 6)]:
            record_oblong(recorder, dtype, shape)
    for shape in [(7, 34), (3, 6, 4), (2, 34, 7), (0, 0), (0, 3, 3), (3, 0), (0, 3)]:
        record_oblong(recorder, F8, shape)
    tall = ordinary(recorder.rng, F8, (34, 7))
    record_least_squares(recorder, tall, ())
    record_least_squares(recorder, tall, (2,), 0.9)
    record_least_squares(recorder, tall.T, ())
    record_least_squares(recorder, tall[:, [0, 1, 1]].astype(F4), (2,))
    record_least_squares(recorder, tall.astype(C8) + 1j, (2,))
