// A host thread's accumulators, one for each lane. Reducers side by side keep theirs in separate
// arrays, so that each one's loops vectorise.
#ifndef GPUOPS_VECTOR_PLANES_CUH
#define GPUOPS_VECTOR_PLANES_CUH

#include "gpuops/totals.cuh"

namespace gpuops {

// A reducer that picks one element has `outranks`, a quick test that most later ones fail. It has
// no rounding for runs to bound.
template <class Reducer, class = void> constexpr bool selects = false;
template <class Reducer> constexpr bool selects<Reducer, decltype((void)&Reducer::outranks)> = true;

// So its runs can be as long as an int can count their elements.
template <class Reducer> constexpr int steps_in_run = selects<Reducer> ? 1 << 20 : GPUOPS_RUN_STEPS;

// Pairwise, in place, over elements `stride` apart.
template <class Reducer, class T>
__attribute__((noinline)) T fold_pairwise(Reducer reducer, T *totals, long long count,
                                          long long stride) {
    while (count > 1) {
        long long pairs = count / 2;
        count -= pairs;
        for (long long k = 0; k < pairs; ++k)
            totals[k * stride] = reducer.combine(totals[k * stride], totals[(count + k) * stride]);
    }
    return totals[0];
}

// With InOrder, all lanes are toward one total, and meet its elements in order of position.
template <class Reducer, int Count, bool InOrder, class = void> struct Planes {
    typedef decltype(((const Reducer *)0)->neutral()) Accumulator;
    Lanes<Accumulator, Count> totals;

    GPUOPS_INLINE Accumulator operator[](long long lane) const {
        return totals[lane];
    }

    GPUOPS_INLINE void clear(const Reducer &reducer) {
        GPUOPS_ALL_LANES(lane, Count) totals[lane] = reducer.neutral();
    }

    GPUOPS_INLINE void add(const Reducer &reducer, long long lane, Accumulator next) {
        if constexpr (selects<Reducer>)
            if (__builtin_expect(reducer.outranks(totals[lane], next), true))
                return;
        totals[lane] = reducer.combine(totals[lane], next);
    }

    GPUOPS_INLINE void end_step(const Reducer &, long long) {}

    GPUOPS_INLINE void combine(const Reducer &reducer, const Planes &more) {
        GPUOPS_ALL_LANES(lane, Count) totals[lane] = reducer.combine(totals[lane], more[lane]);
    }

    GPUOPS_INLINE void copy_lanes_from(int first, const Planes &other) {
        GPUOPS_COPY_BYTES((void *)(totals.at + first), other.totals.at + first,
                          (Count - first) * sizeof(Accumulator));
    }

    // As fold_pairwise does, in a loop of known length, which vectorises.
    template <int Width> GPUOPS_INLINE void halve(const Reducer &reducer) {
        GPUOPS_ALL_LANES(lane, Width / 2)
        totals[lane] = reducer.combine(totals[lane], totals[Width / 2 + lane]);
    }

    // The total of the lanes that `elements` elements have reached.
    GPUOPS_INLINE Accumulator fold(const Reducer &reducer, long long elements) {
        if constexpr (Count == 64 && sizeof(Accumulator) <= 8) {
            if (elements >= Count) {
                halve<64>(reducer), halve<32>(reducer), halve<16>(reducer);
                return fold_pairwise(reducer, totals.at, 8, 1);
            }
        }
        return fold_pairwise(reducer, totals.at, lesser<long long>(elements, Count), 1);
    }
};

// Each lane keeps its best value and the step that brought it, which takes no branch. Positions
// count from 1 along the one reduced axis, so a lane's follows from its step.
template <class Reducer, int Count>
struct Planes<Reducer, Count, true, traits::choose<selects<Reducer>, void, int>> {
    typedef decltype(((const Reducer *)0)->neutral()) Accumulator;
    typedef decltype(Accumulator::value) Element;
    // g++ does not vectorise a loop over bools.
    typedef traits::choose<traits::kind<Element> == 'b', unsigned char, Element> Value;
    // As wide as a wide value, so that one mask chooses both.
    typedef traits::choose<sizeof(Value) == 8, long long, int> Step;
    Lanes<Value, Count> values;
    Lanes<Step, Count> steps;
    Step steps_taken;
    long long elements_before; // that come before its first step
    Accumulator combined;      // the best of the planes that were combined into this

