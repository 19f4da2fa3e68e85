// Work on a CPU that goes over the same elements several times: once for each pass of reductions,
// and perhaps once more for results that use their totals. A thread does all of an item's passes
// in a row, so it finds the elements in the cache after the first.
#ifndef GPUOPS_VECTOR_ROWS_CUH
#define GPUOPS_VECTOR_ROWS_CUH

#include "gpuops/vector/reduce.cuh"

namespace gpuops {

template <class Pass, class Known>
GPUOPS_INLINE void reduce_item(const Call<Pass> &call, long long output, int count, Known &known) {
    const Reduction<Pass> reduction(call);
    typename Reduction<Pass>::Totals totals;
    reduction.add_split(&totals, 1, output, 0, known);
    auto &finished = totals_of<Pass::number>(known);
    reduction.hand_over(totals, count, finished.at);
    for (int lane = count; lane < reduction.outputs; ++lane)
        finished[lane] = finished[0];
}

template <class Last, class Finish, class... Passes, class Plan, class Scalars>
GPUOPS_INLINE void rows(const Parameters<Plan, Scalars> &call) {
    constexpr int outputs = outputs_per_item<Plan>;
    const GpuopsReduceSchedule &schedule = call.schedule;
    long long per_block = schedule.tiles_per_block * schedule.items_per_tile * outputs;
    long long end = lesser(call.end_block * per_block, schedule.kept);
    Finisher<Finish, Plan, Scalars, Passes...> finisher(call);
    for (long long output = call.first_block * per_block; output < end; output += outputs) {
        int count = (int)lesser<long long>(end - output, outputs);
        Known<outputs, Passes...> known;
        (reduce_item<Passes>(call, output, count, known), ...);
        if constexpr (exists<Last>)
            for (long long step = 0; step < steps_per_item<Plan>(schedule); ++step)
                visit_step<Last>(call, output, step, known);
        if constexpr (exists<Finish>)
            for (int first = finisher.take_lanes(output, count), lane = 0; lane < count; ++lane)
                ((totals_of<Passes::number>(finisher.known)[first + lane] =
                      total_of<Passes::number>(known, lane)),
                 ...);
    }
    finisher.end();
}

} // namespace gpuops

#endif
