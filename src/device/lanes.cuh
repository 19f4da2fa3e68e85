// The few elements, or lanes, that a thread works on at once. Every generated kernel is written in
// these terms, whichever skeleton runs it.
#ifndef GPUOPS_LANES_CUH
#define GPUOPS_LANES_CUH

#include "gpuops/prelude.cuh"

#ifdef __CUDACC_RTC__
#define GPUOPS_INDEPENDENT _Pragma("unroll")
#elif defined(__clang__)
#define GPUOPS_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define GPUOPS_INDEPENDENT _Pragma("GCC ivdep")
#endif

// A host ignores GPUOPS_UNROLL, since it would take long to compile. GPUOPS_UNROLL_ANYWHERE is for
// the few short loops that repay it there.
#ifdef __CUDACC_RTC__
#define GPUOPS_UNROLL_ANYWHERE GPUOPS_UNROLL
#define GPUOPS_NO_UNROLL _Pragma("unroll 1")
#define GPUOPS_COPY_BYTES memcpy
#else
#define GPUOPS_UNROLL_ANYWHERE _Pragma("GCC unroll 8")
#define GPUOPS_NO_UNROLL
#define GPUOPS_COPY_BYTES __builtin_memcpy
#endif

// For text without effects. Lanes past the end of the data repeat the first element, so every
// element goes through the same instructions.
#define GPUOPS_ALL_LANES(lane, lanes) GPUOPS_INDEPENDENT for (int lane = 0; lane < (lanes); ++lane)

// For text that must run exactly once for each element.
#ifdef __CUDACC_RTC__
#define GPUOPS_LIVE_LANES(lane, lanes, live)                                                       \
    GPUOPS_UNROLL for (int lane = 0; lane < (lanes); ++lane) if (lane < (live))
#else
#define GPUOPS_LIVE_LANES(lane, lanes, live) for (long long lane = 0; lane < (live); ++lane)
#endif

namespace gpuops {

template <class T> GPUOPS_INLINE T zero() {
    return T();
}

// How a general kernel takes an input that may be a scalar.
template <class T> GPUOPS_INLINE T either(bool is_scalar, T scalar, T element) {
    return is_scalar ? scalar : element;
}

template <class T, int Count> struct Lanes {
    T at[Count];
    GPUOPS_INLINE T &operator[](long long lane) {
        return at[lane];
    }
    GPUOPS_INLINE const T &operator[](long long lane) const {
        return at[lane];
    }
};

// Lanes that stay in the array's own memory when they lie there side by side.
template <class T, int Count> struct Window {
    T *at;
    Lanes<T, Count> spare;
    GPUOPS_INLINE T &operator[](long long lane) const {
        return at[lane];
    }
};

// Positions kept as a formula, so that the compiler can see through `x[i]`.
struct Ramp {
    long long first, step;
    GPUOPS_INLINE long long operator[](long long lane) const {
        return first + lane * step;
    }
};

} // namespace gpuops

#endif
