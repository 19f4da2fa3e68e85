// Elementwise work on a CPU that uses reductions of its own rows. A thread goes over a row once for
// each reduction and once more for the results, finding it in the cache after the first time.
#ifndef GPUOPS_VECTOR_ROWS_CUH
#define GPUOPS_VECTOR_ROWS_CUH

#include "gpuops/vector/reduce.cuh"

namespace gpuops {

template <class Pass, class Kernel>
GPUOPS_INLINE void reduce_row(const Call<Kernel> &whole, long long row,
                              typename Kernel::Scalars &scalars) {
    const Call<Pass> call = {whole.schedule, whole.geometry, scalars, 0, 0};
    const Reduction<Pass> reduction(call);
    typename Reduction<Pass>::Totals totals;
    reduction.add_split(&totals, 1, row, 0);
    Pass::finish(reduction.reducer, reduction.fold_lanes(totals), scalars);
}

template <class Kernel, class... Passes> GPUOPS_INLINE void rows(const Call<Kernel> &call) {
    typedef typename Kernel::Plan Plan;
    const GpuopsReduceSchedule &schedule = call.schedule;
    long long per_block = schedule.tiles_per_block * schedule.items_per_tile;
    long long end = lesser(call.end_block * per_block, schedule.kept);
    typename Kernel::Scalars scalars = call.scalars;
    for (long long row = call.first_block * per_block; row < end; ++row) {
        (reduce_row<Passes>(call, row, scalars), ...);
        Offsets<Plan> origin = advanced<1, Plan::axes>(call.geometry, {}, row);
        for (long long first = 0; first < schedule.reduced; first += Plan::lanes) {
            typename Kernel::Values values;
            int live = (int)lesser<long long>(schedule.reduced - first, Plan::lanes);
            visit<Kernel, 0, 1>(call.geometry, scalars, origin, first, live, values);
        }
    }
}

} // namespace gpuops

#endif
