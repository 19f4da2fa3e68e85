// Random numbers as pure functions of a key and a counter, so that they fuse like any arithmetic.
#ifndef GPUOPS_RANDOM_CUH
#define GPUOPS_RANDOM_CUH

#include "gpuops/prelude.cuh"

namespace gpuops::random {

struct Block {
    uint32_t a, b, c, d;
};

// Philox4x32, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
template <int Rounds> GPUOPS_INLINE Block philox(Block in, uint32_t key_low, uint32_t key_high) {
    if constexpr (Rounds == 0) {
        return in;
    } else {
        uint64_t first = 0xd2511f53ull * in.a, second = 0xcd9e8d57ull * in.c;
        return philox<Rounds - 1>({uint32_t(second >> 32) ^ in.b ^ key_low, uint32_t(second),
                                   uint32_t(first >> 32) ^ in.d ^ key_high, uint32_t(first)},
                                  key_low + 0x9e3779b9u, key_high + 0xbb67ae85u);
    }
}

GPUOPS_INLINE Block block(uint64_t key, uint64_t counter, uint32_t attempt = 0) {
    return philox<10>({uint32_t(counter), uint32_t(counter >> 32), attempt, 0}, uint32_t(key),
                      uint32_t(key >> 32));
}

// A float from [0, 1), made of as many of the highest bits as T has digits. No step rounds.
template <class T> GPUOPS_INLINE T unit(uint32_t high, uint32_t low) {
    constexpr int digits = numeric_limits<T>::digits;
    if constexpr (digits > 32)
        return int(high >> 1) * 0x1p-31 + int((high & 1) << 21 | low >> 11) * 0x1p-53;
    else
        return T(int(high >> (32 - digits)) * (1.0f / (1 << digits)));
}

// A float from (0, 1], with fine steps near 0, from which a logarithm makes a long tail.
template <class T> GPUOPS_INLINE T positive_unit(uint32_t high, uint32_t low) {
    return T(int(high >> 1)) * T(0x1p-31) + (T(int(low >> 1)) + T(0.5)) * T(0x1p-62);
}

// Each integer from 0 to `most` with the same chance, by Lemire's multiplication and rejection.
GPUOPS_INLINE uint64_t up_to(uint64_t most, uint64_t key, uint64_t counter) {
    uint64_t count = most + 1;
    for (uint32_t attempt = 0;; ++attempt) {
        Block drawn = block(key, counter, attempt);
        uint64_t bits = uint64_t(drawn.a) << 32 | drawn.b, fraction = bits * count;
        if (count == 0)
            return bits;
        if (fraction >= count || fraction >= (0 - count) % count)
            return __umul64hi(bits, count);
    }
}

} // namespace gpuops::random

#endif
