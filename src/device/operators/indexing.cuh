// The arithmetic of positions, which count from 0, for kernels that read through gathers, rolls,
// pads and joins. `I` is int wherever that holds every position.
#pragma once

#include "gpuops/indices.cuh"

namespace gpuops::indexing {

template <class I> GPUOPS_INLINE I scale(I position, I stride) {
    return position * stride;
}

template <class I> GPUOPS_INLINE I displace(I offset, I position, I stride) {
    return offset + position * stride;
}

// These take an index, which counts from 1, to a position.
template <class Index, class I> GPUOPS_INLINE I checked(Index index, I extent) {
    return indices::Checked::position(index, extent);
}

template <class Index, class I> GPUOPS_INLINE I clipped(Index index, I extent) {
    return indices::Clip::position(index, extent);
}

template <class Index, class I> GPUOPS_INLINE I wrapped(Index index, I extent) {
    return indices::Wrap::position(index, extent);
}

// These bring a position back into its axis. But for `edge`, it lies less than an extent outside.
template <class I> GPUOPS_INLINE I edge(I position, I extent) {
    I from_start = position < 0 ? 0 : position;
    return from_start < extent ? from_start : extent - 1;
}

template <class I> GPUOPS_INLINE I wrap(I position, I extent) {
    return position +
           GPUOPS_BLEND(position < 0, extent, GPUOPS_BLEND(position < extent, I(0), -extent));
}

template <class I> GPUOPS_INLINE I reflect(I position, I extent) {
    return GPUOPS_BLEND(position < 0, -position,
                        GPUOPS_BLEND(position < extent, position, 2 * extent - 2 - position));
}

template <class I> GPUOPS_INLINE I symmetric(I position, I extent) {
    return GPUOPS_BLEND(position < 0, ~position,
                        GPUOPS_BLEND(position < extent, position, 2 * extent - 1 - position));
}

// The element of a join at `position`, where the later piece begins at `start`.
template <class T, class I> GPUOPS_INLINE T join(T earlier, T later, I position, I start) {
    return GPUOPS_BLEND(position < start, earlier, later);
}

// The element of an axis that is padded with constants.
template <class T, class I> GPUOPS_INLINE T pad(T inside, I position, I extent, T before, T after) {
    return GPUOPS_BLEND(position < 0, before, GPUOPS_BLEND(position < extent, inside, after));
}

// What a write stores while a check of indices has not been waited for.
template <class T> GPUOPS_INLINE T unless_failed(T wanted, T old, long long failure) {
    return failure ? old : wanted;
}

} // namespace gpuops::indexing
