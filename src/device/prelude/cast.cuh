// Conversion between dtypes, defined for every value.
#pragma once

#include "gpuops/prelude/complex.cuh"
#include "gpuops/prelude/limits.cuh"

namespace gpuops {

// Floats become integers by truncating and saturating, with NaN as 0. Complex numbers lose their
// imaginary part, except to bool. Any type converts to itself.
template <class To, class From> GPUOPS_INLINE To cast(const From &from) {
    using namespace traits;
    if constexpr (same<To, From>) {
        return from;
    } else if constexpr (is_complex<From> && same<To, bool>) {
        return (from.real() != 0) | (from.imag() != 0);
    } else if constexpr (is_complex<From> && is_real<To>) {
        return cast<To>(from.real());
    } else if constexpr (is_float<From> && is_integral<To> && !same<To, bool>) {
        using Wide = widened<From>;
        constexpr To least = numeric_limits<To>::min(), most = numeric_limits<To>::max();
        Wide value = from;
        // Wide(most) may round up, to the first value that does not fit.
        bool too_large = value >= Wide(most);
        Wide inside = value > Wide(least) ? value : Wide(least);
        To truncated = To((too_large | (value != value)) ? Wide(0) : inside);
        return too_large ? most : truncated;
    } else {
        return To(from);
    }
}

} // namespace gpuops
