-- Functions to differentiate. Each line has an input's name, a Lua expression in it, and often the same in
-- JAX, where it is always called x. The names of the module are in scope in each, and `w` is a constant
-- of the input's shape.
--
--   v  6 reals of both signs     p  6 from 0.1 to 0.9     z  6 complex numbers
--   m  3 x 4     t  5 x 3     s  3 x 3     b  2 x 3 x 3     c  3 x 3 complex     d  4 x 2 complex
-- luacheck: no max line length
local gpu = require "gpuops"

local TABLE = [==[
v | add(v, w) * v - subtract(2, v) + negative(v) / positive(w) | (x + w) * x - (2 - x) + -x / w
v | multiply(v, v) + divide(w, v) + true_divide(v, 3) + square(v) + reciprocal(v) | x*x + w/x + x/3 + x*x + 1/x
v | remainder(v * 7, w) + mod(5, v) + fmod(v * 9, v + 3) + select(2, divmod(v, 0.3)) | x*7 % w + 5 % x + fmod(x*9, x+3) + x % 0.3
p | power(p, p) + pow(2, p) + p ^ 3 + p ^ -0.5 + p ^ 1 + float_power(p, 1.7) | x**x + 2**x + x**3 + x**-0.5 + x + x**1.7
v | v ^ array { 0, 1, 2, 3, 4, 5 } | x ** arange(6)
v | abs(v) * absolute(v + 1) + fabs(v) * sign(v) + copysign(v, w - 1) | abs(x) * abs(x+1) + x + copysign(x, w - 1)
v | v * (floor(v) + ceil(v) + trunc(v) + rint(v) + round(v, 1) + floor_divide(v, 0.3) + spacing(w)) + nextafter(v, w)
v | heaviside(array { 0.0, 1, -1, 0, 0, 2 }, v) + ldexp(v, array { 1, 2, 3, -1, 0, 4 }) + frexp(v) + modf(v * 3)
v | minimum(v, w - 1) + maximum(v, 0) * fmin(v, -v) + fmax(nan, v) + clip(v, -0.5, v:flip()) + clip(v, nil, 0.2)
v | where(v:gt(0), v * v, sin(v)) + nan_to_num(v) + sinc(v) | where(x > 0, x*x, sin(x)) + x + sinc(x)
p | sqrt(p) + cbrt(p) + exp(p) + exp2(p) + expm1(p) | sqrt(x) + cbrt(x) + exp(x) + exp2(x) + expm1(x)
p | log(p) + log2(p) * log10(p) + log1p(p) | log(x) + log2(x) * log10(x) + log1p(x)
v | logaddexp(v, w * v) + logaddexp2(v, 1) + hypot(v, w * v + 1) | logaddexp(x, w*x) + logaddexp2(x, 1) + hypot(x, w*x + 1)
p | sin(p) * cos(p) + tan(p) + arcsin(p) * arccos(p) + arctan(p) | sin(x)*cos(x) + tan(x) + arcsin(x)*arccos(x) + arctan(x)
p | asin(p) + acos(p * p) + atan(p) + asinh(p) + acosh(p + 1) + atanh(p) + atan2(p, 2)
v | arctan2(v, v:flip()) + deg2rad(v) * rad2deg(v) + radians(v) + degrees(v) | arctan2(x, x[::-1]) + x*x + radians(x) + degrees(x)
p | sinh(p) * cosh(p) + tanh(p) + arcsinh(p) + arccosh(p + 1) * arctanh(p) | sinh(x)*cosh(x) + tanh(x) + arcsinh(x) + arccosh(x+1)*arctanh(x)
v | erf(v) * erfc(v) + lgamma(v * 3) | special.erf(x) * special.erfc(x) + special.gammaln(x * 3)
z | z * z / (z + 2) + z ^ 3 + z ^ z + 2 ^ z + (-2) ^ z + complex(1, 2) * z | x*x/(x+2) + x**3 + x**x + 2**x + (-2+0j)**x + (1+2j)*x
z | exp(z) + log(z) * sqrt(z) + sin(z) * tanh(z) + arcsinh(z) + arccosh(z + 2) | exp(x) + log(x)*sqrt(x) + sin(x)*tanh(x) + arcsinh(x) + arccosh(x+2)
z | arcsin(z) + arccos(z) * arctan(z) + arctanh(z) * arccosh(z) + tan(z) + cosh(z) + expm1(z) + log1p(z) + log10(z) + exp2(z)
z | abs(z) + angle(z) * real(z) + imag(z) * conj(z) + angle(z, true) | abs(x) + angle(x)*x.real + x.imag*conj(x) + angle(x, True)
z | sign(z) + conjugate(z) * z:astype "float64"
v | make_complex(v, v * v) * polar(v, w * v) + polar(v, 2) + imag(v) | (x + 1j*x*x) * x * exp(1j*w*x) + x * exp(2j)
m | m * m[1] + m[{ {}, { 2, 2 } }] * m[{ 2, 3 }] | x * x[0] + x[:, 1:2] * x[1, 2]
m | m.T:reshape(2, 6) * ravel(m, "F"):reshape({ 2, 6 }, "F") | x.T.reshape(2, 6) * x.ravel("F").reshape((2, 6), order="F")
m | m[{ { 1, 3, 2 }, { 4, 1, -3 } }] * flip(m)[{ { 2, 3 }, { 2, 4, 2 } }] | x[::2, ::-3] * x[::-1, ::-1][1:, 1::2]
b | transpose(b, 2, 3, 1) * moveaxis(swapaxes(b, 2, 3), 1, -1) + squeeze(expand_dims(b, 1)):sum(1):expand_dims(-1)
m | diagonal(m, 1) * broadcast_to(m[1], { 2, 3, 4 }):diagonal(0, 2, 3) + view(m):diagonal()
v | copy(v) * contiguous(v:flip()) * asarray(v) + array(v) + float64(v) + astype(v, "complex128") + to(v, v.device)
m | copy(m, { pitch = true }) * copy(m, "F") + full({ 3, 4 }, m[1]) + full_like(w, m[{ 1, 1 }]) + zeros_like(m) + ones_like(m)
v | array { { v[1], 2 }, { v[2] * v[3], v:sum() } } + asarray { v[{ { 1, 2 } }], { 1, v[6] } }
m | concatenate({ m, w, m * m }, 2) + stack({ m, m[{ { 3, 1, -1 } }], w }, 2):reshape(3, 12) | concatenate([x, w, x*x], 1) + stack([x, x[::-1], w], 1).reshape(3, 12)
m | tile(m, { 2, 1 }) * repeat_(m, 2, 1) + repeat_(m, { 1, 0, 5 }, 1) | tile(x, (2, 1)) * repeat(x, 2, 0) + repeat(x, array([1, 0, 5]), 0)
m | roll(m, 1, 2) * roll(m, 5) + tril(m) * triu(m, -1) + diag(diag(m), 1)[{ { 1, 3 } }] | roll(x, 1, 1)*roll(x, 5) + tril(x)*triu(x, -1) + diag(diag(x), 1)[:3]
m | pad(m, 2) + pad(m, 2, "edge") * pad(m, 2, "wrap") + pad(m, 2, "reflect") * pad(m, 2, "symmetric") | pad(x, 2) + pad(x, 2, "edge")*pad(x, 2, "wrap") + pad(x, 2, "reflect")*pad(x, 2, "symmetric")
m | pad(m, 5, "wrap") + pad(m, 5, "mean") + pad(m, 5, "maximum") + pad(m, 5, { constant_values = m[{ 1, 2 }] })
m | take(m, { 1, 12, 1, -2 }) * take(m.T, { 5, 5, 2, 30 }, { mode = "wrap" }) + take(m, { 3, 3 }, 1) | take(x, array([0, 11, 0, -2])) * take(x.T, array([4, 4, 1, 5])) + take(x, array([2, 2]), 0)
m | take_along_axis(m, { { 1, 1 }, { 4, 2 }, { -1, 3 } }, 2) * take_along_axis(m, { { 2 }, { -1 }, { 1 } }, 2) | take_along_axis(x, array([[0, 0], [3, 1], [3, 2]]), 1) * take_along_axis(x, array([[1], [3], [0]]), 1)
m | m[{ {}, array { 2, 2, 4 } }]:sum() * m[m:gt(0)]:sum() + m[array { true, false, true }] + multi_take({ m }, { 2 })[1]
m | scatter_add(m * 2, { 1, 3, 1 }, m * m) | (x * 2).at[array([0, 2, 0])].add(x * x)
v | (function() local y = v * v; put(y, { 2, 5, 2 }, v); y[array { 1, 3 }] = v[6]; return y end)()
m | (function() local y = m * m; y[y:gt(0.3)] = 0; y[m:lt(0)] = m[m:lt(0)] * 3; return y end)()
m | (function() local y = zeros { 5, 6 }; y[{ { 2, 4 }, { 2, 5 } }] = m; y[1] = y[2] * y[3]; y[{ 3, 3 }] = 7; return y end)()
m | (function() local y = empty_like(m); local row = y[2]; assign(y, sin(m)); row:assign(row * y[1]); fill(y[3], m:sum()); return y end)()
v | (function() local y = v * 1; y[{ { 2 } }] = y[{ { 1, -2 } }] * y[{ { 2 } }]; exp(y, y); return multiply(y, v, { out = y }) end)()
m | (function() local y = zeros(4); m:sum { axis = 1, out = y }; cumsum(y * y, { out = y }); return eval(y) end)()
m | sum(m) * sum(m, 1) + mean(m, { axis = 2, keepdims = true }) * mean(m) | x.sum()*x.sum(0) + x.mean(1, keepdims=True)*x.mean()
m | prod(m) + prod(m, 1) + min(m, 1) * max(m) | x.prod() + x.prod(0) + x.min(0) * x.max()
m | var(m) + std(m, 1) * var(m, 1, { ddof = 1 }) | x.var() + x.std(0) * x.var(0, ddof=1)
c | var(c, 1) + std(c) + prod(c, 2) + cumprod(c, 1):mean(2) | x.var(0) + x.std() + x.prod(1) + x.cumprod(0).mean(1)
m | cumsum(m, 2) * cumprod(m, 2) + cumprod(m):reshape(3, 4) + cumsum(m)[7] | x.cumsum(1)*x.cumprod(1) + x.cumprod().reshape(3, 4) + x.cumsum()[6]
m | (function(y) return nansum(y, 1) + nanprod(y) + nanmean(y, 1) * nanvar(y) + nanstd(y, 1) + nanmin(y, 1) * nanmax(y) end)(where(eye(3, 4):eq(1), nan, m))
m | sort(m, 1) * sort(m) + median(m, 1) + median(m) + diff(m, 2, 1) | sort(x, 0)*sort(x) + median(x, 0) + median(x) + diff(x, 2, 0)
m | quantile(m, { 0.1, 0.75 }, 1) + quantile(m, 0.4, { method = "lower" }) | quantile(x, array([0.1, 0.75]), 0) + quantile(x, 0.4, method="lower")
v | unique(v) * bincount({ 0, 2, 2, 5, 1, 0 }, v) | sort(x) * bincount(array([0, 2, 2, 5, 1, 0]), x)
v | interp(v * 2, sort(v), v * v) + interp(0.1, sort(w) - 1, v) | interp(x*2, sort(x), x*x) + interp(0.1, sort(w) - 1, x)
v | interp(v * 2, sort(v), w, v[1], v[2]) + interp(v * 9, w, v, { period = 3 })
v | linspace(v[1], v[2], 6) * meshgrid(v, w) + random.default_rng(1):normal(v, abs(v)) + random.default_rng(1):permutation(v)
v | convolve(v, v[{ { 1, 3 } }], "same") + convolve(v, w):sum() + convolve(v, v, "valid") | convolve(x, x[:3], "same") + convolve(x, w).sum() + convolve(x, x, "valid")
m | hstack { m, m * m } * concat({ vstack { m[1], m[3], m[2] }, column_stack { m[{ {}, 1 }], delete(m, 2, 2) } }, 2) + append(m, m):sum()
m | split(m, 2, 2)[2] * array_split(m, 3, 2)[1] + unstack(m)[2][3] * flatten(m)[5] + rot90(m, 2)[{ "...", { 1, 2 } }] * atleast_2d(atleast_1d(m[{ 1, 1 }]))
m | sliding_window_view(m, { 2, 3 }):prod { 3, 4 } * (permute_dims(m, { 2, 1 }) * matrix_transpose(m) * broadcast_arrays(m[1], m).mT):sum()
m | (function(y, i, j) y[{ i, j }] = y[{ j, i }] ^ 2; put_along_axis(y, { { 1 }, { 4 }, { 2 } }, m[1][2]); return y end)(m * 2, array { 1, 3 }, array { 2, 2 })
m | scatter_max(m * 2, { 1, 3, 1 }, m * m) * scatter_min(copy(w), { 2, 2, 3 }, m + 1) | (x * 2).at[array([0, 2, 0])].max(x * x) * w.at[array([1, 1, 2])].min(x + 1)
m | cummax(m, 2) * cummin(m, 1) + cumulative_sum(m, { axis = 1 }) + cumulative_prod(m[1]) + topk(m, 4) * partition(m, 2) + gpu.select({ m:gt(0) }, { m * m }, m)
m | logsumexp(m, 1) * ptp(m, 1) + average(m, 1, m * m) + percentile(m, 30, 1) | special.logsumexp(x, 0) * ptp(x, 0) + average(x, 0, x * x) + percentile(x, 30, 0)
v | nanmedian(v) * unique_values(v) + unique_counts(v) + unique_inverse(v) + unique_all(v) + correlate(v, v, "same") + unwrap(v * 9)
p | erfinv(p) * rsqrt(p) + logspace(p[1], p[2], 6) + geomspace(p[3], 2, 6) | special.erfinv(x) / sqrt(x) + logspace(x[0], x[1], 6) + geomspace(x[2], 2, 6)
v | gradient(v, cumsum(v * v + 1)) * trapezoid(v, v * w) + polyval(polyfit(v, v * w, 2, { w = v + 2 }), v)
b | einsum("bij,bjk,ck->cik", b, b, b[1]) + einsum("bii->i", b) | einsum("bij,bjk,ck->cik", x, x, x[0]) + einsum("bii->i", x)
c | kron(c[1], c[2]):reshape(3, 3) * cross(c, c.T) + vecdot(c, c) * tensordot(c, c, 1) | kron(x[0], x[1]).reshape(3, 3) * cross(x, x.T) + vecdot(x, x) * tensordot(x, x, 1)
s | linalg.expm(3 * s) + linalg.matrix_power(s, 3) * linalg.cond(s) + linalg.cond(s, 1) + linalg.eigvalsh(s) * linalg.svdvals(s)
s | linalg.matrix_norm(s) * linalg.vector_norm(s, { ord = 3 }) + linalg.trace(s) * linalg.diagonal(s) + linalg.solve_triangular(s, s * s) + select(2, linalg.slogdet(s))
c | linalg.slogdet(c) * select(2, linalg.slogdet(c)) + linalg.solve_triangular(c, c[1], "C", true) + select(2, linalg.lu(c)) * select(3, linalg.lu(c))
m | linalg.lu(m, true):sum() * select(3, linalg.lu(m)) + select(2, linalg.lu(m.T)).T
c | linalg.eigvals(c) + abs(select(2, linalg.eig(c)))
s | linalg.eigvals(s):abs() + abs(select(2, linalg.eig(s)))
m | fft.dct(m) * fft.idct(m, 1, { norm = "ortho" }) + fft.idct(m) + fft.dct(m, 4, { axis = 1 }) + fft.irfft2(fft.rfft2(m) ^ 2) * fft.ifft2(fft.fft2(m) ^ 2) + fft.hfft(fft.ihfft(m) ^ 2)
m | ndimage.correlate(m, m[{ { 1, 2 }, { 1, 2 } }]) * ndimage.convolve(m, { { 0, 1 } }, { mode = "constant", cval = m[{ 1, 1 }] }) + ndimage.gaussian_filter(m, 0.3) + ndimage.uniform_filter(m, 2)
m | ndimage.sobel(m) * ndimage.laplace(m) + ndimage.median_filter(m, 2) * ndimage.minimum_filter(m, 2) + ndimage.maximum_filter(m, 2)
m | ndimage.map_coordinates(m, { w + m, w - m }, { order = 1, mode = "nearest" }) + ndimage.map_coordinates(w, { w + m, w - m }, { mode = "mirror", prefilter = false })
m | ndimage.zoom(m, 1.3, { order = 1 }):sum() * ndimage.rotate(m, 20 * m[{ 1, 1 }], { reshape = false, order = 1 }) + ndimage.affine_transform(m, m[{ { 1, 2 }, { 1, 3 } }] + 0.7, { order = 1 })
v | (function(A) return (A * v[1] - A.T):matmul(A):matmul(v[{ { 1, 3 } }]) + A:diagonal() + sparse.kron(A, sparse.diags(v)):todense():sum() end)(sparse.coo(v, { 1, 3, 2, 1, 3, 1 }, { 1, 3, 2, 2, 1, 1 }, { 3, 3 }))
s | sparse.bicgstab(sparse.from_dense(s + 3 * eye(3)), s[1], { rtol = 1e-14 }) + sparse.cg(sparse.csr(s[2] + 2, { 1, 2, 3 }, { 1, 2, 3, 4 }, { 3, 3 }), s[3], { rtol = 1e-14 })
m | cov(m) + corrcoef(m) * (1 - eye(3)) | cov(x) + corrcoef(x) * (1 - eye(3))
m | matmul(m, m.T) + matmul(m[1], m.T) * matmul(m, m[2]) + matmul(m[1], m[2]) | x @ x.T + (x[0] @ x.T) * (x @ x[1]) + x[0] @ x[1]
b | matmul(b, b) + matmul(b[1], b) + matmul(b, b[2]) + matmul(b, b[{ 1, 1 }]):expand_dims(2) + matmul(b[{ 1, 2 }], b):sum() | x@x + x[0]@x + x@x[1] + (x@x[0,0])[:, None] + (x[0,1]@x).sum()
c | dot(c, c.H) + vdot(c, c.T) * trace(c) + outer(c[1], c[2]) + dot(c, c[1]) | x @ x.conj().T + vdot(x, x.T)*trace(x) + outer(x[0], x[1]) + x @ x[0]
m | linalg.norm(m) + linalg.norm(m, 1, 2) * linalg.norm(m, 3, 2) + linalg.norm(m, inf) + linalg.norm(m, 2, 2) | linalg.norm(x) + linalg.norm(x, 1, 1)*linalg.norm(x, 3, 1) + linalg.norm(x, inf) + linalg.norm(x, 2, 1)
c | linalg.norm(c) + linalg.norm(c, 2) * linalg.norm(c, "nuc") | linalg.norm(x) + linalg.norm(x, 2) * linalg.norm(x, "nuc")
b | linalg.solve(b, b[1].T) + linalg.inv(b) * linalg.det(b[2]) + linalg.solve(b, b[{ 1, 1 }]):sum() | linalg.solve(x, x[0].T[None]) + linalg.inv(x)*linalg.det(x[1]) + linalg.solve(x, x[0,0]).sum()
c | linalg.solve(c, c[1]:conj()) + linalg.inv(c) * linalg.det(c) | linalg.solve(x, x[0].conj()) + linalg.inv(x) * linalg.det(x)
s | linalg.cholesky(matmul(s, s.T)) | linalg.cholesky(x @ x.T)
c | linalg.cholesky(matmul(c, c.H), { upper = true }) | linalg.cholesky(x @ x.conj().T).conj().T
b | linalg.cholesky(b + 5 * eye(3)) + linalg.eigh(b, "U"):expand_dims(2)
c | (function(e, u) return e + matmul(u * exp(e), u.H) end)(linalg.eigh(c + c.H)) | (lambda e, u: e + (u * exp(e)) @ u.conj().T)(*linalg.eigh(x + x.conj().T))
t | concatenate { linalg.qr(t) } + linalg.qr(t, "r"):sum() | concatenate(linalg.qr(x)) + linalg.qr(x, "r").sum()
m | concatenate({ linalg.qr(m) }, 2)
d | concatenate { linalg.qr(d) } | concatenate(linalg.qr(x))
d | concatenate({ linalg.qr(d.T) }, 2)
t | (function(q, r) return matmul(q[{ {}, { 4 } }], q[{ {}, { 4 } }].T) + r:sum() end)(linalg.qr(t, "complete"))
t | (function(u, e, vh) return matmul(u * e * e, vh) end)(linalg.svd(t, false)) | (lambda u, e, vh: (u * e * e) @ vh)(*linalg.svd(x, False))
d | (function(u, e, vh) return matmul(u * exp(e), vh) end)(linalg.svd(d.T, false)) | (lambda u, e, vh: (u * exp(e)) @ vh)(*linalg.svd(x.T, False))
d | (function(u, e) return matmul(u * array { 1, 2, 5, 5 }, u.H) + e:sum() end)(linalg.svd(d))
b | linalg.svd(b, { compute_uv = false }) | linalg.svd(x, compute_uv=False)
d | linalg.pinv(d) + linalg.pinv(d.T, 1e-9).T | linalg.pinv(x) + linalg.pinv(x.T).T
t | (function(x, r, _, e) return x + r + e end)(linalg.lstsq(t, sin(t[{ {}, 1 }]))) | (lambda a, r, _, e: a + r + e)(*linalg.lstsq(x, sin(x[:, 0])))
m | linalg.lstsq(m, m * m) + linalg.lstsq(m, w, 1e-9)
z | fft.fft(z) * fft.ifft(z, { norm = "ortho" }) + fft.fft(z, 9):sum() + fft.fftshift(z) * fft.ifftshift(z) | fft.fft(x)*fft.ifft(x, norm="ortho") + fft.fft(x, 9).sum() + fft.fftshift(x)*fft.ifftshift(x)
m | fft.rfft(m) + fft.rfft(m, 5) + fft.rfftn(m) + fft.fftn(m)[{ {}, { 1, 3 } }] | fft.rfft(x) + fft.rfft(x, 5) + fft.rfftn(x) + fft.fftn(x)[:, :3]
c | fft.irfft(c) + fft.irfft(c, 5)[{ {}, { 2 } }] + fft.irfftn(c) + fft.ifftn(c, { 3, 4 })
b | fft.irfftn(fft.rfftn(b) ^ 2, { 2, 3, 3 }) + fft.irfft(fft.rfft(b, nil, 1), nil, 1)
]==]

