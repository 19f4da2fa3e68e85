// Samples an array between its elements, with the boundary modes of SciPy's ndimage. Coordinates
// count from 0. C and W, the types of coordinates and of weights, may be dual numbers.
#pragma once

#include "gpuops/prelude.cuh"

namespace gpuops::splines {

enum class Mode { constant, nearest, wrap, mirror, reflect, grid_wrap, grid_constant };

// A coordinate beyond an end, brought to within one element of the array.
template <Mode How, class C> GPUOPS_INLINE C brought_in(C x, C extent) {
    const C last = extent - 1;
    if constexpr (How == Mode::constant) {
        return C(0);
    } else if constexpr (How == Mode::nearest || How == Mode::grid_constant) {
        return x;
    } else if (last == 0) {
        return C(0);
    } else if constexpr (How == Mode::grid_wrap) {
        return fmod(x, extent);
    } else if constexpr (How == Mode::wrap) {
        return x < 0 ? fmod(x, last) + last : fmod(x, last);
    } else {
        const C period = 2 * (How == Mode::mirror ? last : extent), rest = fmod(x, period);
        const C gap = C(How == Mode::reflect);
        if (x < 0)
            return rest <= -period / 2 ? rest + period : -rest - gap;
        return rest >= extent ? period - rest - gap : rest;
    }
}

// The element that stands for a position a little beyond an end; or -1 for the constant.
template <Mode How, class I> GPUOPS_INLINE I stand_in(I position, I extent) {
    if constexpr (How == Mode::nearest)
        return position < 0 ? 0 : position < extent ? position : extent - 1;
    if (position >= 0 && position < extent)
        return position;
    if (How == Mode::grid_constant || extent == 1)
        return How == Mode::grid_constant ? -1 : 0;
    const I period = How == Mode::grid_wrap ? extent : 2 * extent - (How == Mode::reflect ? 0 : 2);
    position = (position % period + period) % period;
    return position < extent ? position : period - position - (How == Mode::reflect);
}

// The elements along one axis that a sample is made of, and their weights.
template <int Order, Mode How, class W, class I> struct Axis {
    static constexpr int taps = Order + 1;
    static constexpr bool has_gaps = How == Mode::grid_constant;
    I extent, places[taps];
    W weights[taps];
    bool is_outside;

    template <class C> GPUOPS_INLINE Axis(C x, I extent) : extent(extent) {
        const bool is_inside = x >= 0 && x <= C(extent - 1);
        is_outside = How == Mode::constant && !is_inside;
        if (!is_inside)
            x = brought_in<How>(x, C(extent));
        const C whole = Order == 0 ? floor(x) + C(x - floor(x) >= C(0.5)) : floor(x);
        // Far places, and NaN, must not overflow an integer.
        const I first = whole >= -C(extent + taps)
                            ? whole <= C(extent + taps) ? I(whole) : extent + taps
                            : -extent - taps;
        GPUOPS_UNROLL
        for (int tap = 0; tap < taps; ++tap)
            places[tap] = stand_in<How>(I(first - Order / 2 + tap), extent);
        set_weights(W(x - whole));
    }

    GPUOPS_INLINE void set_weights(W share) {
        const W rest = 1 - share;
        if constexpr (Order == 0) {
            weights[0] = 1;
        } else if constexpr (Order == 1) {
            weights[0] = rest, weights[1] = share;
        } else {
            const W sixth = W(1.0 / 6);
            weights[0] = rest * rest * rest * sixth;
            weights[1] = (share * share * (share - 2) * 3 + 4) * sixth;
            weights[2] = (rest * rest * (rest - 2) * 3 + 4) * sixth;
            weights[3] = share * share * share * sixth;
        }
    }
};

// `offset` is that of the axes before, or negative for the constant.
template <class W, class Source, class I, class First, class... Rest>
GPUOPS_INLINE W weighted_sum(const Source &source, W constant, I offset, const First &axis,
                             const Rest &...rest) {
    W sum = 0;
    GPUOPS_UNROLL
    for (int tap = 0; tap < First::taps; ++tap) {
        const bool is_gap = First::has_gaps && (offset < 0 || axis.places[tap] < 0);
        const I at = is_gap ? -1 : offset * axis.extent + axis.places[tap];
        W value;
        if constexpr (sizeof...(Rest) > 0)
            value = weighted_sum(source, constant, at, rest...);
        else
            value = is_gap ? constant : W(source[at]);
        sum = First::taps == 1 ? value
              : tap == 0       ? axis.weights[0] * value
                               : sum + axis.weights[tap] * value;
    }
    return sum;
}

// `source` is contiguous.
template <class W, class Source, class... Axes>
GPUOPS_INLINE W sample(const Source &source, W constant, const Axes &...axes) {
    const W inside = weighted_sum(source, constant, (decltype(axes.extent)(0) + ...), axes...);
    return (axes.is_outside || ...) ? constant : inside;
}

// One term of that sum: its element's flat index from 1, or 0 for the constant, and its weight.
template <class W, class I, class... Axes>
GPUOPS_INLINE void term(int number, I &index, W &weight, const Axes &...axes) {
    I offset = 0;
    bool is_gap = (axes.is_outside || ...);
    weight = 1;
    auto take_axis = [&](const auto &axis) {
        const int tap = number % axis.taps;
        number /= axis.taps;
        is_gap |= axis.places[tap] < 0;
        offset = offset * axis.extent + axis.places[tap];
        weight *= axis.weights[tap];
    };
    (take_axis(axes), ...);
    index = is_gap ? 0 : offset + 1;
    if ((axes.is_outside || ...))
        weight = W(1.0 / (Axes::taps * ...));
}

} // namespace gpuops::splines
