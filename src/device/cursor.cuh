// Finds, loads and stores each operand's lanes. `Plan` is the generated struct of constants.
#ifndef GPUOPS_CURSOR_CUH
#define GPUOPS_CURSOR_CUH

#include "gpuops/accesses.cuh"
#include "gpuops/geometry.h"
#include "gpuops/lanes.cuh"

namespace gpuops {

// How an operand's elements lie along the lanes.
enum class Access {
    same,      // one element for all
    vector,    // side by side, and aligned for wide loads
    unit,      // side by side
    strided,   // evenly spaced
    scattered, // lanes cross the ends of rows
    across,    // side by side along a tile's other axis
};

// Operands with the same walk have the same strides.
template <int Operand, int Walk, Access How> struct Slot {};

// An operand whose lanes start `Place` elements after an aligned address, which is `LeaderPlace`
// elements before the leader's.
template <int Leader, int Walk, int LeaderPlace, int Place> struct InWindow {};

// Axis 0 is the fastest. A position's base is its first value.
template <class Plan> struct Geometry {
    GpuopsAxis axis[Plan::axes];
    char *base[Plan::operands];
    long long stride[Plan::axes][Plan::walks];
};

template <class Plan> struct Offsets { typename Plan::Index of[Plan::walks]; };

GPUOPS_INLINE int quotient(int n, const GpuopsAxis &by) {
    return (int)((__umulhi((unsigned)n, (unsigned)by.multiplier) + (unsigned)n) >> (int)by.shift);
}

GPUOPS_INLINE long long quotient(long long n, const GpuopsAxis &by) {
    unsigned long long bits = n;
    return (long long)((__umul64hi(bits, by.multiplier) + bits) >> (int)by.shift);
}

// Returns n % by, and leaves n / by in n.
template <class Index> GPUOPS_INLINE Index split_off(Index &n, const GpuopsAxis &by) {
    Index whole = quotient(n, by), rest = n - whole * (Index)by.extent;
    n = whole;
    return rest;
}

template <class Index> GPUOPS_INLINE Index lesser(Index a, Index b) {
    return a < b ? a : b;
}

// `from`, moved to element `flat` of axes [First, Last). Leaving out the walks that stay put along
// the reduced axes lets the compiler load their operands once, before the reduction's loop.
template <int First, int Last, class Plan>
GPUOPS_INLINE Offsets<Plan> advanced(const Geometry<Plan> &geometry, Offsets<Plan> from,
                                     typename Plan::Index flat) {
    typedef typename Plan::Index Index;
    if constexpr (Plan::is_general) { // it has axes to spare
        GPUOPS_NO_UNROLL
        for (int axis = First; axis < Last && flat != 0; ++axis) {
            Index along = axis + 1 == Last ? flat : split_off(flat, geometry.axis[axis]);
            GPUOPS_UNROLL
            for (int walk = 0; walk < Plan::walks; ++walk)
                from.of[walk] += along * (Index)geometry.stride[axis][walk];
        }
        return from;
    } else if constexpr (First < Last) {
        Index along = First + 1 == Last ? flat : split_off(flat, geometry.axis[First]);
        GPUOPS_UNROLL_ANYWHERE
        for (int walk = 0; walk < Plan::walks; ++walk)
            if (First >= Plan::reduced_axes || !(Plan::still_walks >> walk & 1))
                from.of[walk] += along * (Index)geometry.stride[First][walk];
        return advanced<First + 1, Last>(geometry, from, flat);
    } else {
        return from;
    }
}

// The lanes that start at element `first` of axes [First, Last) and are Plan::step apart. Unless
// they are Whole, only `live` of them exist. Where they cross rows, a GPU's lanes each find their
// own element, and a host thread's go by runs (vector/runs.cuh).
template <class Plan, int First, int Last, bool Whole,
          bool ByRuns = (Plan::scattered && Plan::threads == 1)>
struct Cursor {
    typedef typename Plan::Index Index;
    static constexpr int lanes = Plan::lanes;
    static constexpr bool finds_each_lane = Plan::scattered && Plan::threads > 1;

