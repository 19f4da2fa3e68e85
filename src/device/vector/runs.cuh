// A host thread's cursor for lanes that cross the ends of rows. It cuts them into runs, one for
// each row that they meet. Within a run the elements are evenly spaced, so only its start takes a
// division, and its loads and stores vectorise.
#ifndef GPUOPS_VECTOR_RUNS_CUH
#define GPUOPS_VECTOR_RUNS_CUH

#include "gpuops/cursor.cuh"

namespace gpuops {

// One operand's runs. Run k begins `starts[k]` bytes after `base`, and stops before lane `ends[k]`.
struct Runs {
    char *base;
    const long long *starts, *ends;
    long long count, stride;

    // Calls take(lane, address) for each lane. `spacing` is the stride, as a constant if it can be.
    template <class Take> GPUOPS_INLINE void for_each_lane(long long spacing, Take take) const {
        for (long long run = 0, first = 0; run < count; first = ends[run++]) {
            char *start = base + starts[run];
            const long long length = ends[run] - first;
            GPUOPS_INDEPENDENT for (long long k = 0; k < length; ++k)
                take(first + k, start + k * spacing);
        }
    }
};

// These are compiled once for each type, however many operands have it.
template <class T> __attribute__((noinline)) void load_runs(const Runs runs, T *lanes) {
    auto take = [=](long long lane, const char *from) { lanes[lane] = *(const T *)from; };
    if (runs.stride == sizeof(T))
        runs.for_each_lane(sizeof(T), take);
    else if (runs.stride == 0)
        runs.for_each_lane(0, take);
    else
        runs.for_each_lane(runs.stride, take);
}

template <class T> __attribute__((noinline)) void store_runs(const Runs runs, const T *lanes) {
    auto take = [=](long long lane, char *to) { *(T *)to = lanes[lane]; };
    if (runs.stride == sizeof(T))
        runs.for_each_lane(sizeof(T), take);
    else
        runs.for_each_lane(runs.stride, take);
}

template <class Plan, int First, int Last, bool Whole>
struct Cursor<Plan, First, Last, Whole, true> : Cursor<Plan, First, Last, Whole, false> {
    typedef Cursor<Plan, First, Last, Whole, false> Even;
    template <int Operand, int Walk> using Scattered = Slot<Operand, Walk, Access::scattered>;
    static constexpr int lanes = Plan::lanes;
    using Even::load, Even::locate, Even::number, Even::store;

    long long run_count = 0, ends[lanes], starts[Plan::walks][lanes];

    GPUOPS_INLINE Cursor(const Geometry<Plan> &geometry, const Offsets<Plan> &from, long long first,
                         int live = lanes)
        : Even(geometry, from, first, live) {
        const long long row = geometry.axis[First].extent;
        long long end = row - this->along;
        for (long long lane = 0; lane < this->count(); lane = end, end += row, ++run_count) {
            const Offsets<Plan> start = advanced<First, Last>(geometry, from, first + lane);
            for (int walk = 0; walk < Plan::walks; ++walk)
                starts[walk][run_count] = start.of[walk];
            ends[run_count] = lesser<long long>(end, this->count());
        }
    }

    template <int Operand, int Walk> GPUOPS_INLINE Runs runs_of(Scattered<Operand, Walk>) const {
        return {this->geometry.base[Operand], starts[Walk], ends, run_count,
                this->geometry.stride[First][Walk]};
    }

    template <int Operand, int Walk, class T>
    GPUOPS_INLINE void load(Scattered<Operand, Walk> slot, Lanes<T, lanes> &values) const {
        load_runs(runs_of(slot), values.at);
        this->pad(values);
    }

    template <int Operand, int Walk, class T>
    GPUOPS_INLINE void load(Scattered<Operand, Walk> slot, Window<T, lanes> &values) const {
        this->open(slot, values);
        load(slot, values.spare);
    }

    template <int Operand, int Walk, class T>
    GPUOPS_INLINE void store(Scattered<Operand, Walk> slot, const Lanes<T, lanes> &values) const {
        store_runs(runs_of(slot), values.at);
    }

    template <int Operand, int Walk, class T>
    GPUOPS_INLINE void store(Scattered<Operand, Walk> slot, const Window<T, lanes> &values) const {
        store(slot, values.spare);
    }

    template <int Operand, int Walk>
    GPUOPS_INLINE void locate(Scattered<Operand, Walk> slot, Lanes<const char *, lanes> &addresses,
                              int) const {
        const Runs runs = runs_of(slot);
        runs.for_each_lane(runs.stride, [&](long long lane, char *at) { addresses[lane] = at; });
        this->pad(addresses);
    }

    template <int Operand, int Walk, class T>
    GPUOPS_INLINE void number(Scattered<Operand, Walk> slot, Lanes<T, lanes> &positions) const {
        const Runs runs = runs_of(slot);
        runs.for_each_lane(runs.stride,
                           [&](long long lane, char *at) { positions[lane] = (T)(long long)at; });
        this->pad(positions);
    }
};

} // namespace gpuops

#endif
