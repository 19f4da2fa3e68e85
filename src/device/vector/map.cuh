// Elementwise work on a CPU: a block is a run of chunks, and a chunk is one vector loop.
#ifndef GPUOPS_VECTOR_MAP_CUH
#define GPUOPS_VECTOR_MAP_CUH

#include "gpuops/vector/entry.cuh"

namespace gpuops {

template <class Kernel, class... Extra>
GPUOPS_INLINE void map(const Call<Kernel> &call, Extra &...extra) {
    typedef typename Kernel::Plan Plan;
    const GpuopsMapSchedule &schedule = call.schedule;
    long long end = lesser(call.end_block * schedule.chunks_per_block, schedule.chunks);
    for (long long next = call.first_block * schedule.chunks_per_block; next < end; ++next) {
        long long chunk = next;
        Offsets<Plan> line = {};
        if constexpr (Plan::lane_axes < Plan::axes) {
            long long line_number = next;
            chunk = split_off(line_number, schedule.turns_per_line);
            line = advanced<Plan::lane_axes, Plan::axes>(call.geometry, line, line_number);
        }
        long long first = chunk * Plan::lanes;
        int live = (int)lesser<long long>(schedule.line_length - first, Plan::lanes);
        typename Kernel::Values values;
        visit<Kernel, 0, Plan::lane_axes>(call.geometry, call.scalars, line, first, live, values,
                                          extra...);
    }
}

} // namespace gpuops

#endif
