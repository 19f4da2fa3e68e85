// Elementwise work on a CPU when operands disagree on the fast axis: rows are taken a square tile
// at a time, so that the cache lines read across are used up before they are evicted.
#ifndef GPUOPS_VECTOR_TILED_CUH
#define GPUOPS_VECTOR_TILED_CUH

#include "gpuops/vector/entry.cuh"

namespace gpuops {

template <class Kernel> GPUOPS_INLINE void tiled(const Call<Kernel> &call) {
    typedef typename Kernel::Plan Plan;
    const GpuopsTileSchedule &schedule = call.schedule;
    long long end = lesser(call.end_block * schedule.tiles_per_block, schedule.tiles);
    for (long long tile = call.first_block * schedule.tiles_per_block; tile < end; ++tile) {
        long long plane = tile;
        long long left = split_off(plane, schedule.tiles_across) * Plan::tile;
        long long top = split_off(plane, schedule.tiles_down) * Plan::tile;
        long long bottom = lesser(top + Plan::tile, call.geometry.axis[1].extent);
        int live = (int)lesser<long long>(call.geometry.axis[0].extent - left, Plan::lanes);
        Offsets<Plan> corner = advanced<2, Plan::axes>(call.geometry, {}, plane);
        for (long long row = top; row < bottom; ++row) {
            typename Kernel::Values values;
            visit<Kernel, 0, 1>(call.geometry, call.scalars,
                                advanced<1, 2>(call.geometry, corner, row), left, live, values);
        }
    }
}

} // namespace gpuops

#endif
