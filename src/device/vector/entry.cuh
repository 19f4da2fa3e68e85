// How a host thread enters a generated kernel, to run a range of its blocks.
#ifndef GPUOPS_VECTOR_ENTRY_CUH
#define GPUOPS_VECTOR_ENTRY_CUH

#include "gpuops/vector/runs.cuh"

namespace gpuops {

template <class T, int Count> using Held = Window<T, Count>;

template <class Plan, class Scalars> struct Parameters {
    const typename Plan::Schedule &schedule;
    const Geometry<Plan> &geometry;
    const Scalars &scalars;
    long long first_block, end_block;
};

template <class Kernel> using Call = Parameters<typename Kernel::Plan, typename Kernel::Scalars>;

// What a loop indexes. Kept in a local, it is not loaded again after every store, which would keep
// the loop from vectorising.
template <class T, int Count> GPUOPS_INLINE T *indexable(Window<T, Count> &lanes) {
    return lanes.at;
}

template <class T, int Count> GPUOPS_INLINE T *indexable(Lanes<T, Count> &lanes) {
    return lanes.at;
}

GPUOPS_INLINE Ramp indexable(Ramp lanes) {
    return lanes;
}

// Reads a bool as a byte, since g++ does not vectorise a loop that loads it as itself.
GPUOPS_INLINE bool truth(const bool &flag) {
    unsigned char byte;
    GPUOPS_COPY_BYTES(&byte, &flag, 1);
    return byte != 0;
}

// A copy, which the compiler then knows that no store of the kernel's can change.
template <class T> GPUOPS_INLINE T copy_of(const void *parameter) {
    T copy;
    GPUOPS_COPY_BYTES((void *)&copy, parameter, sizeof copy);
    return copy;
}

} // namespace gpuops

// Followed by the kernel's body, which sees `_call`.
#define GPUOPS_KERNEL(name)                                                                        \
    GPUOPS_INLINE void _body(const gpuops::Parameters<_Plan, _Scalars> &_call);                    \
    extern "C" __attribute__((visibility("default"))) void name(                                   \
        void **_parameters, long long _first, long long _end) {                                    \
        _body({gpuops::copy_of<_Plan::Schedule>(_parameters[0]),                                   \
               gpuops::copy_of<gpuops::Geometry<_Plan>>(_parameters[1]),                           \
               gpuops::copy_of<_Scalars>(_parameters[2]), _first, _end});                          \
    }                                                                                              \
    GPUOPS_INLINE void _body(const gpuops::Parameters<_Plan, _Scalars> &_call)

#endif
