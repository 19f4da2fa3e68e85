// The vector types. Widths up to 4 are CUDA's, which the host imitates; 8 and 16 live in `vec`.
#pragma once

#include "gpuops/prelude/language.cuh"

// clang-format off
#define GPUOPS_VECTOR_ELEMENTS(X)                                                                  \
    X(char, signed char) X(uchar, unsigned char) X(short, short) X(ushort, unsigned short)         \
    X(int, int) X(uint, unsigned int) X(long, long) X(ulong, unsigned long) X(float, float)        \
    X(double, double)
// clang-format on

#define GPUOPS_FIRST_EIGHT_COMPONENTS                                                              \
    union {                                                                                        \
        T s0, x;                                                                                   \
    };                                                                                             \
    union {                                                                                        \
        T s1, y;                                                                                   \
    };                                                                                             \
    union {                                                                                        \
        T s2, z;                                                                                   \
    };                                                                                             \
    union {                                                                                        \
        T s3, w;                                                                                   \
    };                                                                                             \
    T s4, s5, s6, s7

namespace gpuops::vectors {

template <class T> struct Of1 { T x; };
template <class T> struct alignas(2 * sizeof(T)) Of2 { T x, y; };
template <class T> struct Of3 { T x, y, z; };
template <class T> struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Of4 { T x, y, z, w; };
template <class T> struct alignas(sizeof(T) == 1 ? 8 : 16) Of8 { GPUOPS_FIRST_EIGHT_COMPONENTS; };
template <class T> struct alignas(16) Of16 {
    GPUOPS_FIRST_EIGHT_COMPONENTS, s8, s9, s10, s11, s12, s13, s14, s15;
};

} // namespace gpuops::vectors

// Components left out are 0. The type is a template parameter so that it is made only if used.
#define GPUOPS_VECTOR(name, T, width, Vector)                                                      \
    using name##width = Vector;                                                                    \
    template <class V = Vector, class... Parts>                                                    \
    GPUOPS_INLINE constexpr V make_##name##width(Parts... parts) {                                 \
        return {static_cast<T>(parts)...};                                                         \
    }
#define GPUOPS_OWN_VECTOR(name, T, width)                                                          \
    GPUOPS_VECTOR(name, T, width, gpuops::vectors::Of##width<T>)

#ifdef __CUDACC_RTC__
// CUDA 13 deprecates double4 and long4 for twins that name their alignment.
#pragma nv_diag_suppress 1444
#define GPUOPS_CUDA_VECTOR(name, T, width) GPUOPS_VECTOR(name, T, width, ::name##width)
#else
#define GPUOPS_IMITATE_CUDA(name, T)                                                               \
    GPUOPS_OWN_VECTOR(name, T, 1)                                                                  \
    GPUOPS_OWN_VECTOR(name, T, 2) GPUOPS_OWN_VECTOR(name, T, 3) GPUOPS_OWN_VECTOR(name, T, 4)
GPUOPS_VECTOR_ELEMENTS(GPUOPS_IMITATE_CUDA)
GPUOPS_IMITATE_CUDA(longlong, long long)
GPUOPS_IMITATE_CUDA(ulonglong, unsigned long long)
#define GPUOPS_CUDA_VECTOR(name, T, width) using ::name##width, ::make_##name##width;
#endif

#define GPUOPS_ALL_WIDTHS(name, T)                                                                 \
    GPUOPS_CUDA_VECTOR(name, T, 2)                                                                 \
    GPUOPS_CUDA_VECTOR(name, T, 3)                                                                 \
    GPUOPS_CUDA_VECTOR(name, T, 4) GPUOPS_OWN_VECTOR(name, T, 8) GPUOPS_OWN_VECTOR(name, T, 16)

namespace vec {
GPUOPS_VECTOR_ELEMENTS(GPUOPS_ALL_WIDTHS)
}
