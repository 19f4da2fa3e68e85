// The modes in which an index, which counts from 1, becomes a position from 0.
#ifndef GPUOPS_INDICES_CUH
#define GPUOPS_INDICES_CUH

#include "gpuops/prelude.cuh"

namespace gpuops::indices {

typedef long long offset_t;
typedef unsigned long long magnitude_t;

// An unsigned type that holds the size of any such index or extent.
template <class I, class Extent>
using Magnitude = traits::choose<sizeof(I) <= 4 && sizeof(Extent) <= 4, unsigned, magnitude_t>;

// A bad index gives a position that is outside the array too.
struct Raise {
    template <class I, class Extent>
    static GPUOPS_INLINE Magnitude<I, Extent> position(I index, Extent extent) {
        typedef Magnitude<I, Extent> Size;
        return Size(index) + (index > 0 ? Size(-1) : Size(extent));
    }
};

// For indices that have passed a check. A finalizer, or a host, may have changed them since.
struct Checked {
    template <class I, class Extent> static GPUOPS_INLINE Extent position(I index, Extent extent) {
        auto found = Raise::position(index, extent);
        return found < Magnitude<I, Extent>(extent) ? Extent(found) : 0;
    }
};

struct Clip {
    template <class I, class Extent> static GPUOPS_INLINE Extent position(I index, Extent extent) {
        typedef Magnitude<I, Extent> Size;
        if (index < 1)
            return 0;
        return Size(index) > Size(extent) ? extent - 1 : Extent(index) - 1;
    }
};

struct Wrap {
    template <class I, class Extent> static GPUOPS_INLINE Extent position(I index, Extent extent) {
        typedef Magnitude<I, Extent> Size;
        Size distance = index > 0 ? Size(index) - 1 : -Size(index);
        if (distance >= Size(extent))
            distance %= extent;
        return Extent(index > 0 ? distance : extent - 1 - distance);
    }
};

// Leaves the greater or the lesser of the two at the address; NaN is both. Most values lose to what
// a plain load finds, and so need no atomic.
template <bool Greater, class T> GPUOPS_INLINE void atomic_keep(T *address, T value) {
    auto kept = [=](T old) {
        return (Greater ? value > old : value < old) || value != value ? value : old;
    };
    T seen = *address;
    if (seen == seen && kept(seen) != seen)
        atomic::update(address, kept);
}

// Divides by the number whose reciprocal scatter.lua has worked out.
GPUOPS_INLINE offset_t divided(offset_t dividend, offset_t multiplier, int shift) {
    return __umul64hi(magnitude_t(dividend) << 1, multiplier) >> shift;
}

} // namespace gpuops::indices

#endif
