// The modes in which an index, which counts from 1, becomes a position from 0.
#ifndef GPUOPS_INDICES_CUH
#define GPUOPS_INDICES_CUH

#include "gpuops/prelude.cuh"

namespace gpuops::indices {

typedef long long offset_t;
typedef unsigned long long magnitude_t;

// A bad index gives a position that is outside the array too.
struct Raise {
    template <class I> static GPUOPS_INLINE offset_t position(I index, offset_t extent) {
        return offset_t(magnitude_t(index) + (index > 0 ? -1 : extent));
    }
};

// For indices that have passed a check. A finalizer may have changed them since.
struct Checked {
    template <class I> static GPUOPS_INLINE offset_t position(I index, offset_t extent) {
        magnitude_t found = Raise::position(index, extent);
        return found < magnitude_t(extent) ? found : 0;
    }
};

struct Clip {
    template <class I> static GPUOPS_INLINE offset_t position(I index, offset_t extent) {
        if (index < 1)
            return 0;
        return magnitude_t(index) > magnitude_t(extent) ? extent - 1 : offset_t(index) - 1;
    }
};

struct Wrap {
    template <class I> static GPUOPS_INLINE offset_t position(I index, offset_t extent) {
        magnitude_t distance = index > 0 ? magnitude_t(index) - 1 : -magnitude_t(index);
        if (distance >= magnitude_t(extent))
            distance %= extent;
        return index > 0 ? distance : extent - 1 - distance;
    }
};

// Divides by the number whose reciprocal indexed.lua has worked out.
GPUOPS_INLINE offset_t divided(offset_t dividend, offset_t multiplier, int shift) {
    return __umul64hi(magnitude_t(dividend) << 1, multiplier) >> shift;
}

} // namespace gpuops::indices

#endif