    GPUOPS_INLINE Accumulator operator[](long long) const {
        return combined;
    }

    GPUOPS_INLINE void clear(const Reducer &reducer) {
        combined = reducer.neutral();
        steps_taken = 0;
        const Value worst = combined.value;
        GPUOPS_ALL_LANES(lane, Count) values[lane] = worst, steps[lane] = 0;
    }

    GPUOPS_INLINE void add(const Reducer &, long long lane, Accumulator next) {
        const Value value = next.value;
        const bool is_better = Reducer::beats(value, values[lane]);
        values[lane] = blend(is_better, value, values[lane]);
        steps[lane] = blend(is_better, steps_taken, steps[lane]);
    }

    GPUOPS_INLINE void end_step(const Reducer &, long long before_step) {
        elements_before = before_step - steps_taken++ * Count;
    }

    // The best of the first `Width` values, by halving, so that each loop vectorises.
    template <int Width> static GPUOPS_INLINE Value best_of(const Value *all) {
        if constexpr (Width == 1) {
            return all[0];
        } else {
            Lanes<Value, Width / 2> half;
            GPUOPS_ALL_LANES(lane, Width / 2) {
                const Value low = all[lane], high = all[Width / 2 + lane];
                half[lane] = blend(Reducer::beats(high, low), high, low);
            }
            return best_of<Width / 2>(half.at);
        }
    }

    GPUOPS_INLINE void combine(const Reducer &reducer, const Planes &more) {
        const Value top = best_of<Count>(more.values.at);
        const int past_all = (int)more.steps_taken * Count;
        int first = past_all;
        GPUOPS_ALL_LANES(lane, Count)
        first = lesser(first, (int)more.steps[lane] * Count + lane +
                                  past_all * Reducer::beats(top, more.values[lane]));
        combined = reducer.combine(combined, {Element(top), more.elements_before + first + 1});
    }

    // Lanes past the end of a row repeat the first one's value, and lose the tie to it.
    GPUOPS_INLINE void copy_lanes_from(int, const Planes &) {}

    GPUOPS_INLINE Accumulator fold(const Reducer &, long long) {
        return combined;
    }
};

template <class First, class Rest, int Count, bool InOrder>
struct Planes<Both<First, Rest>, Count, InOrder> {
    typedef Both<First, Rest> Reducer;
    Planes<First, Count, InOrder> first;
    Planes<Rest, Count, InOrder> rest;

    GPUOPS_INLINE void end_step(const Reducer &reducer, long long elements_before) {
        first.end_step(reducer.first, elements_before);
        rest.end_step(reducer.rest, elements_before);
    }

    GPUOPS_INLINE typename Reducer::Accumulator operator[](long long lane) const {
        return {first[lane], rest[lane]};
    }

    GPUOPS_INLINE void clear(const Reducer &reducer) {
        first.clear(reducer.first);
        rest.clear(reducer.rest);
    }

    GPUOPS_INLINE void combine(const Reducer &reducer, const Planes &more) {
        first.combine(reducer.first, more.first);
        rest.combine(reducer.rest, more.rest);
    }

    GPUOPS_INLINE void copy_lanes_from(int lane, const Planes &other) {
        first.copy_lanes_from(lane, other.first);
        rest.copy_lanes_from(lane, other.rest);
    }

    GPUOPS_INLINE typename Reducer::Accumulator fold(const Reducer &reducer, long long elements) {
        return {first.fold(reducer.first, elements), rest.fold(reducer.rest, elements)};
    }
};

} // namespace gpuops

#endif
