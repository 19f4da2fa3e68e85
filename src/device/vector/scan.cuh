// A scan on a CPU. Axes [0, Plan::reduced_axes) make a line, which one thread takes in order. Lanes
// run along the line, or across as many lines.
#ifndef GPUOPS_VECTOR_SCAN_CUH
#define GPUOPS_VECTOR_SCAN_CUH

#include "gpuops/prefix.cuh"
#include "gpuops/vector/entry.cuh"

namespace gpuops {

// A line's running total. It restarts every so often, and adds to what came before, so that a long
// sum of floats does not stall.
template <class Kernel> struct Running {
    typedef typename Kernel::Accumulator Accumulator;
    typedef typename Kernel::Reducer Reducer;
    static constexpr long long segment = 4096;

    Prefix<Accumulator> before_segment, in_segment;
    Accumulator latest;

    GPUOPS_INLINE void start(const Reducer &reducer) {
        latest = reducer.neutral();
        before_segment = in_segment = {latest, false};
    }

    GPUOPS_INLINE void take(const Reducer &reducer, Accumulator &element, long long position,
                            bool exclusive) {
        if (position % segment == 0 && position > 0) {
            before_segment = {latest, true};
            in_segment.exists = false;
        }
        in_segment.extend(reducer, element);
        Accumulator inclusive = before_segment.before(reducer, in_segment.value);
        element = exclusive ? latest : inclusive;
        latest = inclusive;
    }
};

// One line, or Plan::lanes of them from `line` on.
template <class Kernel> GPUOPS_INLINE void scan_lines(const Call<Kernel> &call, long long line) {
    typedef typename Kernel::Plan Plan;
    constexpr bool along = Plan::lanes_reduced;
    constexpr int lanes = Plan::lanes, split = Plan::reduced_axes;
    typedef Cursor<Plan, along ? 0 : split, along ? split : Plan::axes, true> WholeCursor;
    typedef Cursor<Plan, along ? 0 : split, along ? split : Plan::axes, false> PartCursor;
    const GpuopsScanSchedule &schedule = call.schedule;
    const auto reducer = Kernel::reducer(call.scalars);
    Running<Kernel> running[along ? 1 : lanes];
    for (auto &each : running)
        each.start(reducer);
    for (long long position = 0; position < schedule.length; position += along ? lanes : 1) {
        long long first = along ? position : line;
        int live =
            (int)lesser<long long>((along ? schedule.length : schedule.lines) - first, lanes);
        Offsets<Plan> origin = along ? advanced<split, Plan::axes>(call.geometry, {}, line)
                                     : advanced<0, split>(call.geometry, {}, position);
        typename Kernel::Values values;
        if (live == lanes)
            Kernel::load(WholeCursor(call.geometry, origin, first), values);
        else
            Kernel::load(PartCursor(call.geometry, origin, first, live), values);
        Kernel::compute(call.scalars, values, live);
        for (int lane = 0; lane < live; ++lane)
            running[along ? 0 : lane].take(reducer, values.mapped[lane],
                                           position + (along ? lane : 0), schedule.exclusive);
        Kernel::finish(reducer, values);
        if (live == lanes)
            Kernel::store(WholeCursor(call.geometry, origin, first), values);
        else
            Kernel::store(PartCursor(call.geometry, origin, first, live), values);
    }
}

template <class Kernel> GPUOPS_INLINE void scan(const Call<Kernel> &call) {
    const GpuopsScanSchedule &schedule = call.schedule;
    long long end = lesser(call.end_block * schedule.lines_per_block, schedule.lines);
    for (long long line = call.first_block * schedule.lines_per_block; line < end;
         line += Kernel::Plan::lanes_reduced ? 1 : Kernel::Plan::lanes)
        scan_lines<Kernel>(call, line);
}

} // namespace gpuops

#endif
