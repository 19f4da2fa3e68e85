// A reduction on a GPU of only a few elements, Plan::batch, to each output. As in a map, a thread
// has lanes of outputs a warp apart, and it combines each one's elements in order.
#ifndef GPUOPS_SIMT_SHORT_REDUCE_CUH
#define GPUOPS_SIMT_SHORT_REDUCE_CUH

#include "gpuops/simt/entry.cuh"

namespace gpuops {

template <bool Whole, class Kernel>
GPUOPS_INLINE void reduce_lanes(const Call<Kernel> &call, typename Kernel::Plan::Index first,
                                int live) {
    typedef typename Kernel::Plan Plan;
    typedef Cursor<Plan, Plan::reduced_axes, Plan::axes, Whole> At;
    const auto reducer = Kernel::reducer(call.scalars);
    Lanes<typename Kernel::Accumulator, Plan::lanes> totals;
    GPUOPS_ALL_LANES(lane, Plan::lanes) totals[lane] = reducer.neutral();
    auto at = [&](int step) {
        return At(call.geometry, advanced<0, Plan::reduced_axes>(call.geometry, {}, step), first,
                  live);
    };
    typename Kernel::Values values[Plan::batch];
    GPUOPS_UNROLL
    for (int step = 0; step < Plan::batch; ++step)
        Kernel::load(at(step), values[step]);
    GPUOPS_UNROLL
    for (int step = 0; step < Plan::batch; ++step) {
        Kernel::compute(call.scalars, values[step], live);
        Kernel::store(at(step), values[step]);
        GPUOPS_LIVE_LANES(lane, Plan::lanes, live)
        totals[lane] = reducer.combine(totals[lane], values[step].mapped[lane]);
    }
    GPUOPS_LIVE_LANES(lane, Plan::lanes, live)
    Kernel::finish(reducer, totals[lane],
                   Spot<Plan>{call.geometry, advanced<Plan::reduced_axes, Plan::axes>(
                                                 call.geometry, {}, first + lane * Plan::step)});
}

template <class Kernel> GPUOPS_INLINE void short_reduce(const Call<Kernel> &call) {
    typedef typename Kernel::Plan Plan;
    typedef typename Plan::Index Index;
    constexpr int span = Plan::step * Plan::lanes;
    Index chunk = (Index)blockIdx.x * (Plan::threads / Plan::step) + threadIdx.x / Plan::step;
    Index first = chunk * span + threadIdx.x % Plan::step;
    int left = (int)lesser<Index>((Index)call.schedule.kept - first, span);
    if (left > span - Plan::step)
        reduce_lanes<true>(call, first, Plan::lanes);
    else if (left > 0)
        reduce_lanes<false>(call, first, (left + Plan::step - 1) / Plan::step);
}

} // namespace gpuops

#endif
