---@meta
-- Elementwise functions. Each gives an array, or a Lua value when every operand is one.
-- luacheck: no unused

---@class gpuops
local gpu = {}

---The options of every elementwise function.
---@class gpuops.ElementwiseOptions
---@field out? gpuops.Array Where to write the result
---@field dtype? gpuops.DtypeLike The dtype to compute in

---`-x`.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.negative(x, options) end

---A copy of x.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.positive(x, options) end

----1, 0 or 1 by the sign of x.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.sign(x, options) end

---`x * x`.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.square(x, options) end

---`1 / x`.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.reciprocal(x, options) end

---The magnitude of x.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.abs(x, options) end

---The magnitude of x, as a float.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.fabs(x, options) end

---`~x`: the bits flipped, or the opposite truth.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.invert(x, options) end

---Whether x is zero.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.logical_not(x, options) end

---Whether x is NaN.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.isnan(x, options) end

---Whether x is infinite.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.isinf(x, options) end

---Whether x is neither NaN nor infinite.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.isfinite(x, options) end

---Whether the sign bit of x is set.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.signbit(x, options) end

---`x` rounded down.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.floor(x, options) end

---`x` rounded up.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.ceil(x, options) end

---`x` rounded towards zero.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.trunc(x, options) end

---`x` rounded to the nearest integer, with halves to the even one.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.rint(x, options) end

---The square root.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.sqrt(x, options) end

---The cube root.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.cbrt(x, options) end

---The exponential of x.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.exp(x, options) end

---2 to the power x.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.exp2(x, options) end

---`exp(x) - 1`, accurate near 0.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.expm1(x, options) end

---The natural logarithm.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.log(x, options) end

---The logarithm to base 2.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.log2(x, options) end

---The logarithm to base 10.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.log10(x, options) end

---`log(1 + x)`, accurate near 0.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.log1p(x, options) end

---The sine of an angle in radians.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.sin(x, options) end

---The cosine of an angle in radians.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.cos(x, options) end

---The tangent of an angle in radians.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.tan(x, options) end

---The inverse sine.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.arcsin(x, options) end

---The inverse cosine.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.arccos(x, options) end

---The inverse tangent.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.arctan(x, options) end

---The hyperbolic sine.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.sinh(x, options) end

---The hyperbolic cosine.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.cosh(x, options) end

---The hyperbolic tangent.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.tanh(x, options) end

---The inverse hyperbolic sine.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.arcsinh(x, options) end

---The inverse hyperbolic cosine.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.arccosh(x, options) end

---The inverse hyperbolic tangent.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.arctanh(x, options) end

---Degrees as radians.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.deg2rad(x, options) end

---Radians as degrees.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.rad2deg(x, options) end

---The error function.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.erf(x, options) end

---`1 - erf(x)`, accurate for large x.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.erfc(x, options) end

---The logarithm of the gamma function's magnitude.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.lgamma(x, options) end

---The gap between x and the next float away from zero.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.spacing(x, options) end

---The real part.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.real(x, options) end

---The imaginary part.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.imag(x, options) end

---The complex conjugate.
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.conj(x, options) end

---The phase in radians, or in degrees with `deg`.
---@param x gpuops.ArrayLike
---@param deg? boolean|{ deg: boolean?, out: gpuops.Array?, dtype: gpuops.DtypeLike? }
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.angle(x, deg, options) end

---`x + y`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.add(x, y, options) end

---`x - y`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.subtract(x, y, options) end

---`x * y`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.multiply(x, y, options) end

---`x / y`, as a float.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.divide(x, y, options) end

---`x // y`; integers divided by zero give 0.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.floor_divide(x, y, options) end

---`x % y`, with the sign of y.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.remainder(x, y, options) end

---`x ^ y`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.power(x, y, options) end

---The remainder of x / y, with the sign of x.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.fmod(x, y, options) end

---The greatest common divisor.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.gcd(x, y, options) end

---The least common multiple.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.lcm(x, y, options) end

---`x & y`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.bitwise_and(x, y, options) end

---`x | y`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.bitwise_or(x, y, options) end

---`x ~ y`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.bitwise_xor(x, y, options) end

---`x << y`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.left_shift(x, y, options) end