    const Geometry<Plan> &geometry;
    int live;
    Index along;       // lane 0's place on axis First, whose stride is often known
    Offsets<Plan> row; // of that axis's start
    Offsets<Plan> scattered[finds_each_lane ? lanes : 1];

    GPUOPS_INLINE Cursor(const Geometry<Plan> &geometry, const Offsets<Plan> &from, Index first,
                         int live = lanes)
        : geometry(geometry), live(live) {
        if constexpr (finds_each_lane)
            GPUOPS_LIVE_LANES(lane, lanes, count())
        scattered[lane] = advanced<First, Last>(geometry, from, (Index)(first + lane * Plan::step));
        along = First + 1 == Last ? first : split_off(first, geometry.axis[First]);
        row = advanced<First + 1, Last>(geometry, from, first);
    }

    GPUOPS_INLINE int count() const {
        return Whole ? lanes : live;
    }

    template <int Operand, int Walk, Access How>
    GPUOPS_INLINE char *address(Slot<Operand, Walk, How>, int lane, int unit) const {
        char *base = geometry.base[Operand];
        if constexpr (How == Access::scattered)
            return base + scattered[lane].of[Walk];
        else if constexpr (How == Access::strided)
            return base + (row.of[Walk] +
                           (along + lane * Plan::step) * (Index)geometry.stride[First][Walk]);
        else if constexpr (How == Access::same)
            return base + row.of[Walk];
        else
            return base + (row.of[Walk] + along * unit) + lane * Plan::step * unit;
    }

    template <class T> GPUOPS_INLINE void pad(Lanes<T, lanes> &values) const {
        if constexpr (!Whole) {
            GPUOPS_UNROLL
            for (int lane = 1; lane < lanes; ++lane)
                if (lane >= live)
                    values[lane] = values[0];
        }
    }

    template <int Operand, int Walk, Access How, class T>
    GPUOPS_INLINE void load(Slot<Operand, Walk, How> slot, Lanes<T, lanes> &values) const {
        constexpr bool evicts = Plan::evicted_walks >> Walk & 1;
        if constexpr (Whole && How == Access::vector) {
            load_wide<evicts>(values, address(slot, 0, sizeof(T)));
        } else {
            GPUOPS_LIVE_LANES(lane, lanes, count())
            load_element<evicts>(values[lane], (const T *)address(slot, lane, sizeof(T)));
            pad(values);
        }
    }

    template <int Leader, int Walk, int LeaderPlace, int Place, class T>
    GPUOPS_INLINE void load(InWindow<Leader, Walk, LeaderPlace, Place>,
                            Lanes<T, lanes> &values) const {
        const T *aligned =
            (const T *)address(Slot<Leader, Walk, Access::unit>(), 0, sizeof(T)) - LeaderPlace;
#ifdef __CUDACC_RTC__
        if constexpr (Whole) {
            constexpr int skipped = Place % lanes;
            Lanes<T, lanes> words[2];
            load_wide(words[0], (const char *)(aligned + Place - skipped));
            if constexpr (skipped > 0)
                load_wide(words[1], (const char *)(aligned + Place - skipped + lanes));
            GPUOPS_UNROLL
            for (int lane = 0; lane < lanes; ++lane)
                values[lane] = words[(skipped + lane) / lanes][(skipped + lane) % lanes];
            return;
        }
#endif
        GPUOPS_LIVE_LANES(lane, lanes, count()) values[lane] = aligned[Place + lane];
        pad(values);
    }

