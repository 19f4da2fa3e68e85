// Loads and stores of single elements and of wide words, with their hints for a GPU's cache.
#ifndef GPUOPS_ACCESSES_CUH
#define GPUOPS_ACCESSES_CUH

#include "gpuops/lanes.cuh"

namespace gpuops {

template <int Bytes> struct Word { typedef uint4 Type; };
template <> struct Word<8> { typedef uint2 Type; };
template <> struct Word<4> { typedef unsigned Type; };
template <> struct Word<2> { typedef unsigned short Type; };

// With Evicts, a GPU drops the line from its shared cache before others.
template <bool Evicts, class T> GPUOPS_INLINE void load_element(T &to, const T *from) {
#if __CUDA_ARCH__ >= 800
    if constexpr (Evicts && sizeof(T) == alignof(T) && sizeof(T) >= 4 && sizeof(T) <= 16) {
        unsigned long long policy;
        asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
        typename Word<sizeof(T)>::Type word;
        if constexpr (sizeof(T) == 4)
            asm volatile("ld.global.L2::cache_hint.b32 %0, [%1], %2;"
                         : "=r"(word)
                         : "l"(from), "l"(policy));
        else if constexpr (sizeof(T) == 8)
            asm volatile("ld.global.L2::cache_hint.v2.b32 {%0, %1}, [%2], %3;"
                         : "=r"(word.x), "=r"(word.y)
                         : "l"(from), "l"(policy));
        else
            asm volatile("ld.global.L2::cache_hint.v4.b32 {%0, %1, %2, %3}, [%4], %5;"
                         : "=r"(word.x), "=r"(word.y), "=r"(word.z), "=r"(word.w)
                         : "l"(from), "l"(policy));
        GPUOPS_COPY_BYTES(&to, &word, sizeof word);
    } else
#endif
        to = *from;
}

template <bool Evicts = false, class T, int Count>
GPUOPS_INLINE void load_wide(Lanes<T, Count> &values, const char *from) {
    typedef typename Word<sizeof values>::Type Wide;
    Lanes<Wide, sizeof values / sizeof(Wide)> words;
    GPUOPS_UNROLL
    for (int word = 0; word < (int)(sizeof values / sizeof(Wide)); ++word)
        load_element<Evicts>(words[word], (const Wide *)from + word);
    GPUOPS_COPY_BYTES(&values, &words, sizeof values);
}

// Evicts means what it does for a load.
template <bool Evicts, class T> GPUOPS_INLINE void store_element(T *to, const T &value) {
#ifdef __CUDACC_RTC__
    if constexpr (Evicts && traits::is_real<T> && sizeof(T) == 4)
        asm volatile("st.global.cs.b32 [%0], %1;" ::"l"(to), "r"(bit_cast<unsigned>(value)));
    else if constexpr (Evicts && traits::is_real<T> && sizeof(T) == 2)
        asm volatile("st.global.cs.b16 [%0], %1;" ::"l"(to), "h"(bit_cast<unsigned short>(value)));
    else
#endif
        *to = value;
}

// Loads lanes that lie side by side from `from` on. Those past the `live` ones repeat the first.
template <class T, int Count>
GPUOPS_INLINE void load_together(Lanes<T, Count> &values, const char *from, int live) {
    if (live < Count) {
        GPUOPS_ALL_LANES(lane, Count) values[lane] = ((const T *)from)[lane < live ? lane : 0];
        return;
    }
#ifdef __CUDACC_RTC__
    load_wide(values, from);
#else
    GPUOPS_COPY_BYTES((void *)&values, from, sizeof values);
#endif
}

} // namespace gpuops

#endif
