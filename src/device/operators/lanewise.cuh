// Transcendental operations in place over a block of lanes. glibc's vector functions differ from
// its scalar ones in their last bits, so on the host every real lane goes through the vector one,
// called by name: the result then never depends on what the vectoriser made of the loop.
#pragma once

#include "gpuops/operators/arithmetic.cuh"
#include "gpuops/operators/floating.cuh"

#if defined(GPUOPS_VECTOR_MATH) && !defined(__CUDACC_RTC__)

#if defined(__AVX512F__)
#define GPUOPS_REGISTER_BYTES 64
#define GPUOPS_FLOAT_SYMBOL "_ZGVeN16"
#define GPUOPS_DOUBLE_SYMBOL "_ZGVeN8"
#elif defined(__AVX2__)
#define GPUOPS_REGISTER_BYTES 32
#define GPUOPS_FLOAT_SYMBOL "_ZGVdN8"
#define GPUOPS_DOUBLE_SYMBOL "_ZGVdN4"
#else
#define GPUOPS_REGISTER_BYTES 16
#define GPUOPS_FLOAT_SYMBOL "_ZGVbN4"
#define GPUOPS_DOUBLE_SYMBOL "_ZGVbN2"
#endif

namespace gpuops::libmvec {

typedef float Floats __attribute__((vector_size(GPUOPS_REGISTER_BYTES)));
typedef double Doubles __attribute__((vector_size(GPUOPS_REGISTER_BYTES)));

#define GPUOPS_LIBMVEC_1(name)                                                                     \
    GPUOPS_PURE Floats name(Floats) __asm__(GPUOPS_FLOAT_SYMBOL "v_" #name "f");                   \
    GPUOPS_PURE Doubles name(Doubles) __asm__(GPUOPS_DOUBLE_SYMBOL "v_" #name);
#define GPUOPS_LIBMVEC_2(name)                                                                     \
    GPUOPS_PURE Floats name(Floats, Floats) __asm__(GPUOPS_FLOAT_SYMBOL "vv_" #name "f");          \
    GPUOPS_PURE Doubles name(Doubles, Doubles) __asm__(GPUOPS_DOUBLE_SYMBOL "vv_" #name);
GPUOPS_VECTOR_UNARY(GPUOPS_LIBMVEC_1)
GPUOPS_VECTOR_BINARY(GPUOPS_LIBMVEC_2)

template <class T> using Register = traits::choose<sizeof(T) == 8, Doubles, Floats>;
template <class T, class... Others> using Function = Register<T> (*)(Register<T>, Others...);

// A block, widened and padded to whole registers.
template <class T, int N> struct Block {
    static constexpr int width = sizeof(Register<T>) / sizeof(traits::widened<T>);
    static constexpr int count = (N + width - 1) / width;
    union {
        traits::widened<T> lanes[count * width];
        Register<T> registers[count];
    };

    GPUOPS_INLINE Block(const T (&x)[N]) {
        for (int k = 0; k < count * width; k++)
            lanes[k] = x[k < N ? k : 0];
    }
    GPUOPS_INLINE void store(T (&x)[N]) const {
        for (int k = 0; k < N; k++)
            x[k] = lanes[k];
    }
};

template <class T, int N> GPUOPS_INLINE void apply(Function<T> function, T (&x)[N]) {
    if constexpr (sizeof(Block<T, N>) == sizeof x && sizeof(T) > 2) {
        for (int k = 0; k < N; k += Block<T, N>::width) {
            Register<T> lanes;
            __builtin_memcpy(&lanes, x + k, sizeof lanes);
            lanes = function(lanes);
            __builtin_memcpy(x + k, &lanes, sizeof lanes);
        }
        return;
    }
    Block<T, N> block(x);
    for (int k = 0; k < block.count; k++)
        block.registers[k] = function(block.registers[k]);
    block.store(x);
}

template <class T, int N>
GPUOPS_INLINE void apply(Function<T, Register<T>> function, T (&x)[N], const T (&y)[N]) {
    Block<T, N> first(x), second(y);
    for (int k = 0; k < first.count; k++)
        first.registers[k] = function(first.registers[k], second.registers[k]);
    first.store(x);
}

} // namespace gpuops::libmvec

#define GPUOPS_BY_REGISTER_ELSE(c_name, ...)                                                       \
    if constexpr (traits::is_float<T>)                                                             \
        libmvec::apply<T, N>(libmvec::c_name, __VA_ARGS__);                                        \
    else

#else
#define GPUOPS_BY_REGISTER_ELSE(c_name, ...)
#endif

namespace gpuops::lanewise {

#define GPUOPS_LANEWISE_1(name, c_name)                                                            \
    template <class T, int N> GPUOPS_INLINE void name(T(&x)[N]) {                                  \
        GPUOPS_BY_REGISTER_ELSE(c_name, x)                                                         \
        GPUOPS_UNROLL for (int k = 0; k < N; k++) x[k] = op::name(x[k]);                           \
    }
#define GPUOPS_LANEWISE_2(name, c_name)                                                            \
    template <class T, int N> GPUOPS_INLINE void name(T(&x)[N], const T(&y)[N]) {                  \
        GPUOPS_BY_REGISTER_ELSE(c_name, x, y)                                                      \
        GPUOPS_UNROLL for (int k = 0; k < N; k++) x[k] = op::name(x[k], y[k]);                     \
    }
GPUOPS_TRANSCENDENTAL_UNARY(GPUOPS_LANEWISE_1)
GPUOPS_LANEWISE_2(power, pow)
GPUOPS_LANEWISE_2(arctan2, atan2)
GPUOPS_LANEWISE_2(hypot, hypot)

} // namespace gpuops::lanewise
