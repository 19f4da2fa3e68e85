// Elementwise work on a GPU that uses reductions of its own rows. A team goes over a row once for
// each reduction and once more for the results, finding it in the cache after the first time.
#ifndef GPUOPS_SIMT_ROWS_CUH
#define GPUOPS_SIMT_ROWS_CUH

#include "gpuops/simt/reduce.cuh"

namespace gpuops {

// Gives every member of the team the row's result, among its scalars.
template <class Pass, class Kernel>
GPUOPS_INLINE void reduce_row(const Call<Kernel> &whole, typename Kernel::Scalars &scalars) {
    typedef typename Pass::Accumulator Accumulator;
    alignas(Accumulator)
        __shared__ char bytes[Pass::Plan::threads / warp_threads * sizeof(Accumulator)];
    const Call<Pass> call = {whole.schedule, whole.geometry, scalars};
    const Reduction<Pass> reduction(call, blockIdx.x);
    auto totals = reduction.own_totals(0);
    reduction.combine_team(totals);
    int leader = threadIdx.x - reduction.member;
    if (reduction.team <= warp_threads) {
        totals[0] = from_place(totals[0], leader % warp_threads);
    } else {
        Accumulator &shared = ((Accumulator *)bytes)[leader / warp_threads];
        if (reduction.member == 0)
            shared = totals[0];
        __syncthreads();
        totals[0] = shared;
    }
    Pass::finish(reduction.reducer, totals[0], scalars);
}

template <class Kernel, class... Passes> GPUOPS_INLINE void rows(const Call<Kernel> &call) {
    typedef typename Kernel::Plan Plan;
    typedef typename Plan::Index Index;
    typename Kernel::Scalars scalars = call.scalars;
    (reduce_row<Passes>(call, scalars), ...);
    int team = (int)call.schedule.team;
    Index row =
        (Index)blockIdx.x * (Index)call.schedule.items_per_tile + (threadIdx.x >> __popc(team - 1));
    if (row >= (Index)call.schedule.kept)
        return;
    Offsets<Plan> origin = advanced<1, Plan::axes>(call.geometry, {}, row);
    // The lanes divide the length of a row.
    for (Index first = (threadIdx.x & (team - 1)) * Plan::lanes;
         first < (Index)call.schedule.reduced; first += team * Plan::lanes) {
        typename Kernel::Values values;
        visit<Kernel, 0, 1>(call.geometry, scalars, origin, first, Plan::lanes, values);
    }
}

} // namespace gpuops

#endif
