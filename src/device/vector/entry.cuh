// How a host thread enters a generated kernel, to run a range of its blocks.
#ifndef GPUOPS_VECTOR_ENTRY_CUH
#define GPUOPS_VECTOR_ENTRY_CUH

#include "gpuops/cursor.cuh"

namespace gpuops {

template <class T, int Count> using Held = Window<T, Count>;

// Holds copies, which the compiler then knows that no store of the kernel's can change.
template <class Kernel> struct Call {
    typename Kernel::Plan::Schedule schedule;
    Geometry<typename Kernel::Plan> geometry;
    typename Kernel::Scalars scalars;
    long long first_block, end_block;

    GPUOPS_INLINE Call(void **parameters, long long first, long long end)
        : first_block(first), end_block(end) {
        GPUOPS_COPY_BYTES(&schedule, parameters[0], sizeof schedule);
        GPUOPS_COPY_BYTES(&geometry, parameters[1], sizeof geometry);
        GPUOPS_COPY_BYTES((void *)&scalars, parameters[2], sizeof scalars);
    }
};

} // namespace gpuops

// Followed by the kernel's body, which sees `_call`.
#define GPUOPS_KERNEL(name)                                                                        \
    GPUOPS_INLINE void _body(const gpuops::Call<_Kernel> &_call);                                  \
    extern "C" __attribute__((visibility("default"))) void name(                                   \
        void **_parameters, long long _first, long long _end) {                                    \
        _body(gpuops::Call<_Kernel>(_parameters, _first, _end));                                   \
    }                                                                                              \
    GPUOPS_INLINE void _body(const gpuops::Call<_Kernel> &_call)

#endif
