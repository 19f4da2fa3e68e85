// Elementwise work on a GPU. With Plan::step 1 a thread's lanes are neighbours, moved by one wide
// access; with a step of a warp they are interleaved, so that narrow accesses coalesce.
#ifndef GPUOPS_SIMT_MAP_CUH
#define GPUOPS_SIMT_MAP_CUH

#include "gpuops/simt/entry.cuh"

namespace gpuops {

// Each warp takes one range, and each thread every 32nd cache line of it.
GPUOPS_INLINE void fetch_for_later_block(const GpuopsLookahead &ahead) {
    constexpr int line_bytes = GPUOPS_LINE_BYTES;
    int warp = threadIdx.x / warp_threads;
    if ((int)blockIdx.x >= (int)ahead.blocks || warp >= (int)ahead.count)
        return;
    int bytes = (int)ahead.range[warp].bytes_per_block;
    long long first = ahead.range[warp].first + (long long)blockIdx.x * bytes;
    GPUOPS_NO_UNROLL
    for (int at = threadIdx.x % warp_threads * line_bytes; at < bytes;
         at += warp_threads * line_bytes)
        prefetch((const char *)(first + at));
}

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
        constexpr int turn = Plan::turn_chunks > 0 ? Plan::turn_chunks : 1;
        Index line_number = chunk / turn;
        Index in_group = Plan::turn_chunks > 0 ? split_off(line_number, schedule.together) : 0;
        chunk = split_off(line_number, schedule.turns_per_line) * turn + (chunk & (turn - 1));
        if constexpr (Plan::turn_chunks > 0) {
            line_number = line_number * (Index)schedule.together.extent + in_group;
            if (line_number >= (Index)schedule.lines)
                return;
        }
        line = advanced<Plan::lane_axes, Plan::axes>(call.geometry, line, line_number);
    }
    constexpr int span = Plan::step * Plan::lanes;
    Index first = chunk * span + threadIdx.x % Plan::step;
    int left = (int)lesser<Index>((Index)schedule.line_length - first, span);
    if (left <= 0)
        return;
    int live = Plan::whole_lanes ? Plan::lanes : (left + Plan::step - 1) / Plan::step;
    typename Kernel::Values values;
    visit<Kernel, 0, Plan::lane_axes>(call.geometry, call.scalars, line, first, live, values,
                                      extra...);
}

template <class Kernel> GPUOPS_INLINE void map(const Call<Kernel> &call) {
    fetch_for_later_block(call.schedule.ahead);
    map_block<Kernel>(call, blockIdx.x);
}

// With text that runs once per thread, a few threads stay for all of the work.
template <class Kernel, class Operation>
GPUOPS_INLINE void map(const Call<Kernel> &call, Operation &operation) {
    for (long long block = blockIdx.x; block < call.schedule.blocks; block += gridDim.x)
        map_block<Kernel>(call, block, operation);
}

} // namespace gpuops

#endif
