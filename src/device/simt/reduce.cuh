// A reduction on a GPU, in one launch. Axes [0, Plan::reduced_axes) are reduced.
//
// A team of threads shares each item, a thread taking every (team x splits)th step of it. The team
// combines its totals; where an item is split among blocks, the last to end combines theirs. The
// order of all this follows from the schedule and Plan::lanes alone.
#ifndef GPUOPS_SIMT_REDUCE_CUH
#define GPUOPS_SIMT_REDUCE_CUH

#include "gpuops/simt/warp.cuh"

namespace gpuops {

template <class Kernel> struct Reduction {
    typedef typename Kernel::Plan Plan;
    typedef typename Plan::Index Index;
    typedef typename Kernel::Accumulator Accumulator;
    typedef typename Kernel::Values Values;

    // Lanes run along the reduced axes, toward one output, or along the kept ones, toward one each.
    static constexpr bool along = Plan::lanes_reduced;
    static constexpr int outputs = along ? 1 : Plan::lanes;
    static constexpr int reduced_axes = Plan::reduced_axes, axes = Plan::axes;
    static constexpr int first_axis = along ? 0 : reduced_axes;
    static constexpr int last_axis = along ? reduced_axes : axes;
    typedef Cursor<Plan, first_axis, last_axis, true> WholeCursor;
    typedef Lanes<Accumulator, outputs> Totals;

    const Call<Kernel> &call;
    const typename Kernel::Reducer reducer;
    int team, member, spacing; // teammates are `spacing` threads apart
    Index output;              // the item's first

    GPUOPS_INLINE Reduction(const Call<Kernel> &call, Index tile)
        : call(call), reducer(Kernel::reducer(call.scalars)), team((int)call.schedule.team) {
        int items = (int)call.schedule.items_per_tile;
        int fast = along ? team : items;
        int low = threadIdx.x & (fast - 1), high = threadIdx.x >> __popc(fast - 1);
        member = along ? low : high;
        spacing = along ? 1 : items;
        output = (tile * items + (along ? high : low)) * outputs;
    }

    GPUOPS_INLINE bool has_item() const {
        return output < (Index)call.schedule.kept;
    }

    GPUOPS_INLINE Totals neutral() const {
        Totals totals;
        GPUOPS_UNROLL
        for (int lane = 0; lane < outputs; ++lane)
            totals[lane] = reducer.neutral();
        return totals;
    }

    GPUOPS_INLINE void combine(Totals &totals, const Accumulator *more) const {
        GPUOPS_UNROLL
        for (int lane = 0; lane < outputs; ++lane)
            totals[lane] = reducer.combine(totals[lane], more[lane]);
    }

    // Lanes within one row are in order of position, which some reducers can use.
    template <class Reducer>
    static GPUOPS_INLINE auto combine_lanes(const Reducer &reducer, Accumulator a, Accumulator b,
                                            int) -> decltype(reducer.combine_in_order(a, b)) {
        return Plan::scattered ? reducer.combine(a, b) : reducer.combine_in_order(a, b);
    }

    template <class Reducer>
    static GPUOPS_INLINE Accumulator combine_lanes(const Reducer &reducer, Accumulator a,
                                                   Accumulator b, long) {
        return reducer.combine(a, b);
    }

    GPUOPS_INLINE void add(Totals &totals, Values &values, int live) const {
        GPUOPS_UNROLL
        for (int width = 1; along && width < Plan::lanes; width *= 2) {
            GPUOPS_UNROLL
            for (int lane = 0; lane < Plan::lanes; lane += 2 * width)
                if (lane + width < live)
                    values.mapped[lane] =
                        combine_lanes(reducer, values.mapped[lane], values.mapped[lane + width], 0);
        }
        combine(totals, values.mapped.at);
    }

    // The offsets along the axes that lanes do not run along.
    GPUOPS_INLINE Offsets<Plan> origin(Index step) const {
        return along ? advanced<reduced_axes, axes>(call.geometry, {}, output)
                     : advanced<0, reduced_axes>(call.geometry, {}, step);
    }

    GPUOPS_INLINE Index first_lane(Index step) const {
        return along ? step * Plan::lanes : output;
    }

    // Several whole steps, whose loads are all in flight before the first is used.
    GPUOPS_INLINE void add_batch(Totals &totals, Index step, Index stride) const {
        Values values[Plan::batch];
        GPUOPS_UNROLL
        for (int k = 0; k < Plan::batch; ++k) {
            Index at = step + k * stride;
            Kernel::load(WholeCursor(call.geometry, origin(at), first_lane(at)), values[k]);
        }
        GPUOPS_UNROLL
        for (int k = 0; k < Plan::batch; ++k) {
            Index at = step + k * stride;
            Kernel::compute(call.scalars, values[k], Plan::lanes);
            Kernel::store(WholeCursor(call.geometry, origin(at), first_lane(at)), values[k]);
            add(totals, values[k], Plan::lanes);
        }
    }

    GPUOPS_INLINE void add_step(Totals &totals, Index step) const {
        Index left = along ? (Index)call.schedule.reduced - first_lane(step) : Plan::lanes;
        int live = (int)lesser<Index>(left, Plan::lanes);
        Values values;
        visit<Kernel, first_axis, last_axis>(call.geometry, call.scalars, origin(step),
                                             first_lane(step), live, values);
        add(totals, values, live);
    }

    GPUOPS_INLINE Totals own_totals(Index split) const {
        constexpr int per_step = along ? Plan::lanes : 1;
        Index reduced = has_item() ? (Index)call.schedule.reduced : 0;
        Index steps = (reduced + per_step - 1) / per_step, whole_steps = reduced / per_step;
        Index stride = team * (Index)call.schedule.splits.extent, step = split * team + member;
        Totals totals = neutral();
        while (step < steps) {
            Totals run = neutral();
            Index end = lesser<Index>(steps, step + GPUOPS_RUN_STEPS * stride);
            if constexpr (Plan::batch > 1) {
                Index batches_end = lesser(end, whole_steps) - (Plan::batch - 1) * stride;
                GPUOPS_NO_UNROLL
                for (; step < batches_end; step += Plan::batch * stride)
                    add_batch(run, step, stride);
            }
            GPUOPS_NO_UNROLL
            for (; step < end; step += stride)
                add_step(run, step);
            combine(totals, run.at);
        }
        return totals;
    }

    // Leaves the team's totals with member 0. Every thread of the block must call it.
    GPUOPS_INLINE void combine_team(Totals &totals) const {
        int reach = spacing * team;
        for (int distance = spacing; distance < lesser(reach, warp_threads); distance *= 2) {
            GPUOPS_UNROLL
            for (int lane = 0; lane < outputs; ++lane)
                totals[lane] = reducer.combine(
                    totals[lane], from_place(totals[lane], place_in_warp() ^ distance));
        }
        if constexpr (Plan::threads > warp_threads) {
            alignas(Accumulator) __shared__ char bytes[Plan::threads * sizeof(Totals)];
            Totals *shared = (Totals *)bytes;
            int gap = spacing > warp_threads ? spacing : warp_threads;
            if (reach <= gap)
                return;
            shared[threadIdx.x] = totals;
            __syncthreads();
            GPUOPS_NO_UNROLL
            for (int other = gap; member == 0 && other < reach; other += gap)
                combine(totals, shared[threadIdx.x + other].at);
        }
    }

    // Publishes this block's totals, and says whether all the tile's other blocks have done so.
    GPUOPS_INLINE bool is_last_split(const Totals &totals, Index tile, Index split) const {
        __shared__ bool last;
        const GpuopsReduceSchedule &schedule = call.schedule;
        if (member == 0 && has_item()) {
            *(Totals *)((Accumulator *)schedule.partials + split * schedule.kept + output) = totals;
            __threadfence();
        }
        __syncthreads();
        if (threadIdx.x == 0) {
            unsigned others = (unsigned)schedule.splits.extent - 1;
            last = atomicInc(schedule.counters + tile, others) == others;
        }
        __syncthreads();
        return last;
    }

    GPUOPS_INLINE Totals totals_of_splits() const {
        const GpuopsReduceSchedule &schedule = call.schedule;
        __threadfence();
        Totals totals = neutral();
        int splits = has_item() ? (int)schedule.splits.extent : 0;
        for (int split = member; split < splits; split += team)
            combine(totals, (Accumulator *)schedule.partials + split * schedule.kept + output);
        return totals;
    }

    GPUOPS_INLINE void finish(const Totals &totals) const {
        if (member != 0 || !has_item())
            return;
        GPUOPS_UNROLL
        for (int lane = 0; lane < outputs; ++lane)
            Kernel::finish(reducer, totals[lane],
                           Spot<Plan>{call.geometry, advanced<reduced_axes, axes>(call.geometry, {},
                                                                                  output + lane)});
    }
};

template <class Kernel> GPUOPS_INLINE void reduce(const Call<Kernel> &call) {
    typedef typename Kernel::Plan::Index Index;
    Index tile = blockIdx.x;
    Index split = split_off(tile, call.schedule.splits);
    const Reduction<Kernel> reduction(call, tile);
    auto totals = reduction.own_totals(split);
    reduction.combine_team(totals);
    if (call.schedule.splits.extent > 1) {
        if (!reduction.is_last_split(totals, tile, split))
            return;
        totals = reduction.totals_of_splits();
        reduction.combine_team(totals);
    }
    reduction.finish(totals);
}

} // namespace gpuops

#endif
