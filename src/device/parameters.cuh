// The types behind `raw` parameters, `_ind` and transformations in a user's kernel.
#ifndef GPUOPS_PARAMETERS_CUH
#define GPUOPS_PARAMETERS_CUH

#include "gpuops/geometry.h"
#include "gpuops/prelude.cuh"
#include "gpuops/random.cuh"

namespace gpuops {

struct Length {
    long long length;
    GPUOPS_INLINE long long size() const {
        return length;
    }
};

template <class T> struct RawContiguous {
    T *data;
    long long length;
    GPUOPS_INLINE long long size() const {
        return length;
    }
    GPUOPS_INLINE T &operator[](long long at) const {
        return data[at];
    }
};

template <class T> struct RawStrided {
    GpuopsRawLayout layout;
    GPUOPS_INLINE long long size() const {
        return layout.size;
    }
    GPUOPS_INLINE T &operator[](long long at) const {
        char *address = layout.data;
        int axis = 0;
        for (; axis + 1 < layout.ndim; ++axis) {
            address += at % layout.extents[axis] * layout.strides[axis];
            at /= layout.extents[axis];
        }
        return *(T *)(address + at * layout.strides[axis]);
    }
};

// An accumulator with the place of its output, and the methods of a reducer that keeps that.
template <class T> struct Placed {
    T value;
    long long place;
};
#define GPUOPS_PLACED_METHODS                                                                      \
    typedef gpuops::Placed<_type_reduce> _Placed;                                                  \
    GPUOPS_INLINE _Placed neutral() const {                                                        \
        return {neutral_value(), 0};                                                               \
    }                                                                                              \
    GPUOPS_INLINE _Placed combine(_Placed a, _Placed b) const {                                    \
        return {combine(a.value, b.value), a.place | b.place};                                     \
    }                                                                                              \
    template <class... _Outputs> GPUOPS_INLINE void finish(_Placed a, _Outputs &...b) const {      \
        finish(a.place, a.value, b...);                                                            \
    }

// What `${port.store_same}` is in a transformation: a call converts its value and stores it.
template <class T> struct StoreInto {
    T &target;
    template <class From = T> GPUOPS_INLINE void operator()(const From &value) const {
        target = cast<T>(value);
    }
};

} // namespace gpuops

// Put around the branches of a conditional; see user/conditionals.h.
template <class T> GPUOPS_INLINE constexpr gpuops::traits::widened<T> _widen(T value) {
    return value;
}

#endif