---`x >> y`, keeping the sign.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.right_shift(x, y, options) end

---Whether x == y.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.equal(x, y, options) end

---Whether x ~= y.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.not_equal(x, y, options) end

---Whether x < y.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.less(x, y, options) end

---Whether x <= y.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.less_equal(x, y, options) end

---Whether x > y.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.greater(x, y, options) end

---Whether x >= y.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.greater_equal(x, y, options) end

---Short for `equal`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.eq(x, y, options) end

---Short for `not_equal`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.ne(x, y, options) end

---Short for `less`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.lt(x, y, options) end

---Short for `less_equal`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.le(x, y, options) end

---Short for `greater`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.gt(x, y, options) end

---Short for `greater_equal`.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.ge(x, y, options) end

---Whether neither is zero.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.logical_and(x, y, options) end

---Whether either is not zero.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.logical_or(x, y, options) end

---Whether just one is not zero.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.logical_xor(x, y, options) end

---The lesser; NaN wins.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.minimum(x, y, options) end

---The greater; NaN wins.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.maximum(x, y, options) end

---The lesser, skipping NaN.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.fmin(x, y, options) end

---The greater, skipping NaN.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.fmax(x, y, options) end

---`log(exp(x) + exp(y))`, without overflow.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.logaddexp(x, y, options) end

---`log2(2 ^ x + 2 ^ y)`, without overflow.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.logaddexp2(x, y, options) end

---`sqrt(x ^ 2 + y ^ 2)`, without overflow.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.hypot(x, y, options) end

---The angle whose tangent is y / x, in the right quadrant.
---@param y gpuops.ArrayLike
---@param x gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.arctan2(y, x, options) end

---0 where x is negative, y where it is zero, and 1 elsewhere.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.heaviside(x, y, options) end

---The magnitude of x with the sign of y.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.copysign(x, y, options) end

---The float next to x in the direction of y.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.nextafter(x, y, options) end

---`x` times 2 to the power y.
---@param x gpuops.ArrayLike
---@param y gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.ldexp(x, y, options) end

---The complex number with those real and imaginary parts.
---@param re gpuops.ArrayLike
---@param im gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.make_complex(re, im, options) end

---The complex number with that amplitude, and that phase in radians.
---@param amplitude gpuops.ArrayLike
---@param phase gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.polar(amplitude, phase, options) end

---`x` where the condition holds, and y elsewhere. With only a condition, `nonzero`.
---@param condition gpuops.ArrayLike
---@param x? gpuops.ArrayLike
---@param y? gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.where(condition, x, y, options) end

---`x` kept between two bounds, which are also named `a_min` and `a_max`.
---@param x gpuops.ArrayLike
---@param min? gpuops.ArrayLike
---@param max? gpuops.ArrayLike
---@param options? gpuops.ElementwiseOptions
---@return any
function gpu.clip(x, min, max, options) end

---Another name for `abs`.
gpu.absolute = gpu.abs

---Another name for `conj`.
gpu.conjugate = gpu.conj

---Another name for `divide`.
gpu.true_divide = gpu.divide

---Another name for `remainder`.
gpu.mod = gpu.remainder

---Another name for `power`.
gpu.pow = gpu.power

---Another name for `arcsin`.
gpu.asin = gpu.arcsin

---Another name for `arccos`.
gpu.acos = gpu.arccos

---Another name for `arctan`.
gpu.atan = gpu.arctan

---Another name for `arctan2`.
gpu.atan2 = gpu.arctan2

---Another name for `arcsinh`.
gpu.asinh = gpu.arcsinh

---Another name for `arccosh`.
gpu.acosh = gpu.arccosh

---Another name for `arctanh`.
gpu.atanh = gpu.arctanh

---Another name for `rad2deg`.
gpu.degrees = gpu.rad2deg

---Another name for `deg2rad`.
gpu.radians = gpu.deg2rad

---Another name for `invert`.
gpu.bitwise_not = gpu.invert

---Another name for `invert`.
gpu.bitwise_invert = gpu.invert

---Another name for `left_shift`.
gpu.bitwise_left_shift = gpu.left_shift

---Another name for `right_shift`.
gpu.bitwise_right_shift = gpu.right_shift
