// What the skeletons of reductions share: reducers side by side, the totals of passes that have
// ended, and the pass that finishes them.
#ifndef GPUOPS_TOTALS_CUH
#define GPUOPS_TOTALS_CUH

#include "gpuops/cursor.cuh"

namespace gpuops {

// For an element that comes later than all that `earlier` holds, which some reducers can use.
template <class Reducer, class T>
GPUOPS_INLINE auto combine_in_order(const Reducer &reducer, T earlier, T later, int)
    -> decltype(reducer.combine_in_order(earlier, later)) {
    return reducer.combine_in_order(earlier, later);
}

template <class Reducer, class T>
GPUOPS_INLINE T combine_in_order(const Reducer &reducer, T earlier, T later, long) {
    return reducer.combine(earlier, later);
}

template <class First, class Rest> struct Pair {
    First first;
    Rest rest;
};

// Two reducers as one, whose accumulator is a Pair of theirs.
template <class First, class Rest> struct Both {
    First first;
    Rest rest;
    typedef Pair<decltype(first.neutral()), decltype(rest.neutral())> Accumulator;

    GPUOPS_INLINE Accumulator neutral() const {
        return {first.neutral(), rest.neutral()};
    }
    GPUOPS_INLINE Accumulator combine(Accumulator a, Accumulator b) const {
        return {first.combine(a.first, b.first), rest.combine(a.rest, b.rest)};
    }
};

template <int Number, class T, int Count> struct PassTotals { Lanes<T, Count> totals; };

// `Count` totals for each of the passes.
template <int Count, class... Passes>
struct Known : PassTotals<Passes::number, typename Passes::Accumulator, Count>... {};

template <int Number, class T, int Count>
GPUOPS_INLINE Lanes<T, Count> &totals_of(PassTotals<Number, T, Count> &known) {
    return known.totals;
}

// Lanes that run along the reduced axes all have the same total.
template <int Number, class T, int Count>
GPUOPS_INLINE const T &total_of(const PassTotals<Number, T, Count> &known, long long lane) {
    return known.totals[Count == 1 ? 0 : lane];
}

// Stands for a pass that a kernel does not have.
struct NoPass {
    struct Values {};
    template <class At> static GPUOPS_INLINE void load(const At &, Values &) {}
};

template <class Pass> constexpr bool exists = true;
template <> constexpr bool exists<NoPass> = false;

// Lanes of neighbouring outputs, from `first` on. Those past the `live` ones repeat the first.
template <class Plan, int Count> struct OutputCursor {
    typedef typename Plan::Index Index;

    const Geometry<Plan> &geometry;
    Index first;
    int live;

    template <int Operand, int Walk, Access How>
    GPUOPS_INLINE char *address(Slot<Operand, Walk, How>, int lane) const {
        Index flat = first + (lane < live ? lane : 0), offset = 0;
        GPUOPS_UNROLL
        for (int axis = Plan::reduced_axes; axis + 1 < Plan::axes; ++axis)
            offset += split_off(flat, geometry.axis[axis]) * (Index)geometry.stride[axis][Walk];
        return geometry.base[Operand] +
               (offset + flat * (Index)geometry.stride[Plan::axes - 1][Walk]);
    }

    template <class Where, class T>
    GPUOPS_INLINE void load(Where slot, Lanes<T, Count> &values) const {
        GPUOPS_ALL_LANES(lane, Count) values[lane] = *(const T *)address(slot, lane);
    }

    template <class Where, class T>
    GPUOPS_INLINE void store(Where slot, const Lanes<T, Count> &values) const {
        GPUOPS_LIVE_LANES(lane, Count, live) * (T *)address(slot, lane) = values[lane];
    }

    template <class Where, class Values> GPUOPS_INLINE void open(Where, Values &) const {}

    template <class Where>
    GPUOPS_INLINE void locate(Where slot, Lanes<const char *, Count> &addresses, int) const {
        GPUOPS_ALL_LANES(lane, Count) addresses[lane] = address(slot, lane);
    }

    template <class Where, class T>
    GPUOPS_INLINE void number(Where slot, Lanes<T, Count> &positions) const {
        GPUOPS_ALL_LANES(lane, Count) positions[lane] = (T)(long long)address(slot, lane);
    }
};

template <class Finish, int Count, class Plan, class Scalars, class Known>
GPUOPS_INLINE void finish_totals(const Geometry<Plan> &geometry, const Scalars &scalars,
                                 const Known &known, typename Plan::Index first, int live) {
    if constexpr (exists<Finish>) {
        const OutputCursor<Plan, Count> at = {geometry, first, live};
        typename Finish::Values values;
        Finish::load(at, values);
        Finish::compute(scalars, values, live, known);
        Finish::store(at, values);
    }
}

} // namespace gpuops

#endif
