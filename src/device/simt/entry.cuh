// How a GPU, or the emulator, enters a generated kernel.
#ifndef GPUOPS_SIMT_ENTRY_CUH
#define GPUOPS_SIMT_ENTRY_CUH

#include "gpuops/cursor.cuh"

#ifndef __CUDACC_RTC__
#include "gpuops/host_threads.cuh"
#endif

namespace gpuops {

constexpr int warp_threads = 32;

template <class T, int Count> using Held = Lanes<T, Count>;

template <class Plan, class Scalars> struct Parameters {
    const typename Plan::Schedule &schedule;
    const Geometry<Plan> &geometry;
    const Scalars &scalars;
};

template <class Kernel> using Call = Parameters<typename Kernel::Plan, typename Kernel::Scalars>;

// The launch may have started before the kernel ahead of it ended: see Launch.awaits_predecessor.
GPUOPS_INLINE void await_predecessor() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Asks for a line of memory to be brought into the shared cache.
GPUOPS_INLINE void prefetch(const void *address) {
#ifdef __CUDACC_RTC__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

} // namespace gpuops

#if __CUDA_ARCH__ >= 700
#define GPUOPS_PARAMETER const __grid_constant__
#else
#define GPUOPS_PARAMETER const
#endif

#ifdef __CUDACC_RTC__
#define GPUOPS_ENTRY(name)                                                                         \
    extern "C" __global__ void __launch_bounds__(_block_threads) name(                             \
        GPUOPS_PARAMETER _Plan::Schedule _schedule,                                                \
        GPUOPS_PARAMETER gpuops::Geometry<_Plan> _geometry, GPUOPS_PARAMETER _Scalars _scalars) {  \
        gpuops::await_predecessor();                                                               \
        _body({_schedule, _geometry, _scalars});                                                   \
    }
#else
#define GPUOPS_ENTRY(name)                                                                         \
    GPUOPS_HOST_ENTRY(name) {                                                                      \
        const auto _scalars = gpuops::threads::parameter<_Scalars>(_threads, 2);                   \
        const gpuops::Parameters<_Plan, _Scalars> _call = {                                        \
            *(_Plan::Schedule *)_threads->parameters[0],                                           \
            *(gpuops::Geometry<_Plan> *)_threads->parameters[1], _scalars};                        \
        gpuops::threads::run(_threads, [&] { _body(_call); });                                     \
    }
#endif

// Followed by the kernel's body, which sees `_call`.
#define GPUOPS_KERNEL(name)                                                                        \
    GPUOPS_INLINE void _body(const gpuops::Parameters<_Plan, _Scalars> &_call);                    \
    GPUOPS_ENTRY(name)                                                                             \
    GPUOPS_INLINE void _body(const gpuops::Parameters<_Plan, _Scalars> &_call)

#endif
