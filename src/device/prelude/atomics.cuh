// CUDA's atomic functions, for every dtype. Where CUDA has an overload of its own, that one is
// chosen over these templates. Each returns the old value.
#pragma once

#include "gpuops/prelude/complex.cuh"

namespace gpuops::atomic {

template <class T> using operand = traits::only_if<true, T>;

// Replaces *address by change(*address) in one step.
template <class T, class Change> GPUOPS_INLINE T update(T *address, Change change) {
    static_assert(sizeof(T) <= 8, "no atomic operation is wider than 8 bytes");
    static_assert(!traits::same<T, const T>, "an atomic cannot change an input or a const pointer");
    using Bits = traits::unsigned_of<sizeof(T)>;
#ifdef __CUDACC_RTC__
    // A narrow value is swapped as a part of the aligned word around it.
    using Word = traits::choose<sizeof(T) == 8, uint64_t, uint32_t>;
    size_t offset = size_t(address) % sizeof(Word);
    Word *word = (Word *)((char *)address - offset);
    Word others = ~(Word(Bits(~0ULL)) << 8 * offset), seen = *(volatile Word *)word;
    for (;;) {
        T old = bit_cast<T>(Bits(seen >> 8 * offset));
        Word expected = seen, changed = bit_cast<Bits>(T(change(old)));
        seen = ::atomicCAS(word, expected, (expected & others) | changed << 8 * offset);
        if (seen == expected)
            return old;
    }
#else
    Bits seen = __atomic_load_n((Bits *)address, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n((Bits *)address, &seen,
                                        bit_cast<Bits>(T(change(bit_cast<T>(seen)))), true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
    }
    return bit_cast<T>(seen);
#endif
}

} // namespace gpuops::atomic

// The two parts of a complex number are added one after the other.
template <class T> GPUOPS_INLINE T atomicAdd(T *address, gpuops::atomic::operand<T> value) {
    using namespace gpuops::traits;
    if constexpr (is_complex<T>)
        return {atomicAdd(&address->re, value.re), atomicAdd(&address->im, value.im)};
#ifdef __CUDACC_RTC__
    else if constexpr (is_integral<T> && sizeof(T) == 8)
        return T(atomicAdd((uint64_t *)address, uint64_t(value)));
#else
    else if constexpr (is_integral<T> && !same<T, bool>)
        return __atomic_fetch_add(address, value, __ATOMIC_SEQ_CST);
#endif
    else
        return gpuops::atomic::update(address, [=](T old) { return old + value; });
}

template <class T> GPUOPS_INLINE T atomicSub(T *address, gpuops::atomic::operand<T> value) {
    if constexpr (gpuops::traits::is_integral<T>)
        return atomicAdd(address, T(0ULL - value));
    else
        return atomicAdd(address, -value);
}

#define GPUOPS_ATOMIC(name, changed)                                                               \
    template <class T> GPUOPS_INLINE T name(T *address, gpuops::atomic::operand<T> value) {        \
        return gpuops::atomic::update(address, [=](T old) { return changed; });                    \
    }
GPUOPS_ATOMIC(atomicExch, ((void)old, value))
GPUOPS_ATOMIC(atomicMin, min(old, value))
GPUOPS_ATOMIC(atomicMax, max(old, value))
GPUOPS_ATOMIC(atomicAnd, old &value)
GPUOPS_ATOMIC(atomicOr, old | value)
GPUOPS_ATOMIC(atomicXor, old ^ value)
GPUOPS_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
GPUOPS_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

// Compares bits, not values.
template <class T>
GPUOPS_INLINE T atomicCAS(T *address, gpuops::atomic::operand<T> expected,
                          gpuops::atomic::operand<T> value) {
    using Bits = gpuops::traits::unsigned_of<sizeof(T)>;
    return gpuops::atomic::update(address, [=](T old) {
        return gpuops::bit_cast<Bits>(old) == gpuops::bit_cast<Bits>(expected) ? value : old;
    });
}
