// CuPy's types for a `raw` array and for `_ind`, whose number of axes is known when compiling.
#pragma once

#include "gpuops/prelude.cuh"

namespace cupy::type_traits {
template <bool Condition, class A, class B>
using conditional = gpuops::traits::Choose<Condition, A, B>;
template <bool Condition, class T = void> using enable_if = gpuops::traits::OnlyIf<Condition, T>;
template <class A, class B> struct is_same {
    static constexpr bool value = gpuops::traits::same<A, B>;
};
} // namespace cupy::type_traits

// Strides count bytes. The members lie as schedule/lower.c writes them.
template <class T, int Axes, bool Contiguous = false, bool NarrowIndex = false> class CArray {
    T *first;
    ptrdiff_t count, extents[Axes > 0 ? Axes : 1], steps[Axes > 0 ? Axes : 1];

    template <class Position> GPUOPS_INLINE T *locate(const Position *positions) const {
        char *address = (char *)first;
        for (int axis = 0; axis < Axes; ++axis)
            address += steps[axis] * ptrdiff_t(positions[axis]);
        return (T *)address;
    }

    GPUOPS_INLINE T *locate_flat(ptrdiff_t flat) const {
        if (Contiguous)
            return first + flat;
        char *address = (char *)first;
        for (int axis = Axes - 1; axis > 0; flat /= extents[axis--])
            address += flat % extents[axis] * steps[axis];
        return (T *)(address + flat * steps[0]);
    }

  public:
    static constexpr int ndim = Axes;
    static constexpr bool c_contiguous = Contiguous;
    typedef gpuops::traits::choose<NarrowIndex, int, ptrdiff_t> index_t;

    GPUOPS_INLINE ptrdiff_t size() const {
        return count;
    }
    GPUOPS_INLINE const ptrdiff_t *shape() const {
        return extents;
    }
    GPUOPS_INLINE const ptrdiff_t *strides() const {
        return steps;
    }
    GPUOPS_INLINE T *data() const {
        return first;
    }

    GPUOPS_INLINE T &operator[](ptrdiff_t flat) {
        return *locate_flat(flat);
    }
    GPUOPS_INLINE const T &operator[](ptrdiff_t flat) const {
        return *locate_flat(flat);
    }
    template <class Position>
    GPUOPS_INLINE T &operator[](const Position (&positions)[Axes > 0 ? Axes : 1]) {
        return *locate(positions);
    }
    template <class Position>
    GPUOPS_INLINE const T &operator[](const Position (&positions)[Axes > 0 ? Axes : 1]) const {
        return *locate(positions);
    }
};

// A shape, and a position along each of its axes.
template <int Axes> class CIndexer {
    ptrdiff_t extents[Axes > 0 ? Axes : 1], positions[Axes > 0 ? Axes : 1];

    template <class Flat> GPUOPS_INLINE void unravel(Flat flat) {
        for (int axis = Axes - 1; axis > 0; flat /= Flat(extents[axis--]))
            positions[axis] = flat % Flat(extents[axis]);
        positions[0] = flat;
    }

  public:
    static constexpr int ndim = Axes;
    typedef ptrdiff_t index_t[Axes > 0 ? Axes : 1];

    template <class... Extents>
    GPUOPS_INLINE explicit CIndexer(Extents... given) : extents{ptrdiff_t(given)...}, positions{} {}

    GPUOPS_INLINE ptrdiff_t size() const {
        ptrdiff_t count = 1;
        for (int axis = 0; axis < Axes; ++axis)
            count *= extents[axis];
        return count;
    }
    GPUOPS_INLINE const ptrdiff_t *shape() const {
        return extents;
    }
    GPUOPS_INLINE const index_t &get() const {
        return positions;
    }
    // Dividing in 32 bits is several times quicker on a GPU.
    GPUOPS_INLINE void set(ptrdiff_t flat) {
        size() <= UINT_MAX ? unravel(unsigned(flat)) : unravel(flat);
    }
};

#define CUPY_FOR(position, count)                                                                  \
    for (ptrdiff_t position = ptrdiff_t(blockIdx.x) * blockDim.x + threadIdx.x;                    \
         position < (count); position += ptrdiff_t(blockDim.x) * gridDim.x)

// Division that rounds down, and gives 0 for an integer divided by 0.
template <class A, class B> GPUOPS_INLINE auto _floor_divide(A a, B b) {
    typedef decltype(a / b) Quotient;
    if constexpr (gpuops::traits::is_float<Quotient>)
        return Quotient(floor(a / b));
    else
        return b == 0 ? Quotient(0) : Quotient(a / b - (a % b != 0 && (a < 0) != (b < 0)));
}
