// Elementwise work on a GPU that uses reductions of its own rows. A team goes over a row once for
// each reduction and once more for the results. It holds the row in registers if Plan::holds_rows,
// and otherwise finds it in the cache. The lanes divide the length of a row.
#ifndef GPUOPS_SIMT_ROWS_CUH
#define GPUOPS_SIMT_ROWS_CUH

#include "gpuops/simt/reduce.cuh"

namespace gpuops {

// A thread's share of its row: every `team`th step.
template <class Plan> struct Share {
    typedef typename Plan::Index Index;
    Offsets<Plan> origin;
    Index first, stride, end; // in elements; a thread with no row has an `end` of 0

    GPUOPS_INLINE Share(const GpuopsReduceSchedule &schedule, const Geometry<Plan> &geometry) {
        int team = (int)schedule.team;
        Index row =
            (Index)blockIdx.x * (Index)schedule.items_per_tile + (threadIdx.x >> __popc(team - 1));
        bool exists = row < (Index)schedule.kept;
        origin = advanced<1, Plan::axes>(geometry, {}, exists ? row : 0);
        first = (threadIdx.x & (team - 1)) * Plan::lanes;
        stride = team * Plan::lanes;
        end = exists ? (Index)schedule.reduced : 0;
    }

    GPUOPS_INLINE bool has(int step) const {
        return first + step * stride < end;
    }

    // A step that does not exist repeats one that does.
    GPUOPS_INLINE Cursor<Plan, 0, 1, true> at(const Geometry<Plan> &geometry, int step) const {
        return {geometry, origin, has(step) ? first + step * stride : 0};
    }
};

// All passes load before any computes, so that the compiler shares their loads and their work.
template <class Pass> struct HeldRow {
    typedef typename Pass::Plan Plan;
    typename Pass::Values values[Plan::holds_rows ? Plan::batch : 1];

    GPUOPS_INLINE HeldRow(const Geometry<Plan> &geometry, const Share<Plan> &share) {
        GPUOPS_UNROLL
        for (int step = 0; Plan::holds_rows && step < Plan::batch; ++step)
            Pass::load(share.at(geometry, step), values[step]);
    }
};

template <class... Passes> struct HeldRows : HeldRow<Passes>... {
    template <class Plan>
    GPUOPS_INLINE HeldRows(const Geometry<Plan> &geometry, const Share<Plan> &share)
        : HeldRow<Passes>(geometry, share)... {}
};

// What Reduction::own_totals would give.
template <class Pass>
GPUOPS_INLINE auto held_totals(const Reduction<Pass> &reduction,
                               const Share<typename Pass::Plan> &share, HeldRow<Pass> &held) {
    typedef typename Pass::Plan Plan;
    static_assert(Plan::batch <= GPUOPS_RUN_STEPS, "a held share is one run");
    auto run = reduction.neutral(), totals = run;
    GPUOPS_UNROLL
    for (int step = 0; step < Plan::batch; ++step) {
        auto longer = run;
        Pass::compute(reduction.call.scalars, held.values[step], Plan::lanes);
        reduction.add(longer, held.values[step], Plan::lanes);
        if (share.has(step))
            run = longer;
    }
    if (share.has(0))
        reduction.combine(totals, run.at);
    return totals;
}

// Gives every member of the team the row's result, among its scalars.
template <class Pass, class Kernel>
GPUOPS_INLINE void reduce_row(const Call<Kernel> &whole, const Share<typename Pass::Plan> &share,
                              HeldRow<Pass> &held, typename Kernel::Scalars &scalars) {
    typedef typename Pass::Accumulator Accumulator;
    alignas(Accumulator)
        __shared__ char bytes[Pass::Plan::threads / warp_threads * sizeof(Accumulator)];
    const Call<Pass> call = {whole.schedule, whole.geometry, scalars};
    const Reduction<Pass> reduction(call, blockIdx.x);
    typename Reduction<Pass>::Totals totals;
    if constexpr (Pass::Plan::holds_rows)
        totals = held_totals(reduction, share, held);
    else
        totals = reduction.own_totals(0);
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
    const Share<Plan> share(call.schedule, call.geometry);
    HeldRows<Kernel, Passes...> held(call.geometry, share);
    typename Kernel::Scalars scalars = call.scalars;
    (reduce_row<Passes>(call, share, held, scalars), ...);
    auto &values = static_cast<HeldRow<Kernel> &>(held).values;
    if constexpr (Plan::holds_rows) {
        GPUOPS_UNROLL
        for (int step = 0; step < Plan::batch; ++step) {
            Kernel::compute(scalars, values[step], Plan::lanes);
            if (share.has(step))
                Kernel::store(share.at(call.geometry, step), values[step]);
        }
    } else {
        for (auto first = share.first; first < share.end; first += share.stride)
            visit<Kernel, 0, 1>(call.geometry, scalars, share.origin, first, Plan::lanes,
                                values[0]);
    }
}

} // namespace gpuops

#endif
