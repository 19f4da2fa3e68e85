// Work on a GPU that goes over the same elements several times: once for each pass of reductions,
// and perhaps once more for results that use their totals. A row is the elements of one total.
//
// One team does all of a row. It holds the row in registers if Plan::holds_rows, and otherwise
// finds it in the cache. A reduction that alone would be split among blocks is done a split at a
// time if Plan::chained, which keeps its order.
#ifndef GPUOPS_SIMT_ROWS_CUH
#define GPUOPS_SIMT_ROWS_CUH

#include "gpuops/simt/reduce.cuh"

namespace gpuops {

// The steps of a thread that holds its row. One that does not exist repeats one that does.
template <class Plan> struct HeldSteps {
    Member<Plan> place;
    typename Plan::Index count;

    GPUOPS_INLINE explicit HeldSteps(const Member<Plan> &member)
        : place(member), count(member.steps()) {
        place.output = count > 0 ? place.output : 0;
    }

    GPUOPS_INLINE bool has(int step) const {
        return place.member + step * place.team < count;
    }

    GPUOPS_INLINE auto at(int step) const {
        return place.at(has(step) ? place.member + step * place.team : 0);
    }
};

// All passes load before any computes, so that the compiler shares their loads and their work.
template <class Plan, class Pass> struct HeldRow {
    typename Pass::Values values[Plan::holds_rows ? Plan::batch : 1];

    GPUOPS_INLINE explicit HeldRow(const HeldSteps<Plan> &steps) {
        GPUOPS_UNROLL
        for (int step = 0; Plan::holds_rows && step < Plan::batch; ++step)
            Pass::load(steps.at(step), values[step]);
    }
};

template <class Plan, class... Passes> struct HeldRows : HeldRow<Plan, Passes>... {
    GPUOPS_INLINE explicit HeldRows(const HeldSteps<Plan> &steps)
        : HeldRow<Plan, Passes>(steps)... {}
};

// What Reduction::own_totals would give.
template <class Plan, class Pass, class Known>
GPUOPS_INLINE auto held_totals(const Reduction<Pass> &reduction, const HeldSteps<Plan> &steps,
                               HeldRow<Plan, Pass> &held, const Known &known) {
    static_assert(Plan::batch <= GPUOPS_RUN_STEPS, "a held share is one run");
    auto run = reduction.neutral(), totals = run;
    GPUOPS_UNROLL
    for (int step = 0; step < Plan::batch; ++step) {
        auto longer = run;
        Pass::compute(reduction.scalars, held.values[step], Plan::lanes, known);
        reduction.add(longer, held.values[step], Plan::lanes);
        if (steps.has(step))
            run = longer;
    }
    if (steps.has(0))
        reduction.combine(totals, run.at);
    return totals;
}

// Combines the team's totals, and gives every member the result.
template <class Pass>
GPUOPS_INLINE void share_totals(const Reduction<Pass> &reduction,
                                typename Reduction<Pass>::Totals &totals) {
    reduction.combine_team(totals);
    int leader = threadIdx.x - reduction.member * reduction.spacing;
    if (reduction.team == 1)
        return;
    if (reduction.team * reduction.spacing <= warp_threads) {
        totals = from_place(totals, leader % warp_threads);
        return;
    }
    // A leader next writes here after the barrier in combine_team, which its readers have then
    // passed.
    typedef typename Reduction<Pass>::Totals Totals;
    alignas(Totals) __shared__ char bytes[Pass::Plan::threads / 2 * sizeof(Totals)];
    Totals &shared = ((Totals *)bytes)[reduction.along ? leader / reduction.team : leader];
    if (reduction.member == 0)
        shared = totals;
    __syncthreads();
    totals = shared;
}

template <class Pass, class Plan, class Known>
GPUOPS_INLINE void reduce_row(const Member<Plan> &place, const typename Pass::Scalars &scalars,
                              const HeldSteps<Plan> &steps, HeldRow<Plan, Pass> &held,
                              Known &known) {
    const Reduction<Pass> reduction(place, scalars);
    auto totals = reduction.neutral();
    if constexpr (Plan::holds_rows) {
        totals = held_totals(reduction, steps, held, known);
    } else if constexpr (Plan::chained) {
        // Each member takes the splits that it would as a thread of the last block to end.
        for (int split = 0; split < (int)place.schedule.splits.extent; ++split) {
            auto of_split = reduction.own_totals(split, known);
            share_totals(reduction, of_split);
            if ((split & (place.team - 1)) == place.member)
                reduction.combine(totals, of_split.at);
        }
    } else {
        totals = reduction.own_totals(0, known);
    }
    share_totals(reduction, totals);
    totals_of<Pass::number>(known) = totals;
}

template <class Last, class Finish, class... Passes, class Plan, class Scalars>
GPUOPS_INLINE void rows(const Parameters<Plan, Scalars> &call) {
    const Member<Plan> place(call.schedule, call.geometry, blockIdx.x);
    const HeldSteps<Plan> steps(place);
    HeldRows<Plan, Last, Passes...> held(steps);
    Known<Member<Plan>::outputs, Passes...> known;
    (reduce_row<Passes, Plan>(place, call.scalars, steps, held, known), ...);
    place.template finish<Finish>(call.scalars, known);
    if constexpr (exists<Last> && Plan::holds_rows) {
        auto &values = static_cast<HeldRow<Plan, Last> &>(held).values;
        GPUOPS_UNROLL
        for (int step = 0; step < Plan::batch; ++step) {
            Last::compute(call.scalars, values[step], Plan::lanes, known);
            if (steps.has(step))
                Last::store(steps.at(step), values[step]);
        }
    } else if constexpr (exists<Last>) {
        typename Plan::Index step = place.member;
        place.template walk<Last>(call.scalars, known, step, place.team, place.steps(),
                                  [](typename Last::Values &, int) {});
    }
}

} // namespace gpuops

#endif
