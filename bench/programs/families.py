"""The calls of families.lua for CuPy, and for NumPy with SciPy."""
import inspect

from inputs import noise, scipy_part, size, xp

ndimage, sparse = scipy_part("ndimage"), scipy_part("sparse")


def length():
    return size(1 << 24, 1 << 20, 1003)


def vector(seed):
    return noise((length(),), seed, "float32")


def image(seed=1):
    return noise((size(4096, 1024, 37), size(4096, 1024, 43)), seed, "float32")


def positions(count, extent, seed):
    return (noise((count,), seed) * extent).astype("int64")


def square(order):
    return noise((order, order), 1) / order + xp.eye(order)


def giving_positions(run):
    def wrapped(*arguments):
        return run(*arguments)
    wrapped.gives_positions = True
    return wrapped


def stencil_matrix(side):
    line = sparse.diags([-xp.ones(side - 1), 2 * xp.ones(side), -xp.ones(side - 1)], [-1, 0, 1])
    return sparse.kron(line, sparse.eye(side), "csr") + sparse.kron(sparse.eye(side), line, "csr")


def power_law_entries(order):
    count = 12 * order
    rows = (noise((count,), 1) ** 4 * order).astype("int64") * 7919 % order
    return (noise((count,), 3), (rows.astype("int32"), positions(count, order, 2).astype("int32"))), (order, order)


def power_law_matrix(order):
    return sparse.coo_matrix(*power_law_entries(order)).tocsr()


def with_dense(make, scales, *width):
    matrix = make(size(*scales))
    return matrix, noise((matrix.shape[1], *width), 4)


def product(matrix, dense):
    return matrix @ dense


def times_itself(matrix, _):
    return (matrix @ matrix).data.sum()


def einsum_chain():
    n = size(4096, 512, 19)
    return (lambda *arrays: xp.einsum("ij,jk,kl->il", *arrays, optimize=True),
            noise((n, n), 1, "float32"), noise((n, n), 2, "float32"), noise((n, 16), 3, "float32"))


def read_pairs():
    m = image()
    return (lambda m, rows, columns: m[rows, columns]), m, positions(length(), m.shape[0], 2), positions(length(), m.shape[1], 3)


def greatest_16(a):
    return -xp.sort(xp.partition(-a, 15)[:, :16])


