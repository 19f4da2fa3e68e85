// A reduction on a GPU, in one launch. Axes [0, Plan::reduced_axes) are reduced.
//
// A team of threads shares each item, a thread taking every (team x splits)th step of it. The team
// combines its totals; where an item is split among blocks, the last to end combines theirs. The
// order of all this follows from the schedule and Plan::lanes alone, and fold.cuh keeps to it.
#ifndef GPUOPS_SIMT_REDUCE_CUH
#define GPUOPS_SIMT_REDUCE_CUH

#include "gpuops/simt/warp.cuh"
#include "gpuops/totals.cuh"

namespace gpuops {

// A thread's place in the team that shares its item.
template <class Plan> struct Member {
    typedef typename Plan::Index Index;

    // Lanes run along the reduced axes, toward one output, or along the kept ones, toward one each.
    static constexpr bool along = Plan::lanes_reduced;
    static constexpr int outputs = along ? 1 : Plan::lanes;
    static constexpr int first_axis = along ? 0 : Plan::reduced_axes;
    static constexpr int last_axis = along ? Plan::reduced_axes : Plan::axes;
    typedef Cursor<Plan, first_axis, last_axis, true> WholeCursor;

    const GpuopsReduceSchedule &schedule;
    const Geometry<Plan> &geometry;
    int team, member, spacing; // teammates are `spacing` threads apart
    Index output;              // the item's first

    GPUOPS_INLINE Member(const GpuopsReduceSchedule &schedule, const Geometry<Plan> &geometry,
                         Index tile)
        : schedule(schedule), geometry(geometry),
          team(Plan::block_teams ? Plan::threads : (int)schedule.team) {
        int items = Plan::block_teams ? 1 : (int)schedule.items_per_tile;
        int fast = along ? team : items;
        int low = threadIdx.x & (fast - 1), high = threadIdx.x >> __popc(fast - 1);
        member = along ? low : high;
        spacing = along ? 1 : items;
        output = (tile * items + (along ? high : low)) * outputs;
    }

    GPUOPS_INLINE bool has_item() const {
        return output < (Index)schedule.kept;
    }

    GPUOPS_INLINE Index steps() const {
        Index reduced = has_item() ? (Index)schedule.reduced : 0;
        return along ? (reduced + Plan::lanes - 1) / Plan::lanes : reduced;
    }

    GPUOPS_INLINE Index whole_steps() const {
        return along && has_item() ? (Index)schedule.reduced / Plan::lanes : steps();
    }

    // The offsets along the axes that lanes do not run along.
    GPUOPS_INLINE Offsets<Plan> origin(Index step) const {
        return along ? advanced<Plan::reduced_axes, Plan::axes>(geometry, {}, output)
                     : advanced<0, Plan::reduced_axes>(geometry, {}, step);
    }

    GPUOPS_INLINE Index first_lane(Index step) const {
        return along ? step * Plan::lanes : output;
    }

    GPUOPS_INLINE WholeCursor at(Index step) const {
        return {geometry, origin(step), first_lane(step)};
    }

    // Takes this thread's steps before `end`, `stride` apart, through a pass, and gives each one's
    // values to `use`. The loads of a batch of steps are all in flight before the first is used.
    template <class Pass, class Known, class Use>
    GPUOPS_INLINE void walk(const typename Pass::Scalars &scalars, const Known &known, Index &step,
                            Index stride, Index end, Use use) const {
        if constexpr (Plan::batch > 1) {
            Index batches_end = lesser(end, whole_steps()) - (Plan::batch - 1) * stride;
            GPUOPS_NO_UNROLL
            for (; step < batches_end; step += Plan::batch * stride) {
                typename Pass::Values values[Plan::batch];
                GPUOPS_UNROLL
                for (int k = 0; k < Plan::batch; ++k)
                    Pass::load(at(step + k * stride), values[k]);
                GPUOPS_UNROLL
                for (int k = 0; k < Plan::batch; ++k) {
                    Pass::compute(scalars, values[k], Plan::lanes, known);
                    Pass::store(at(step + k * stride), values[k]);
                    use(values[k], Plan::lanes);
                }
            }
        }
        GPUOPS_NO_UNROLL
        for (; step < end; step += stride) {
            constexpr bool may_be_ragged = along && !Plan::whole_lanes;
            Index left = may_be_ragged ? (Index)schedule.reduced - first_lane(step) : Plan::lanes;
            int live = (int)lesser<Index>(left, Plan::lanes);
            typename Pass::Values values;
            visit<Pass, first_axis, last_axis>(geometry, scalars, origin(step), first_lane(step),
                                               live, values, known);
            use(values, live);
        }
    }

    template <class Finish, class Scalars, class Known>
    GPUOPS_INLINE void finish(const Scalars &scalars, const Known &known) const {
        if (member == 0 && has_item())
            finish_totals<Finish, outputs>(geometry, scalars, known, output, outputs);
    }
};

template <class Pass> struct Reduction : Member<typename Pass::Plan> {
    typedef typename Pass::Plan Plan;
    typedef typename Plan::Index Index;
    typedef typename Pass::Accumulator Accumulator;
    typedef typename Pass::Values Values;
    typedef Member<Plan> Place;
    using Place::along, Place::outputs, Place::schedule, Place::has_item;
    using Place::team, Place::member, Place::spacing, Place::output;
    typedef Lanes<Accumulator, outputs> Totals;

    const typename Pass::Scalars &scalars;
    const typename Pass::Reducer reducer;

    GPUOPS_INLINE Reduction(const Place &place, const typename Pass::Scalars &scalars)
        : Place(place), scalars(scalars), reducer(Pass::reducer(scalars)) {}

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

    // Along one reduced axis, a thread meets its elements in order of position.
    GPUOPS_INLINE Accumulator extend(Accumulator earlier, Accumulator later) const {
        if constexpr (Plan::reduced_axes == 1)
            return combine_in_order(reducer, earlier, later, 0);
        else
            return reducer.combine(earlier, later);
    }

    GPUOPS_INLINE void add(Totals &totals, Values &values, int live) const {
        GPUOPS_UNROLL
        for (int width = 1; along && width < Plan::lanes; width *= 2) {
            GPUOPS_UNROLL
            for (int lane = 0; lane < Plan::lanes; lane += 2 * width)
                if (lane + width < live)
                    values.mapped[lane] = extend(values.mapped[lane], values.mapped[lane + width]);
        }
        GPUOPS_UNROLL
        for (int lane = 0; lane < outputs; ++lane)
            totals[lane] = extend(totals[lane], values.mapped[lane]);
    }

    template <class Known> GPUOPS_INLINE Totals own_totals(Index split, const Known &known) const {
        Index steps = Place::steps(),
              stride = Plan::block_teams ? team : team * (Index)schedule.splits.extent;
        Totals totals = neutral();
        for (Index step = split * team + member; step < steps;) {
            Totals run = neutral();
            Place::template walk<Pass>(scalars, known, step, stride,
                                       lesser<Index>(steps, step + GPUOPS_RUN_STEPS * stride),
                                       [&](Values &values, int live) { add(run, values, live); });
            combine(totals, run.at);
        }
        return totals;
    }

    static GPUOPS_INLINE Totals *shared_totals() {
        alignas(Accumulator) __shared__ char bytes[Plan::threads * sizeof(Totals)];
        return (Totals *)bytes;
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
            Totals *shared = shared_totals();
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
        __threadfence();
        Totals totals = neutral();
        int splits = has_item() ? (int)schedule.splits.extent : 0;
        for (int split = member; split < splits; split += team)
            combine(totals, (Accumulator *)schedule.partials + split * schedule.kept + output);
        return totals;
    }
};

template <class Finish, class Pass> GPUOPS_INLINE void reduce(const Call<Pass> &call) {
    typedef typename Pass::Plan::Index Index;
    Index tile = blockIdx.x;
    Index split = split_off(tile, call.schedule.splits);
    const Reduction<Pass> reduction({call.schedule, call.geometry, tile}, call.scalars);
    Known<Reduction<Pass>::outputs, Pass> known;
    auto &totals = totals_of<0>(known);
    totals = reduction.own_totals(split, known);
    reduction.combine_team(totals);
    if (call.schedule.splits.extent > 1) {
        if (!reduction.is_last_split(totals, tile, split))
            return;
        totals = reduction.totals_of_splits();
        reduction.combine_team(totals);
    }
    reduction.template finish<Finish>(call.scalars, known);
}

} // namespace gpuops

#endif