    template <int Operand, int Walk, Access How, class T>
    GPUOPS_INLINE void store(Slot<Operand, Walk, How> slot, const Lanes<T, lanes> &values) const {
        if constexpr (Whole && How == Access::vector) {
            typedef typename Word<sizeof values>::Type Wide;
            Lanes<Wide, sizeof values / sizeof(Wide)> words;
            GPUOPS_COPY_BYTES(&words, &values, sizeof values);
            GPUOPS_UNROLL
            for (int word = 0; word < (int)(sizeof values / sizeof(Wide)); ++word)
                ((Wide *)address(slot, 0, sizeof(T)))[word] = words[word];
        } else {
            GPUOPS_LIVE_LANES(lane, lanes, count())
            store_element<Plan::evicts_writes>((T *)address(slot, lane, sizeof(T)), values[lane]);
        }
    }

    // Readies lanes that will be stored without having been loaded.
    template <class Where, class T> GPUOPS_INLINE void open(Where, Lanes<T, lanes> &) const {}

    template <int Operand, int Walk, Access How, class T>
    GPUOPS_INLINE void open(Slot<Operand, Walk, How> slot, Window<T, lanes> &values) const {
        values.at =
            Whole && How == Access::unit ? (T *)address(slot, 0, sizeof(T)) : values.spare.at;
    }

    template <int Operand, int Walk, Access How, class T>
    GPUOPS_INLINE void load(Slot<Operand, Walk, How> slot, Window<T, lanes> &values) const {
        open(slot, values);
        if constexpr (How == Access::same) {
            // Read only once, it is spread by vector stores, which the loads that follow can take
            // up.
            const T value = *(const T *)address(slot, 0, sizeof(T));
            for (int lane = 0; lane < lanes; ++lane)
                values.spare[lane] = value;
        } else if constexpr (!Whole || How != Access::unit) {
            load(slot, values.spare);
        }
    }

    template <int Operand, int Walk, Access How, class T>
    GPUOPS_INLINE void store(Slot<Operand, Walk, How> slot, const Window<T, lanes> &values) const {
        if constexpr (!Whole || How != Access::unit)
            store(slot, values.spare);
    }

    template <class Where>
    GPUOPS_INLINE void locate(Where slot, Lanes<const char *, lanes> &addresses, int unit) const {
        GPUOPS_LIVE_LANES(lane, lanes, count())
        addresses[lane] = address(slot, lane, unit);
        pad(addresses);
    }

    template <class Where, class T>
    GPUOPS_INLINE void number(Where slot, Lanes<T, lanes> &positions) const {
        GPUOPS_LIVE_LANES(lane, lanes, count())
        positions[lane] = (T)(long long)address(slot, lane, 1);
        pad(positions);
    }

    template <int Operand, int Walk, Access How>
    GPUOPS_INLINE void number(Slot<Operand, Walk, How> slot, Ramp &positions) const {
        positions.first = (long long)address(slot, 0, 1);
        positions.step = Plan::step * (How == Access::unit ? 1 : geometry.stride[First][Walk]);
    }
};

// Takes the lanes at `first` through the kernel, leaving their results in `values`. `live` may
// exceed the number of lanes.
template <class Kernel, int First, int Last, class... Extra>
GPUOPS_INLINE void
visit(const Geometry<typename Kernel::Plan> &geometry, const typename Kernel::Scalars &scalars,
      const Offsets<typename Kernel::Plan> &from, typename Kernel::Plan::Index first, int live,
      typename Kernel::Values &values, Extra &...extra) {
    typedef typename Kernel::Plan Plan;
    typedef Cursor<Plan, First, Last, true> WholeCursor;
    typedef Cursor<Plan, First, Last, false> PartCursor;
    bool whole = Plan::lanes == 1 || live >= Plan::lanes;
    if (whole)
        Kernel::load(WholeCursor(geometry, from, first), values);
    else
        Kernel::load(PartCursor(geometry, from, first, live), values);
    Kernel::compute(scalars, values, whole ? Plan::lanes : live, extra...);
    if (whole)
        Kernel::store(WholeCursor(geometry, from, first), values);
    else
        Kernel::store(PartCursor(geometry, from, first, live), values);
}

} // namespace gpuops

#endif
