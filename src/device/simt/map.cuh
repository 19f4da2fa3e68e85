// Elementwise work on a GPU. With Plan::step 1 a thread's lanes are neighbours, moved by one wide
// access; with a step of a warp they are interleaved, so that narrow accesses coalesce.
#ifndef GPUOPS_SIMT_MAP_CUH
#define GPUOPS_SIMT_MAP_CUH

#include "gpuops/simt/entry.cuh"

namespace gpuops {

template <class Kernel, class... Extra>
GPUOPS_INLINE void map_block(const Call<Kernel> &call, typename Kernel::Plan::Index block,
                             Extra &...extra) {
    typedef typename Kernel::Plan Plan;
    typedef typename Plan::Index Index;
    const GpuopsMapSchedule &schedule = call.schedule;
    Index chunk = block * (Plan::threads / Plan::step) + threadIdx.x / Plan::step;
    if (chunk >= (Index)schedule.chunks)
        return;
    Offsets<Plan> line = {};
    if constexpr (Plan::lane_axes < Plan::axes) {
        Index line_number = chunk;
        Index woven = Plan::weaves_lines ? split_off(line_number, schedule.weave) : 0;
        chunk = split_off(line_number, schedule.chunks_per_line);
        if constexpr (Plan::weaves_lines)
            line_number = line_number * (Index)schedule.weave.extent + woven;
        line = advanced<Plan::lane_axes, Plan::axes>(call.geometry, line, line_number);
    }
    constexpr int span = Plan::step * Plan::lanes;
    Index first = chunk * span + threadIdx.x % Plan::step;
    int left = (int)lesser<Index>((Index)schedule.line_length - first, span);
    if (left <= 0)
        return;
    typename Kernel::Values values;
    visit<Kernel, 0, Plan::lane_axes>(call.geometry, call.scalars, line, first,
                                      (left + Plan::step - 1) / Plan::step, values, extra...);
}

template <class Kernel> GPUOPS_INLINE void map(const Call<Kernel> &call) {
    map_block(call, blockIdx.x);
}

// With text that runs once per thread, a few threads stay for all of the work.
template <class Kernel, class Operation>
GPUOPS_INLINE void map(const Call<Kernel> &call, Operation &operation) {
    for (long long block = blockIdx.x; block < call.schedule.blocks; block += gridDim.x)
        map_block(call, block, operation);
}

} // namespace gpuops

#endif
