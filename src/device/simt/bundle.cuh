// Several small maps in one launch. `Kernels` are the kinds of map, and a part is one use of a
// kind.
#ifndef GPUOPS_SIMT_BUNDLE_CUH
#define GPUOPS_SIMT_BUNDLE_CUH

#include "gpuops/simt/map.cuh"

namespace gpuops {

template <int Bytes> struct alignas(16) Bundle {
    GpuopsBundle header;
    char parameters[Bytes - sizeof(GpuopsBundle)];
};

template <class Kernel> GPUOPS_INLINE void run_part(const char *parameters, int block) {
    typedef Geometry<typename Kernel::Plan> PartGeometry;
    constexpr int scalars_at = (sizeof(GpuopsMapSchedule) + sizeof(PartGeometry) + 15) / 16 * 16;
    map_block<Kernel>({*(const GpuopsMapSchedule *)parameters,
                       *(const PartGeometry *)(parameters + sizeof(GpuopsMapSchedule)),
                       *(const typename Kernel::Scalars *)(parameters + scalars_at)},
                      block);
}

template <class... Kernels> GPUOPS_INLINE void bundle(const GpuopsBundle &bundle) {
    int block = blockIdx.x, end = bundle.in_order ? bundle.part[bundle.count - 1].end_block : 0;
    int at = 0, first_block = 0;
    do {
        if (bundle.in_order && block == bundle.part[at].end_block)
            __syncthreads();
        while (block >= bundle.part[at].end_block)
            first_block = bundle.part[at++].end_block;
        const char *parameters = (const char *)&bundle + bundle.part[at].offset;
        int kind = 0;
        ((bundle.part[at].kind == kind++ ? run_part<Kernels>(parameters, block - first_block)
                                         : void()),
         ...);
    } while (++block < end);
}

} // namespace gpuops

#ifdef __CUDACC_RTC__
#define GPUOPS_BUNDLE(name, threads, bytes, ...)                                                   \
    extern "C" __global__ void __launch_bounds__(threads)                                          \
        name(GPUOPS_PARAMETER gpuops::Bundle<bytes> _bundle) {                                     \
        gpuops::await_predecessor();                                                               \
        gpuops::bundle<__VA_ARGS__>(_bundle.header);                                               \
    }
#else
#define GPUOPS_BUNDLE(name, block_threads, bytes, ...)                                             \
    GPUOPS_HOST_ENTRY(name) {                                                                      \
        const auto &_bundle = *(const GpuopsBundle *)_threads->parameters[0];                      \
        gpuops::threads::run(_threads, [&] { gpuops::bundle<__VA_ARGS__>(_bundle); });             \
    }
#endif

#endif
