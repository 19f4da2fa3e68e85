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

// Asks for a line of memory to be brought into the shared cache.
GPUOPS_INLINE void prefetch(const void *address) {
#ifdef __CUDACC_RTC__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

template <class Schedule, class Plan>
GPUOPS_INLINE void fetch_early(const Schedule &, const Geometry<Plan> &) {}

// Neighbouring lines go to different blocks, so that all the multiprocessors share the work.
template <class Plan>
GPUOPS_INLINE void fetch_early(const GpuopsReduceSchedule &schedule,
                               const Geometry<Plan> &geometry) {
    if constexpr (!Plan::fetches_early)
        return;
    const int first = blockIdx.x + gridDim.x * threadIdx.x, threads = gridDim.x * Plan::threads;
    GPUOPS_UNROLL
    for (int operand = 0; operand < Plan::operands && operand < GPUOPS_EARLY_OPERANDS; ++operand) {
        GPUOPS_NO_UNROLL
        for (int line = first; line < schedule.early_lines[operand]; line += threads)
            prefetch(geometry.base[operand] + line * GPUOPS_LINE_BYTES);
    }
}

// A launch may start before the kernel ahead of it has ended: see Launch.awaits_predecessor. A
// small one lets the next start at once, so that a chain of them waits for no launch.
GPUOPS_INLINE void await_predecessor() {
#if __CUDA_ARCH__ >= 900
    constexpr unsigned small_grid = 1024;
    asm volatile("griddepcontrol.wait;" ::: "memory");
    if (gridDim.x <= small_grid)
        asm volatile("griddepcontrol.launch_dependents;");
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
        gpuops::fetch_early(_schedule, _geometry);                                                 \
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
