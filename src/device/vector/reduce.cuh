// A reduction on a CPU. Axes [0, Plan::reduced_axes) are reduced.
//
// Each lane has an accumulator. Where a tile's steps are split among blocks, the last to end
// combines their totals pairwise, so the result does not depend on the number of threads.
#ifndef GPUOPS_VECTOR_REDUCE_CUH
#define GPUOPS_VECTOR_REDUCE_CUH

#include "gpuops/vector/entry.cuh"
#include "gpuops/vector/planes.cuh"

namespace gpuops {

// Lanes run along the reduced axes, toward one output, or along the kept ones, toward one each.
template <class Plan> constexpr int outputs_per_item = Plan::lanes_reduced ? 1 : Plan::lanes;

template <class Plan> GPUOPS_INLINE long long steps_per_item(const GpuopsReduceSchedule &schedule) {
    return Plan::lanes_reduced ? (schedule.reduced + Plan::lanes - 1) / Plan::lanes
                               : schedule.reduced;
}

template <class Plan>
GPUOPS_INLINE int live_lanes(const GpuopsReduceSchedule &schedule, long long output,
                             long long step) {
    return (int)lesser<long long>(Plan::lanes_reduced ? schedule.reduced - step * Plan::lanes
                                                      : schedule.kept - output,
                                  Plan::lanes);
}

// Takes one step of the item that starts at `output` through a pass.
template <class Pass, class... Extra>
GPUOPS_INLINE void visit_step(const Call<Pass> &call, long long output, long long step,
                              Extra &...extra) {
    typedef typename Pass::Plan Plan;
    constexpr int split = Plan::reduced_axes;
    int live = live_lanes<Plan>(call.schedule, output, step);
    typename Pass::Values values;
    if constexpr (Plan::lanes_reduced)
        visit<Pass, 0, split>(call.geometry, call.scalars,
                              advanced<split, Plan::axes>(call.geometry, {}, output),
                              step * Plan::lanes, live, values, extra...);
    else
        visit<Pass, split, Plan::axes>(call.geometry, call.scalars,
                                       advanced<0, split>(call.geometry, {}, step), output, live,
                                       values, extra...);
}

// Gathers the totals of neighbouring outputs until they fill the lanes of the finishing pass.
template <class Finish, class Plan, class Scalars, class... Passes> struct Finisher {
    const Parameters<Plan, Scalars> &call;
    long long first = 0;
    int count = 0;
    Known<Plan::lanes, Passes...> known;

    GPUOPS_INLINE explicit Finisher(const Parameters<Plan, Scalars> &call) : call(call) {}

    __attribute__((noinline)) void flush() {
        for (int lane = count; lane < Plan::lanes; ++lane)
            ((totals_of<Passes::number>(known)[lane] = totals_of<Passes::number>(known)[0]), ...);
        finish_totals<Finish, Plan::lanes>(call.geometry, call.scalars, known, first, count);
        count = 0;
    }

    // The lane of `known` that is to hold the first of `outputs` totals, from `output` on.
    GPUOPS_INLINE int take_lanes(long long output, int outputs) {
        if (count > 0 && (output != first + count || count + outputs > Plan::lanes))
            flush();
        if (count == 0)
            first = output;
        count += outputs;
        return count - outputs;
    }

    GPUOPS_INLINE void end() {
        if (count > 0)
            flush();
    }
};

template <class Pass> struct Reduction {
    typedef typename Pass::Plan Plan;
    typedef typename Pass::Accumulator Accumulator;
    typedef Planes<typename Pass::Reducer, Plan::lanes,
                   Plan::lanes_reduced && Plan::reduced_axes == 1>
        Totals;
    static constexpr int outputs = outputs_per_item<Plan>;

    const Call<Pass> &call;
    const GpuopsReduceSchedule &schedule;
    const typename Pass::Reducer reducer;

    GPUOPS_INLINE explicit Reduction(const Call<Pass> &call)
        : call(call), schedule(call.schedule), reducer(Pass::reducer(call.scalars)) {}

    template <class Known>
    GPUOPS_INLINE void add_step(Totals &run, long long output, long long step,
                                const Known &known) const {
        // Lanes past the end of a row may be accumulated too, and are then put back.
        int live = Plan::lanes_reduced ? live_lanes<Plan>(schedule, output, step) : Plan::lanes;
        Totals spared;
        if (live < Plan::lanes)
            spared.copy_lanes_from(live, run);
        visit_step<Pass>(call, output, step, known, run);
        run.end_step(reducer, step * Plan::lanes);
        if (live < Plan::lanes)
            run.copy_lanes_from(live, spared);
    }

    template <class Known>
    GPUOPS_INLINE void add_split(Totals *totals, int items, long long first_output, long long split,
                                 const Known &known) const {
        long long steps = steps_per_item<Plan>(schedule);
        long long share = (steps + schedule.splits.extent - 1) / schedule.splits.extent;
        const long long first = split * share, end = lesser(first + share, steps);
        Totals runs[GPUOPS_VECTOR_TILE_ITEMS];
        for (int item = 0; item < items; ++item) {
            totals[item].clear(reducer);
            runs[item].clear(reducer);
        }
        // An item takes a run's steps together, while its accumulators are at hand.
        for (long long step = first; step < end; step += GPUOPS_RUN_STEPS)
            for (int item = 0; item < items; ++item) {
                const long long stop = lesser<long long>(step + GPUOPS_RUN_STEPS, end);
                for (long long at = step; at < stop; ++at)
                    add_step(runs[item], first_output + item * outputs, at, known);
                if (stop == end || (stop - first) % steps_in_run<typename Pass::Reducer> == 0) {
                    totals[item].combine(reducer, runs[item]);
                    runs[item].clear(reducer);
                }
            }
    }

    // Writes an item's `count` totals.
    GPUOPS_INLINE void hand_over(Totals &totals, int count, Accumulator *to) const {
        if constexpr (Plan::lanes_reduced)
            *to = totals.fold(reducer, schedule.reduced);
        else
            for (int lane = 0; lane < count; ++lane)
                to[lane] = totals[lane];
    }

    GPUOPS_INLINE bool is_last_split(long long tile) const {
        if (__atomic_add_fetch(schedule.counters + tile, 1, __ATOMIC_ACQ_REL) <
            schedule.splits.extent)
            return false;
        schedule.counters[tile] = 0;
        return true;
    }

    template <class Finisher>
    GPUOPS_INLINE void run(long long tile, long long split, Finisher &finisher) const {
        long long first = tile * schedule.items_per_tile * outputs, splits = schedule.splits.extent;
        long long end = lesser(schedule.kept, first + schedule.items_per_tile * outputs);
        Totals totals[GPUOPS_VECTOR_TILE_ITEMS];
        add_split(totals, (int)(end - first + outputs - 1) / outputs, first, split, finisher.known);
        Accumulator *partials = (Accumulator *)schedule.partials;
        Accumulator *finished = totals_of<0>(finisher.known).at;
        for (long long output = first; output < end; output += outputs) {
            int count = (int)lesser<long long>(end - output, outputs);
            hand_over(totals[(output - first) / outputs], count,
                      splits > 1 ? partials + split * schedule.kept + output
                                 : finished + finisher.take_lanes(output, count));
        }
        if (splits == 1 || !is_last_split(tile))
            return;
        for (long long output = first; output < end; ++output) {
            Accumulator total = fold_pairwise(reducer, partials + output, splits, schedule.kept);
            finished[finisher.take_lanes(output, 1)] = total;
        }
    }
};

template <class Finish, class Pass> GPUOPS_INLINE void reduce(const Call<Pass> &call) {
    const GpuopsReduceSchedule &schedule = call.schedule;
    const Reduction<Pass> reduction(call);
    Finisher<Finish, typename Pass::Plan, typename Pass::Scalars, Pass> finisher(call);
    for (long long block = call.first_block; block < call.end_block; ++block) {
        long long group = block, split = split_off(group, schedule.splits);
        long long end = lesser((group + 1) * schedule.tiles_per_block, schedule.tiles);
        for (long long tile = group * schedule.tiles_per_block; tile < end; ++tile)
            reduction.run(tile, split, finisher);
    }
    finisher.end();
}

} // namespace gpuops

#endif
