"""einsum and its relatives, and the linear algebra that is composed of the factorizations."""

import numpy as np
import scipy.linalg

from recorder import lua, ulps
from values import COMPLEX, FLOATS, INTEGERS, ordinary, widened

FORMULAS = [
    "ij,jk->ik", "ij,jk", "ij,kj->ki", "ii", "ii->i", "ij->", "ij->j", "ji", "i,i", "i,j", "ij,j", "j,ij->i", "ij,ij->i",
    "bij,bjk->bik", "ibj,kjb->kbi", "ijk,jkl", "iij,jk->ki", "ij,jk,kl->il", "i,ij,j", "ij,ik,il->jkl", "ij,kl->ki",
    "...j,jk", "i...,...i->...", "...ij,...jk->...ik", "iz,zj", "ij,jo", "oj,ij->ij", ",ij", "ij,jk,kl,lb,bi,ij,jk,kl,lb,bi->",
]
EXTENTS = dict(i=4, j=5, k=3, l=6, b=2, z=0, o=1)


def record_einsum(recorder, dtype):
    for formula in FORMULAS:
        terms = formula.partition("->")[0].replace("...", "b").split(",")
        arrays = {f"a{k}": ordinary(recorder.rng, dtype, [EXTENTS[label] for label in term]) for k, term in enumerate(terms)}
        if len(arrays) > 4:
            arrays = {name: np.sign(widened(array).real).astype(dtype) for name, array in arrays.items()}
        wide = [widened(array) for array in arrays.values()]
        size = np.einsum(formula, *[abs(array).astype(float) for array in wide], optimize=True)
        recorder.group(f"einsum {formula}", **arrays).expect(
            f"gpu.einsum('{formula}', {', '.join(arrays)})", lambda: np.einsum(formula, *wide, optimize=True).astype(dtype),
            ulps(8, size))
    a = ordinary(recorder.rng, dtype, (4, 5))
    group = recorder.group("einsum refusals", a=a)
    for formula in ["ij,jk", "ijk,ij", "ii,ij", "ij,ij->k", "ij,ij->ii", "ij", "i.j,ij", "...,ij->i", "i1,ij"]:
        group.expect(f"gpu.einsum('{formula}', a, a)", lambda: np.einsum(formula, a, a))


def record_products(recorder, dtype):
    a, b, e = (ordinary(recorder.rng, dtype, shape) for shape in [(4, 5, 3), (5, 3), (0, 3)])
    group, x, y, z = recorder.group("products", a=a, b=b, e=e), widened(a), widened(b), widened(e)
    for text, reference in [
        ("gpu.tensordot(a, b)", lambda: np.tensordot(x, y)), ("gpu.tensordot(b, b, 0)", lambda: np.tensordot(y, y, 0)),
        ("gpu.tensordot(a, b, { 2, 1 })", lambda: np.tensordot(x, y, (1, 0))), ("gpu.tensordot(a, b, 1)", lambda: np.tensordot(x, y, 1)),
        ("gpu.tensordot(a, b.T, { { 3, 2 }, { 1, 2 } })", lambda: np.tensordot(x, y.T, ([2, 1], [0, 1]))),
        ("gpu.tensordot(e, e, { 1, 1 })", lambda: np.tensordot(z, z, (0, 0))), ("gpu.vecdot(a, b)", lambda: np.vecdot(x, y)),
        ("gpu.vecdot(a, b, { axis = -2 })", lambda: np.vecdot(x, y, axis=-2)), ("gpu.cross(a, b)", lambda: np.cross(x, y)),
        ("gpu.linalg.cross(b.T, b.T:flip(), { axis = 1 })", lambda: np.cross(y.T, np.flip(y.T), axis=0)),
        ("gpu.cross(b.T, b.T)", lambda: np.cross(y.T, y.T)), ("gpu.kron(b, a)", lambda: np.kron(y, x)),
        ("gpu.kron(e, b)", lambda: np.kron(z, y)), ("gpu.linalg.diagonal(a, { offset = -1 })", lambda: np.linalg.diagonal(x, offset=-1)),
        ("gpu.linalg.trace(a, { dtype = a.dtype })", lambda: np.linalg.trace(x)),
    ]:
        group.expect(text, lambda: reference().astype(dtype), ulps(8, 64))


