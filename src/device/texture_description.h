/* What a texture holds and how it is read. Compiled as C and as C++. Where kernels are the host's
 * code, a cudaTextureObject_t is the address of one of these. */
#ifndef GPUOPS_DEVICE_TEXTURE_DESCRIPTION_H
#define GPUOPS_DEVICE_TEXTURE_DESCRIPTION_H

/* What lies beyond the edges. The numbers are CUDA's. */
enum { GPUOPS_TEXTURE_WRAP, GPUOPS_TEXTURE_CLAMP, GPUOPS_TEXTURE_MIRROR, GPUOPS_TEXTURE_BORDER };

/* A longer texture of one axis is plain memory to a GPU, which does not filter it. */
enum { GPUOPS_LONGEST_FILTERED_LINE = 1 << 17 };

typedef struct {
    const char *texels;
    int axes, extents[3]; /* along x, y and z; 1 for an axis that it lacks */
    int components, component_bytes;
    int kind; /* NumPy's letter: 'f', 'i' or 'u' */
    int is_linear, is_normalized, address_mode;
} GpuopsTexture;

#endif
