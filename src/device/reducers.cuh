// The built-in reductions. A reducer has neutral(), combine(a, b) and finish(a, outputs...).
#ifndef GPUOPS_REDUCERS_CUH
#define GPUOPS_REDUCERS_CUH

#include "gpuops/operators.cuh"

namespace gpuops {
namespace reducers {

template <class T> struct Plain {
    template <class Out> GPUOPS_INLINE void finish(T total, Out &out) const {
        out = cast<Out>(total);
    }
};

template <class T> struct Sum : Plain<T> {
    GPUOPS_INLINE T neutral() const {
        return cast<T>(0);
    }
    GPUOPS_INLINE T combine(T a, T b) const {
        return op::add(a, b);
    }
};

template <class T> struct Product : Plain<T> {
    GPUOPS_INLINE T neutral() const {
        return cast<T>(1);
    }
    GPUOPS_INLINE T combine(T a, T b) const {
        return op::multiply(a, b);
    }
};

template <class T> struct Mean {
    double count;
    GPUOPS_INLINE T neutral() const {
        return cast<T>(0);
    }
    GPUOPS_INLINE T combine(T a, T b) const {
        return op::add(a, b);
    }
    template <class Out> GPUOPS_INLINE void finish(T total, Out &out) const {
        out = cast<Out>(cast<promote_t<T, double>>(total) / count);
    }
};

// A term of a mean, and the same so much smaller that no array's sum of such terms overflows.
template <class T> struct Guarded { T plain, scaled; };

template <class T> GPUOPS_INLINE Guarded<sum_t<T>> guard(T value) {
    const sum_t<T> term = cast<sum_t<T>>(value);
    return {term, term * real_t<sum_t<T>>(0x1p-48)};
}

// For a mean that the host does not see, and so cannot compute again if it overflows.
template <class T> struct GuardedMean {
    double count;
    GPUOPS_INLINE Guarded<T> neutral() const {
        return {cast<T>(0), cast<T>(0)};
    }
    GPUOPS_INLINE Guarded<T> combine(Guarded<T> a, Guarded<T> b) const {
        return {op::add(a.plain, b.plain), op::add(a.scaled, b.scaled)};
    }
    template <class Out> GPUOPS_INLINE void finish(Guarded<T> total, Out &out) const {
        const bool fits = op::isfinite(total.plain);
        const T mean = (fits ? total.plain : total.scaled) / real_t<T>(count);
        out = cast<Out>(mean * real_t<T>(fits ? 1 : 0x1p48));
    }
};

// The far end of T's order: nothing is beyond it in the direction of `sign`.
template <class T> struct Extreme {
    static GPUOPS_INLINE T toward(double sign) {
        return cast<T>(sign * INFINITY);
    }
};
template <> struct Extreme<bool> {
    static GPUOPS_INLINE bool toward(double sign) {
        return sign > 0;
    }
};
template <class T> struct Extreme<complex<T>> {
    static GPUOPS_INLINE complex<T> toward(double sign) {
        return complex<T>(Extreme<T>::toward(sign), Extreme<T>::toward(sign));
    }
};

template <class T> struct Minimum : Plain<T> {
    GPUOPS_INLINE T neutral() const {
        return Extreme<T>::toward(1);
    }
    GPUOPS_INLINE T combine(T a, T b) const {
        return op::minimum(a, b);
    }
};

template <class T> struct Maximum : Plain<T> {
    GPUOPS_INLINE T neutral() const {
        return Extreme<T>::toward(-1);
    }
    GPUOPS_INLINE T combine(T a, T b) const {
        return op::maximum(a, b);
    }
};

// One instruction, where a GPU has it.
#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 800
template <> GPUOPS_INLINE float Minimum<float>::combine(float a, float b) const {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

template <> GPUOPS_INLINE float Maximum<float>::combine(float a, float b) const {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#endif

template <class T> struct Located {
    T value;
    long long position;
};

template <class T> GPUOPS_INLINE Located<T> locate(T value, long long position) {
    return {value, position};
}

// A NaN beats every number, and the earlier of equals wins.
template <class T, int Sign> struct PositionOfExtreme {
    GPUOPS_INLINE Located<T> neutral() const {
        return {Extreme<T>::toward(-Sign), 0x7fffffffffffffffLL};
    }
    template <class V> static GPUOPS_INLINE bool beats(V a, V b) {
        // A real NaN fails every comparison, but a complex one may pass by its other part.
        bool is_within = Sign > 0 ? op::less_equal(a, b) : op::greater_equal(a, b);
        return (!is_within | (traits::is_complex<V> && op::isnan(a))) & !op::isnan(b);
    }
    GPUOPS_INLINE Located<T> combine(Located<T> a, Located<T> b) const {
        bool later =
            beats(b.value, a.value) | (!beats(a.value, b.value) & (b.position < a.position));
        return {later ? b.value : a.value, later ? b.position : a.position};
    }
    GPUOPS_INLINE bool outranks(Located<T> a, Located<T> b) const {
        return Sign > 0 ? op::greater(a.value, b.value) : op::less(a.value, b.value);
    }
    GPUOPS_INLINE Located<T> combine_in_order(Located<T> a, Located<T> b) const {
        bool later = beats(b.value, a.value);
        return {later ? b.value : a.value, later ? b.position : a.position};
    }
    // Combined in order, nothing replaces the neutral value if all the elements equal it.
    GPUOPS_INLINE void finish(Located<T> best, long long &position) const {
        position = best.position == neutral().position ? 1 : best.position;
    }
};

template <class T> using PositionOfMinimum = PositionOfExtreme<T, -1>;
template <class T> using PositionOfMaximum = PositionOfExtreme<T, 1>;

} // namespace reducers
} // namespace gpuops

#endif