local SHAPES = {
    v = { 6 }, p = { 6 }, z = { 6 }, m = { 3, 4 }, t = { 5, 3 }, s = { 3, 3 }, b = { 2, 3, 3 }, c = { 3, 3 }, d = { 4, 2 },
}

local cases = {}

-- Numbers that spec/grad/record_jax.lua can make too.
function cases.pattern(shape, phase, is_complex)
    local size, list = 1, {}
    for _, extent in ipairs(shape) do
        size = size * extent
    end
    for k = 1, size do
        local re = math.sin(k * k * 0.9 + phase)
        list[k] = is_complex and gpu.complex(re, math.cos(k * 2.3 + phase)) or re
    end
    return gpu.array(list):reshape(shape)
end

function cases.input(name)
    local x = cases.pattern(SHAPES[name], 1, ("zcd"):find(name) ~= nil)
    return gpu.eval(name == "p" and 0.5 + 0.4 * x or x)
end

for line in TABLE:gmatch "[^\n]+" do
    local name, text = line:match "^(%a) | (.*)"
    local expression, in_jax = text:match "^(.-) | (.*)"
    local scope = setmetatable({ select = select, gpu = gpu }, { __index = function(_, key) return rawget(gpu, key) end })
    local chunk = assert(load(("local %s, w = ... return (%s)"):format(name, expression or text), "=case", "t", scope))
    cases[#cases + 1] = {
        input = name, text = expression or text, in_jax = in_jax,
        fn = function(x) return chunk(x, 1.5 + cases.pattern(SHAPES[name], 2)) end,
    }
end

return cases