def record_algebra(recorder, dtype):
    rng = recorder.rng
    a = (ordinary(rng, dtype, (2, 5, 5)) + 8 * np.eye(5)).astype(dtype)
    b, wide, e = ordinary(rng, dtype, (5, 3)), ordinary(rng, dtype, (3, 5)), ordinary(rng, dtype, (0, 0))
    group, x, y, z = recorder.group("algebra", a=a, b=b, wide=wide, e=e), widened(a), widened(b), widened(wide)
    x, y, z = (array.astype(np.result_type(array, 1.0)) for array in (x, y, z))
    linalg = np.linalg
    cases = [
        ("gpu.linalg.eigvalsh(a)", lambda: linalg.eigvalsh(x)), ("gpu.linalg.svdvals(b)", lambda: linalg.svdvals(y)),
        ("(gpu.linalg.slogdet(a))", lambda: linalg.slogdet(x)[0]), ("(select(2, gpu.linalg.slogdet(a)))", lambda: linalg.slogdet(x)[1]),
        ("gpu.linalg.matrix_rank(a)", lambda: linalg.matrix_rank(x)), ("gpu.linalg.matrix_rank(a, 9)", lambda: linalg.matrix_rank(x, 9)),
        ("gpu.linalg.matrix_rank(gpu.vstack { b.T, b.T })", lambda: linalg.matrix_rank(np.vstack([y.T, y.T]))),
        ("gpu.linalg.matrix_power(a, -3)", lambda: linalg.matrix_power(x, -3)), ("gpu.linalg.matrix_power(b, 2)", lambda: linalg.matrix_power(y, 2)),
        ("gpu.linalg.matrix_power(gpu.linalg.inv(a), 0)", lambda: linalg.matrix_power(x, 0)),
        ("gpu.linalg.expm(e)", lambda: x[0, :0, :0]), ("(gpu.linalg.eig(e))", lambda: x[0, 0, :0]),
        ("gpu.linalg.cond(a * 0, 1)", lambda: linalg.cond(x * 0, 1)), ("gpu.linalg.cond(b, 1)", lambda: linalg.cond(y, 1)),
        ("gpu.linalg.eigvals(a):abs():sort()", lambda: np.sort(abs(linalg.eigvals(x)))),
        ("(function(w, v) return (gpu.matmul(a, v) - v * w:expand_dims(2)):abs():sum(2) + gpu.linalg.norm(v, { axis = 2 }) end)"
         "(gpu.linalg.eig(a))", lambda: np.ones((2, 5), x.real.dtype)),
        ("gpu.linalg.eigvals(gpu.triu(a)):real():sort()", lambda: np.sort(linalg.eigvals(np.triu(x)).real)),
        ("gpu.linalg.solve_triangular(a, b)", lambda: linalg.solve(np.triu(x), y)),
        ("gpu.linalg.solve_triangular(a[1] * 0, b)", lambda: scipy.linalg.solve_triangular(x[0] * 0, y)),
        ("(gpu.linalg.lu(b, true))", lambda: scipy.linalg.lu(y, True)[0]),
        ("(gpu.linalg.lu(b, { p_indices = true }))", lambda: scipy.linalg.lu(y, p_indices=True)[0] + 1),
    ]
    for text, reference in cases:
        group.expect(text, reference, ulps(2048, 1))
    for order in (None, -2, 1, "fro"):
        group.expect(f"gpu.linalg.cond(a, {lua(order) if order else 'nil'})", lambda: linalg.cond(x, order), ulps(256))
    for options in [{"lower": True}, {"trans": "C"}, {"trans": 1, "lower": True, "unit_diagonal": True}]:
        group.expect(f"gpu.linalg.solve_triangular(a[1], b[{{ {{}}, 1 }}], {lua(options)})",
                     lambda: scipy.linalg.solve_triangular(x[0], y[:, 0], **options), ulps(256, 16))
    for name, array in [("a", x), ("b", y), ("wide", z)]:
        for part in range(3):
            group.expect(f"(select({part + 1}, gpu.linalg.lu({name})))", lambda: scipy.linalg.lu(array)[part], ulps(64, 8))
    scales = np.array([0.01, 1], x.real.dtype).reshape(2, 1, 1)
    exponential = scipy.linalg.expm((x * scales).astype(complex if dtype in COMPLEX else float))
    group.expect(f"gpu.linalg.expm(a * gpu.array({{ {{ {{ 0.01 }} }}, {{ {{ 1 }} }} }}, '{scales.dtype}'))",
                 lambda: exponential.astype(x.dtype), ulps(4096, abs(exponential).max((1, 2), keepdims=True)))
    narrow = dtype if dtype in FLOATS else x.real.dtype
    group.expect("gpu.linalg.vector_norm(a, { axis = { 1, 3 }, ord = 1, keepdims = true })",
                 lambda: linalg.vector_norm(x, axis=(0, 2), ord=1, keepdims=True).astype(narrow), ulps(8))
    group.expect("gpu.linalg.matrix_norm(a)", lambda: linalg.matrix_norm(x).astype(narrow), ulps(8))


def record(recorder):
    record_einsum(recorder, recorder.pick(FLOATS + COMPLEX + INTEGERS[2:4]))
    record_products(recorder, recorder.pick(FLOATS + COMPLEX + INTEGERS[2:4]))
    record_algebra(recorder, recorder.pick(FLOATS + INTEGERS[2:4]))
    record_algebra(recorder, recorder.pick(COMPLEX))
