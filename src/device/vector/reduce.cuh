// A reduction on a CPU. Axes [0, Plan::reduced_axes) are reduced.
//
// Each lane has an accumulator. Where a tile's steps are split among blocks, the last to end
// combines their totals pairwise, so the result does not depend on the number of threads.
#ifndef GPUOPS_VECTOR_REDUCE_CUH
#define GPUOPS_VECTOR_REDUCE_CUH

#include "gpuops/vector/entry.cuh"

namespace gpuops {

// A reducer that picks one element has `outranks`, a quick test that most later ones fail. It has
// no rounding for runs to bound.
template <class Reducer, class = void> constexpr bool selects = false;
template <class Reducer> constexpr bool selects<Reducer, decltype((void)&Reducer::outranks)> = true;

template <class Kernel> struct Reduction {
    typedef typename Kernel::Plan Plan;
    typedef typename Kernel::Accumulator Accumulator;

    // Lanes run along the reduced axes, toward one output, or along the kept ones, toward one each.
    static constexpr bool along = Plan::lanes_reduced;
    static constexpr int lanes = Plan::lanes, outputs = along ? 1 : lanes;
    static constexpr int reduced_axes = Plan::reduced_axes, axes = Plan::axes;
    typedef Lanes<Accumulator, lanes> Totals;

    const Call<Kernel> &call;
    const GpuopsReduceSchedule &schedule;
    const typename Kernel::Reducer reducer;

    GPUOPS_INLINE explicit Reduction(const Call<Kernel> &call)
        : call(call), schedule(call.schedule), reducer(Kernel::reducer(call.scalars)) {}

    GPUOPS_INLINE void clear(Totals &totals) const {
        GPUOPS_ALL_LANES(lane, lanes) totals[lane] = reducer.neutral();
    }

    GPUOPS_INLINE void combine(Totals &totals, const Totals &more) const {
        GPUOPS_ALL_LANES(lane, lanes) totals[lane] = reducer.combine(totals[lane], more[lane]);
    }

    // Pairwise, in place, over elements `stride` apart.
    __attribute__((noinline)) static Accumulator
    fold(typename Kernel::Reducer reducer, Accumulator *totals, long long count, long long stride) {
        while (count > 1) {
            long long pairs = count / 2;
            count -= pairs;
            for (long long k = 0; k < pairs; ++k)
                totals[k * stride] =
                    reducer.combine(totals[k * stride], totals[(count + k) * stride]);
        }
        return totals[0];
    }

    // As `fold` does, in loops of known length, which vectorise.
    template <int Count> GPUOPS_INLINE void halve(Totals &totals) const {
        GPUOPS_ALL_LANES(lane, Count / 2)
        totals[lane] = reducer.combine(totals[lane], totals[Count / 2 + lane]);
    }

    GPUOPS_INLINE Accumulator fold_lanes(Totals &totals) const {
        if constexpr (lanes == 64 && sizeof(Accumulator) <= 8) {
            if (schedule.reduced >= lanes) {
                halve<64>(totals), halve<32>(totals), halve<16>(totals);
                return fold(reducer, totals.at, 8, 1);
            }
        }
        return fold(reducer, totals.at, lesser<long long>(schedule.reduced, lanes), 1);
    }

    struct Accumulate {
        const typename Kernel::Reducer &reducer;
        Totals &totals;
        GPUOPS_INLINE void operator()(long long lane, Accumulator next) const {
            if constexpr (selects<typename Kernel::Reducer>)
                if (__builtin_expect(reducer.outranks(totals[lane], next), true))
                    return;
            totals[lane] = reducer.combine(totals[lane], next);
        }
    };

    GPUOPS_INLINE void add_step(Totals &totals, long long output, long long step) const {
        long long first = along ? step * lanes : output;
        int live =
            (int)lesser<long long>((along ? schedule.reduced : schedule.kept) - first, lanes);
        Offsets<Plan> origin = along ? advanced<reduced_axes, axes>(call.geometry, {}, output)
                                     : advanced<0, reduced_axes>(call.geometry, {}, step);
        // Lanes past the end may be accumulated too, and are then put back.
        Totals spared;
        unsigned long spared_bytes = (lanes - live) * sizeof(Accumulator);
        if (live < lanes)
            GPUOPS_COPY_BYTES((void *)spared.at, totals.at + live, spared_bytes);
        typename Kernel::Values values;
        Accumulate accumulate = {reducer, totals};
        visit<Kernel, along ? 0 : reduced_axes, along ? reduced_axes : axes>(
            call.geometry, call.scalars, origin, first, live, values, accumulate);
        if (live < lanes)
            GPUOPS_COPY_BYTES((void *)(totals.at + live), spared.at, spared_bytes);
    }

    GPUOPS_INLINE void add_split(Totals *totals, int items, long long first_output,
                                 long long split) const {
        long long steps = along ? (schedule.reduced + lanes - 1) / lanes : schedule.reduced;
        long long share = (steps + schedule.splits.extent - 1) / schedule.splits.extent;
        long long step = split * share, end = lesser(step + share, steps);
        Totals runs[GPUOPS_VECTOR_TILE_ITEMS];
        for (int item = 0; item < items; ++item) {
            clear(totals[item]);
            clear(runs[item]);
        }
        for (int taken = 1; step < end; ++step, taken = taken % GPUOPS_RUN_STEPS + 1)
            for (int item = 0; item < items; ++item) {
                add_step(runs[item], first_output + item * outputs, step);
                if ((taken == GPUOPS_RUN_STEPS && !selects<typename Kernel::Reducer>) ||
                    step + 1 == end) {
                    combine(totals[item], runs[item]);
                    clear(runs[item]);
                }
            }
    }

    GPUOPS_INLINE void run(long long tile, long long split) const {
        long long first = tile * schedule.items_per_tile * outputs;
        int count = (int)lesser(schedule.kept - first, schedule.items_per_tile * outputs);
        Totals totals[GPUOPS_VECTOR_TILE_ITEMS];
        add_split(totals, (count + outputs - 1) / outputs, first, split);
        if constexpr (along)
            for (int item = 0; item < count; ++item)
                totals[item][0] = fold_lanes(totals[item]);

        long long splits = schedule.splits.extent;
        Accumulator *partials = (Accumulator *)schedule.partials;
        if (splits > 1) {
            for (int k = 0; k < count; ++k)
                partials[split * schedule.kept + first + k] = totals[k / outputs][k % outputs];
            if (__atomic_add_fetch(schedule.counters + tile, 1, __ATOMIC_ACQ_REL) < splits)
                return;
            schedule.counters[tile] = 0;
            for (int k = 0; k < count; ++k)
                totals[k / outputs][k % outputs] =
                    fold(reducer, partials + first + k, splits, schedule.kept);
        }
        for (int k = 0; k < count; ++k)
            Kernel::finish(reducer, totals[k / outputs][k % outputs],
                           Spot<Plan>{call.geometry,
                                      advanced<reduced_axes, axes>(call.geometry, {}, first + k)});
    }
};

template <class Kernel> GPUOPS_INLINE void reduce(const Call<Kernel> &call) {
    const GpuopsReduceSchedule &schedule = call.schedule;
    const Reduction<Kernel> reduction(call);
    for (long long block = call.first_block; block < call.end_block; ++block) {
        long long group = block, split = split_off(group, schedule.splits);
        long long end = lesser((group + 1) * schedule.tiles_per_block, schedule.tiles);
        for (long long tile = group * schedule.tiles_per_block; tile < end; ++tile)
            reduction.run(tile, split);
    }
}

} // namespace gpuops

#endif
