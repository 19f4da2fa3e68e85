// CUDA's texture functions for a host compiler, by the formulas of its programming guide. NVRTC has
// its own. user/implied_headers.c brings each name into scope for a text that uses it.
#pragma once

#ifndef __CUDACC_RTC__

#include "gpuops/prelude.cuh"
#include "gpuops/texture_description.h"

namespace gpuops::textures {

typedef unsigned long long cudaTextureObject_t;

// The position that stands for one beyond an edge, or -1 for the border.
GPUOPS_INLINE long long addressed(long long position, long long extent, int mode) {
    if (position >= 0 && position < extent)
        return position;
    if (mode == GPUOPS_TEXTURE_BORDER || mode == GPUOPS_TEXTURE_CLAMP)
        return mode == GPUOPS_TEXTURE_BORDER ? -1 : position < 0 ? 0 : extent - 1;
    long long period = mode == GPUOPS_TEXTURE_WRAP ? extent : 2 * extent;
    position = (position % period + period) % period;
    return position < extent ? position : period - 1 - position;
}

// A component of a texel as the hardware returns it: a float or an integer, in 32 bits.
GPUOPS_INLINE uint32_t word_at(const GpuopsTexture &texture, const long long *positions,
                               int component, int mode) {
    long long texel = 0;
    for (int axis = texture.axes - 1; axis >= 0; --axis) {
        long long position = addressed(positions[axis], texture.extents[axis], mode);
        if (position < 0 || component >= texture.components)
            return 0;
        texel = texel * texture.extents[axis] + position;
    }
    const char *at =
        texture.texels + (texel * texture.components + component) * texture.component_bytes;
    bool is_signed = texture.kind == 'i';
    if (texture.component_bytes == 4)
        return *(const uint32_t *)at;
    if (texture.component_bytes == 1)
        return is_signed ? *(const int8_t *)at : *(const uint8_t *)at;
    if (texture.kind == 'f')
        return bit_cast<uint32_t>(float(*(const half *)at));
    return is_signed ? *(const int16_t *)at : *(const uint16_t *)at;
}

// The hardware keeps a position between two texels to 8 bits.
inline uint32_t sample(const GpuopsTexture &texture, const float *coordinates, int component) {
    long long first[3], positions[3];
    float shares[3];
    for (int axis = 0; axis < texture.axes; ++axis) {
        double place =
            coordinates[axis] * double(texture.is_normalized ? texture.extents[axis] : 1);
        place = place == place ? min(max(place, -0x1p40), 0x1p40) : 0;
        place = texture.is_linear ? floor((place - 0.5) * 256 + 0.5) / 256 : place;
        first[axis] = (long long)floor(place);
        shares[axis] = float(place - floor(place));
    }
    if (!texture.is_linear)
        return word_at(texture, first, component, texture.address_mode);
    double sum = 0;
    for (int corner = 0; corner < 1 << texture.axes; ++corner) {
        double weight = 1;
        for (int axis = 0; axis < texture.axes; ++axis) {
            positions[axis] = first[axis] + (corner >> axis & 1);
            weight *= corner >> axis & 1 ? shares[axis] : 1 - shares[axis];
        }
        if (weight != 0)
            sum += weight *
                   bit_cast<float>(word_at(texture, positions, component, texture.address_mode));
    }
    return bit_cast<uint32_t>(float(sum));
}

// A number or a vector, of the word that `read` gives for each component.
template <class T, class Read> GPUOPS_INLINE T assembled(Read read, int component = 0) {
    if constexpr (traits::is_float<T>) {
        return bit_cast<float>(read(component));
    } else if constexpr (traits::is_integral<T>) {
        return T(read(component));
    } else {
        typedef decltype(T::x) Component;
        Component components[sizeof(T) / sizeof(Component)];
        for (Component &each : components)
            each = assembled<Component>(read, component++);
        return bit_cast<T>(components);
    }
}

template <class T> T tex1Dfetch(cudaTextureObject_t texture, int x) {
    const long long positions[3] = {x};
    return assembled<T>([&](int component) {
        return word_at(*(const GpuopsTexture *)texture, positions, component,
                       GPUOPS_TEXTURE_BORDER);
    });
}
template <class T> T tex3D(cudaTextureObject_t texture, float x, float y, float z) {
    const float coordinates[] = {x, y, z};
    return assembled<T>([&](int component) {
        return sample(*(const GpuopsTexture *)texture, coordinates, component);
    });
}
template <class T> T tex2D(cudaTextureObject_t texture, float x, float y) {
    return tex3D<T>(texture, x, y, 0);
}
template <class T> T tex1D(cudaTextureObject_t texture, float x) {
    return tex3D<T>(texture, x, 0, 0);
}

// CUDA also has each with the result's address first.
#define GPUOPS_FETCH_INTO(name)                                                                    \
    template <class T, class... Coordinates>                                                       \
    void name(T *result, cudaTextureObject_t texture, Coordinates... coordinates) {                \
        *result = name<T>(texture, coordinates...);                                                \
    }
GPUOPS_FETCH_INTO(tex1Dfetch)
GPUOPS_FETCH_INTO(tex1D)
GPUOPS_FETCH_INTO(tex2D)
GPUOPS_FETCH_INTO(tex3D)

} // namespace gpuops::textures

#endif
