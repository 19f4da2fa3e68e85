// What comes before a SourceModule's text, and the macros that follow it.
#pragma once

#define GPUOPS_RAW_MODULE
#include "gpuops/reflection.cuh"

#ifdef __CUDACC_RTC__

// CUDA shuffles only its own types.
#define GPUOPS_SHUFFLE(name, Lane)                                                                 \
    template <int Bits>                                                                            \
    GPUOPS_INLINE gpuops::narrow::Float<Bits> name(                                                \
        unsigned mask, gpuops::narrow::Float<Bits> value, Lane lane, int width = 32) {             \
        value.bits = name(mask, (unsigned)value.bits, lane, width);                                \
        return value;                                                                              \
    }                                                                                              \
    template <class T>                                                                             \
    GPUOPS_INLINE complex<T> name(unsigned mask, complex<T> value, Lane lane, int width = 32) {    \
        return {name(mask, value.re, lane, width), name(mask, value.im, lane, width)};             \
    }
GPUOPS_SHUFFLE(__shfl_sync, int)
GPUOPS_SHUFFLE(__shfl_up_sync, unsigned)
GPUOPS_SHUFFLE(__shfl_down_sync, unsigned)
GPUOPS_SHUFFLE(__shfl_xor_sync, int)

// NVRTC is asked for these symbols by name.
#define GPUOPS_EXPORT_KERNEL(number, ...)
#define GPUOPS_EXPORT_VARIABLE(number, ...)

#else

#include "gpuops/host_threads.cuh"

namespace gpuops::reflection {

template <class Signature> struct Entry;
template <class... Parameters> struct Entry<Signature<Parameters...>> {
    // Reads the arguments one by one, then runs the threads.
    template <void (*Kernel)(Parameters...), class Next = void, class... Rest, class... Read>
    static GPUOPS_INLINE void read_and_run(GpuopsThreads *given, const Read &...read) {
        if constexpr (traits::same<Next, void>)
            threads::run(given, [&] { Kernel(read...); });
        else
            read_and_run<Kernel, Rest...>(given, read...,
                                          threads::parameter<Next>(given, sizeof...(Read)));
    }

    template <void (*Kernel)(Parameters...)>
    static GPUOPS_INLINE void gpuops_run(GpuopsThreads *given) {
        read_and_run<Kernel, Parameters...>(given);
    }
};

} // namespace gpuops::reflection

#define GPUOPS_EXPORT_KERNEL(number, ...)                                                          \
    GPUOPS_HOST_ENTRY(gpuops_entry_##number) {                                                     \
        gpuops::reflection::Entry<decltype(gpuops::reflection::signature_of(                       \
            __VA_ARGS__))>::gpuops_run<__VA_ARGS__>(_threads);                                     \
    }
#define GPUOPS_EXPORT_VARIABLE(number, ...)                                                        \
    extern "C" {                                                                                   \
    __attribute__((visibility("default"))) const volatile void *gpuops_address_##number =          \
        &__VA_ARGS__;                                                                              \
    }

#endif

// `_Records` lists the records that the host knows.
#define GPUOPS_DESCRIBE_KERNEL(number, ...)                                                        \
    extern "C" {                                                                                   \
    __device__ GpuopsFacts gpuops_facts_##number = gpuops::reflection::kernel_facts<_Records>(     \
        decltype(gpuops::reflection::signature_of(__VA_ARGS__))());                                \
    }                                                                                              \
    GPUOPS_EXPORT_KERNEL(number, __VA_ARGS__)
#define GPUOPS_DESCRIBE_VARIABLE(number, ...)                                                      \
    extern "C" {                                                                                   \
    __device__ GpuopsFacts gpuops_facts_##number =                                                 \
        gpuops::reflection::variable_facts<_Records, decltype(__VA_ARGS__)>();                     \
    }                                                                                              \
    GPUOPS_EXPORT_VARIABLE(number, __VA_ARGS__)
