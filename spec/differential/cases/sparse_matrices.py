"""Sparse matrices, against SciPy's."""

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from recorder import lua, ulps
from values import COMPLEX, FLOATS, INTEGERS, ordinary, widened


def record_arithmetic(recorder, dtype, name, rows, columns, shape):
    rng = recorder.rng
    values, x, wide = (ordinary(rng, dtype, extents) for extents in [rows.shape, shape[1:], (shape[1], 3)])
    a = scipy.sparse.coo_array((widened(values), (rows, columns)), shape).tocsr()
    a.data = widened(a.data.astype(dtype))
    group = recorder.group(name, v=values, r=rows + 1, c=columns + 1, x=x, wide=wide)
    size = abs(a).sum(1).max(initial=1) * 8
    for text, reference in [
        ("A:todense()", a.toarray), ("A.T:todense()", a.T.toarray), ("A:matmul(x)", lambda: a @ widened(x)),
        ("A:matmul(wide)", lambda: a @ widened(wide)), ("A:matmul(A.T):diagonal()", lambda: (a @ a.T).diagonal()),
        ("A:diagonal(-2)", lambda: a.diagonal(-2)), ("(A + 2 * A - A * 4):todense()", lambda: -a.toarray()),
        ("gpu.sparse.csr(A.values, A.columns, A.row_starts, A.shape):matmul(x)", lambda: a @ widened(x)),
        ("gpu.sparse.from_dense(A:todense()):matmul(x)", lambda: a @ widened(x)), ("A:matmul(wide.T)", lambda: a @ widened(wide).T),
    ]:
        group.expect(f"(function(A) return {text} end)(gpu.sparse.coo(v, r, c, {lua(shape)}))",
                     lambda: reference().astype(dtype), ulps(8, size))
    for text, reference in [("A.nnz", lambda: a.nnz), ("A.row_starts", lambda: (a.indptr + 1).astype("i4")),
                            ("A.columns", lambda: (a.indices + 1).astype("i4")), ("(A - A).nnz", lambda: 0)]:
        group.expect(f"(function(A) return {text} end)(gpu.sparse.coo(v, r, c, {lua(shape)}))", reference)


def record_makers(recorder):
    a, b = recorder.rng.integers(-1, 2, (2, 3, 4)).astype(float)
    group, sparse = recorder.group("makers", a=a, b=b), scipy.sparse
    for text, reference in [
        ("diags({ -1, 2, -1 }, { -1, 0, 1 }, { 5, 6 })", lambda: sparse.diags([-1.0, 2, -1], [-1, 0, 1], (5, 6))),
        ("diags({ { 1, 2, 3 }, { 4, 5 } }, { 0, -1 })", lambda: sparse.diags([[1.0, 2, 3], [4, 5]], [0, -1])),
        ("diags(a[1], 2)", lambda: sparse.diags(a[0], 2)), ("diags({ { 1, 2, 3 }, { 4, 5 } }, { 0, 0 })", lambda: sparse.diags([[1.0, 2, 3], [4, 5]], [0, 0])),
        ("eye(3)", lambda: sparse.eye(3)), ("eye(3, 5, 1)", lambda: sparse.eye(3, 5, 1)),
        ("from_dense(a):matmul(gpu.sparse.from_dense(b).T)", lambda: sparse.csr_array(a @ b.T)),
        ("kron(gpu.sparse.from_dense(a), b.T)", lambda: sparse.kron(a, b.T)),
    ]:
        group.expect(f"gpu.sparse.{text}:todense()", lambda: reference().toarray() + 0)
    for part, reference in [("values", "data"), ("columns", "indices"), ("row_starts", "indptr")]:
        expected = getattr(sparse.csr_array(a + b), reference)
        group.expect(f"(gpu.sparse.from_dense(a) + gpu.sparse.from_dense(b)).{part}", lambda: expected + (part != "values"))


def record_solvers(recorder, dtype):
    rng = recorder.rng
    part = ordinary(rng, dtype, (60, 60)) * (rng.random((60, 60)) < 0.1)
    b, general = ordinary(rng, dtype, (60,)), (part + 16 * np.eye(60)).astype(dtype)
    hermitian = (part @ part.conj().T + 4 * np.eye(60)).astype(dtype)
    group = recorder.group("solvers", general=general, hermitian=hermitian, b=b)
    for name, matrix_name, matrix in [("cg", "hermitian", hermitian), ("bicgstab", "general", general)]:
        sparse, steps = f"gpu.sparse.from_dense({matrix_name})", []
        solution = getattr(scipy.sparse.linalg, name)(matrix, b, maxiter=3, callback=steps.append)[0]
        group.expect(f"(gpu.sparse.{name}({sparse}, b, {{ maxiter = 3 }}))", lambda: solution, ulps(256, 1))
        for operator, options in [(sparse, f"M = gpu.sparse.diags(1 / {matrix_name}:diagonal())"),
                                  (f"function(x) return {matrix_name}:matmul(x) end", "x0 = b")]:
            group.expect(f"(gpu.sparse.{name}({operator}, b, {{ rtol = 1e-6, {options} }}))",
                         lambda: np.linalg.solve(matrix, b), lambda answer: 1e-4)


def record(recorder):
    rng, dtypes = recorder.rng, FLOATS + COMPLEX + INTEGERS[2:4]
    record_arithmetic(recorder, recorder.pick(dtypes), "even rows", np.repeat(np.arange(30), 4), rng.integers(0, 20, 120), (30, 20))
    uneven = np.minimum(rng.zipf(1.6, 9000) - 1, 39)
    record_arithmetic(recorder, np.dtype("float64"), "uneven rows", uneven, rng.integers(0, 9000, 9000), (41, 9000))
    record_arithmetic(recorder, np.dtype("float64"), "no entries", np.zeros(0, int), np.zeros(0, int), (4, 5))
    record_makers(recorder)
    record_solvers(recorder, recorder.pick(FLOATS[2:] + COMPLEX[1:]))
