// A short reduction that one thread does unrolled. It combines in exactly the order in which the
// `reduce` skeletons would with these lanes and this team, so either gives the same bits.
#ifndef GPUOPS_FOLD_CUH
#define GPUOPS_FOLD_CUH

#include "gpuops/geometry.h"
#include "gpuops/lanes.cuh"

namespace gpuops {

template <int Lanes, int Team, int Count, class Reducer, class T> struct Fold {
    static constexpr int steps = Count / Lanes;

    const Reducer &reducer;
    const T (&elements)[Count];

    template <int First, int Width> GPUOPS_INLINE T of_lanes() const {
        if constexpr (Width == 1)
            return elements[First];
        else
            return reducer.combine(of_lanes<First, Width / 2>(),
                                   of_lanes<First + Width / 2, Width / 2>());
    }

    template <int Step, int Left> GPUOPS_INLINE T of_run(T run) const {
        if constexpr (Step >= steps || Left == 0)
            return run;
        else
            return of_run<Step + Team, Left - 1>(
                reducer.combine(run, of_lanes<Step * Lanes, Lanes>()));
    }

    template <int Step> GPUOPS_INLINE T of_member(T total) const {
        if constexpr (Step >= steps)
            return total;
        else
            return of_member<Step + Team * GPUOPS_RUN_STEPS>(
                reducer.combine(total, of_run<Step, GPUOPS_RUN_STEPS>(reducer.neutral())));
    }

    template <int First, int Width> GPUOPS_INLINE T of_team() const {
        if constexpr (Width == 1)
            return of_member<First>(reducer.neutral());
        else
            return reducer.combine(of_team<First, Width / 2>(),
                                   of_team<First + Width / 2, Width / 2>());
    }
};

template <int Lanes, int Team, class Reducer, class T, class... Others>
GPUOPS_INLINE T fold(const Reducer &reducer, T first, Others... others) {
    const T elements[] = {first, others...};
    return Fold<Lanes, Team, 1 + sizeof...(Others), Reducer, T>{reducer, elements}
        .template of_team<0, Team>();
}

} // namespace gpuops

#endif