def scatter_into_zeros(at, v):
    target = xp.zeros(len(at) // 16, "float32")
    xp.maximum.at(target, at, v)
    return target


def draws(name, *parameters):
    return (lambda rng: getattr(rng, name)(*parameters, length())), xp.random.default_rng(1)


def choice():
    weights = noise((1000,), 1)
    rng = xp.random.RandomState(1)
    return giving_positions(lambda p: rng.choice(1000, length() // 16, p=p)), weights / weights.sum()


def conjugate_gradients(a, b):
    cg = scipy_part("sparse.linalg").cg
    return cg(a, b, maxiter=100, **{"rtol" if "rtol" in inspect.signature(cg).parameters else "tol": 1e-5})[0]


PROGRAMS = dict(
    einsum_batch=lambda: (lambda q: xp.einsum("bqhd,bkhd->bhqk", q, q, optimize=True), noise((16, size(512, 64, 5), 16, 64), 1, "float32")),
    einsum_rows=lambda: (lambda a, b: xp.einsum("ij,ij->i", a, b), image(1), image(2)),
    kron=lambda: (xp.kron, image()[:256, :256], noise((32, 32), 2, "float32")),
    cross=lambda: (xp.cross, noise((length() // 2, 3), 1, "float32"), noise((length() // 2, 3), 2, "float32")),
    select=lambda: (lambda a, b: xp.select([a < 0.25, a < b], [a * a, b]), vector(1), vector(2)),
    topk=lambda: (greatest_16, image()),
    partition=lambda: (lambda a: xp.partition(a, len(a) // 2 - 1)[len(a) // 2 - 1], vector(1)),
    lexsort=lambda: (giving_positions(xp.lexsort), xp.stack([vector(1), xp.floor(vector(2) * 100)])),
    digitize=lambda: (giving_positions(xp.digitize), vector(1), xp.linspace(0, 1, 101, dtype="float32")),
    average=lambda: (lambda a, w: xp.average(a, 1, w), image(1), image(2)),
    nanmedian=lambda: (lambda a: xp.nanmedian(xp.where(a < 0.125, xp.nan, a), 1), image()),
    nanargmax=lambda: (giving_positions(lambda a: xp.nanargmax(a, 1)), image()),
    logsumexp=lambda: (lambda a: scipy_part("special").logsumexp(a, 1), image()),
    histogram2d=lambda: (lambda x, y: xp.histogram2d(x, y, 128, [[0, 1], [0, 1]])[0], vector(1), vector(2)),
    gradient=lambda: (lambda a: tuple(xp.gradient(a)), image()),
    trapezoid=lambda: (xp.trapezoid, image()),
    unwrap=lambda: (lambda a: xp.unwrap(a * 7), image()),
    polyval=lambda: (xp.polyval, noise((8,), 2, "float32"), vector(1)),
    polyfit=lambda: (lambda x, y: xp.polyfit(x, y, 3), noise((length() // 16,), 1), noise((length() // 16,), 2)),
    scatter_max=lambda: (scatter_into_zeros, positions(length(), length() // 16, 1), vector(2)),
    fft2=lambda: (lambda a: abs(xp.fft.fft2(a)), image().astype("complex64")),
    dct=lambda: (scipy_part("fft").dct, image()),
    solve_triangular=lambda: (scipy_part("linalg").solve_triangular, square(size(4096, 512, 9)), noise((size(4096, 512, 9), 256), 2)),
    lu=lambda: (scipy_part("linalg").lu, square(size(2048, 512, 9))),
    expm=lambda: (scipy_part("linalg").expm, square(size(1024, 256, 9))),
    eig=lambda: (lambda a: xp.sort(abs(xp.linalg.eig(a)[0])), square(size(256, 128, 9))),
    exponential=lambda: draws("exponential", 2),
    gamma=lambda: draws("gamma", 2.5, 1),
    beta=lambda: draws("beta", 2, 3),
    poisson=lambda: draws("poisson", 30),
    binomial=lambda: draws("binomial", 100, 0.3),
    correlate_5x5=lambda: (ndimage.correlate, image(), noise((5, 5), 2, "float32")),
    correlate_15x15=lambda: (ndimage.correlate, image(), noise((15, 15), 2, "float32")),
    gaussian_wide=lambda: (lambda a: ndimage.gaussian_filter(a, 12), image()),
    uniform_filter=lambda: (lambda a: ndimage.uniform_filter(a, 9), image()),
    maximum_filter=lambda: (lambda a: ndimage.maximum_filter(a, 7), image()),
    median_3x3=lambda: (lambda a: ndimage.median_filter(a, 3), image()),
    median_9x9=lambda: (lambda a: ndimage.median_filter(a[:1024], 9), image()),
    sobel=lambda: (ndimage.sobel, image()),
    rotate=lambda: (lambda a: ndimage.rotate(a, 31), image()),
    zoom=lambda: (lambda a: ndimage.zoom(a, 1.5, order=1, mode="nearest"), image()),
    spmv_stencil=lambda: (product, *with_dense(stencil_matrix, (2048, 400, 12))),
    spmv_power_law=lambda: (product, *with_dense(power_law_matrix, (1 << 21, 1 << 17, 101))),
    spmm_stencil=lambda: (product, *with_dense(stencil_matrix, (1024, 200, 12), 32)),
    spmm_power_law=lambda: (product, *with_dense(power_law_matrix, (1 << 19, 1 << 15, 101), 32)),
    spgemm_stencil=lambda: (times_itself, *with_dense(stencil_matrix, (1024, 200, 12))),
    spgemm_power_law=lambda: (times_itself, *with_dense(power_law_matrix, (1 << 16, 1 << 13, 101))),
    sparse_add=lambda: (lambda a, _: (a + a).data, *with_dense(stencil_matrix, (1024, 200, 12))),
    sparse_coo=lambda: (lambda *entries: sparse.coo_matrix(*entries).tocsr().data, *power_law_entries(size(1 << 20, 1 << 16, 101))),
    sparse_cg=lambda: (conjugate_gradients, *with_dense(stencil_matrix, (1024, 200, 12))),
)
globals().update(PROGRAMS)
