// Attention for one query a head, as in decoding, in one launch. A block takes one head.
//
// A row of keys or values is read by a group of neighbouring threads, 16 bytes each. Each group
// keeps its own running softmax over the keys that fall to it, and the groups' are combined at the
// end.
#ifndef GPUOPS_SIMT_ATTENTION_CUH
#define GPUOPS_SIMT_ATTENTION_CUH

#include "gpuops/layers.cuh"
#include "gpuops/simt/warp.cuh"

namespace gpuops::early {

constexpr int attention_threads = 512, keys_in_flight = 5;

// Sums of weights and of weighted values, relative to the greatest score so far.
template <class T, int Count> struct RunningSoftmax {
    float top = -INFINITY, weights = 0, sums[Count] = {};

    // Makes `score` the greatest if it is, and gives its weight. NaN spreads to all the sums.
    GPUOPS_INLINE float admit(float score) {
        const float shrink = layers::exponential<T>(score == top ? 0.0f : -abs(score - top));
        const float of_old = score > top ? shrink : 1.0f, of_new = score > top ? 1.0f : shrink;
        top = score > top ? score : top;
        weights *= of_old;
        GPUOPS_UNROLL
        for (int k = 0; k < Count; ++k)
            sums[k] *= of_old;
        return of_new;
    }

    template <class Values>
    GPUOPS_INLINE void add(float score, float weight, const Values &values) {
        const float share = admit(score);
        weights += share * weight;
        GPUOPS_UNROLL
        for (int k = 0; k < Count; ++k)
            sums[k] += share * float(values[k]);
    }
};

// Strides are in bytes. A key is seen where its byte of `mask` is not 0; with no mask, all are.
template <class T, int Width, bool HasMask, class Mask>
__global__ void __launch_bounds__(attention_threads)
    attend_one(T *y, const T *q, const T *k, const T *v, const Mask *mask, int keys, int sharing,
               float scale, long long q_batch, long long q_head, long long k_batch,
               long long k_head, long long k_row, long long v_batch, long long v_head,
               long long v_row, long long mask_batch, long long mask_head, long long mask_key) {
    constexpr int lanes = 16 / sizeof(T), group = Width / lanes, groups = attention_threads / group;
    constexpr int warps = attention_threads / warp_threads;
    const int head = blockIdx.x, batch = blockIdx.y, part = threadIdx.x % group;
    const int own_group = threadIdx.x / group;
    const char *key_rows = (const char *)k + batch * k_batch + head / sharing * k_head + 16 * part;
    const char *value_rows =
        (const char *)v + batch * v_batch + head / sharing * v_head + 16 * part;
    const char *is_seen = (const char *)mask + batch * mask_batch + head * mask_head;
    for (int key = own_group; key < lesser(keys, groups * keys_in_flight); key += groups) {
        prefetch(key_rows + key * k_row);
        prefetch(value_rows + key * v_row);
    }
    await_predecessor();

    Lanes<T, lanes> query;
    load_wide(query, (const char *)q + batch * q_batch + head * q_head + 16 * part);
    RunningSoftmax<T, lanes> own;
    for (int first = 0; first < keys; first += groups * keys_in_flight) {
        Lanes<T, lanes> held_keys[keys_in_flight], held_values[keys_in_flight];
        bool counts[keys_in_flight];
        GPUOPS_UNROLL
        for (int turn = 0; turn < keys_in_flight; ++turn) {
            const int wanted = first + turn * groups + own_group, key = lesser(wanted, keys - 1);
            load_wide(held_keys[turn], key_rows + key * k_row);
            load_wide(held_values[turn], value_rows + key * v_row);
            counts[turn] = (!HasMask || is_seen[key * mask_key]) && wanted < keys;
        }
        GPUOPS_UNROLL
        for (int turn = 0; turn < keys_in_flight; ++turn) {
            float score = 0;
            GPUOPS_UNROLL
            for (int lane = 0; lane < lanes; ++lane)
                score += float(query[lane]) * float(held_keys[turn][lane]);
            GPUOPS_UNROLL
            for (int distance = 1; distance < group; distance *= 2)
                score += from_place(score, place_in_warp() ^ distance);
            if (counts[turn] && score * scale != -INFINITY)
                own.add(score * scale, 1, held_values[turn]);
        }
    }

    GPUOPS_UNROLL
    for (int distance = group; distance < warp_threads; distance *= 2) {
        const auto other = from_place(own, place_in_warp() ^ distance);
        own.add(other.top, other.weights, other.sums);
    }
    __shared__ float tops[warps], weights[warps], sums[warps][Width];
    const int warp = threadIdx.x / warp_threads;
    if (place_in_warp() == 0)
        tops[warp] = own.top, weights[warp] = own.weights;
    GPUOPS_UNROLL
    for (int lane = 0; lane < lanes && place_in_warp() < group; ++lane)
        sums[warp][part * lanes + lane] = own.sums[lane];
    __syncthreads();
    if (threadIdx.x >= Width)
        return;
    float top = -INFINITY, total = 0, sum = 0;
    GPUOPS_UNROLL
    for (int other = 0; other < warps; ++other)
        top = fmaxf(top, tops[other]);
    GPUOPS_UNROLL
    for (int other = 0; other < warps; ++other) {
        const float share = layers::exponential<T>(tops[other] == top ? 0.0f : tops[other] - top);
        total += share * weights[other];
        sum += share * sums[other][threadIdx.x];
    }
    y[((long long)batch * gridDim.x + head) * Width + threadIdx.x] =
        T(total == 0 ? 0 : sum / total);
}

} // namespace gpuops::early

#endif
