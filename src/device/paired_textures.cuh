// tex1D and tex1Dfetch on a GPU. The hardware needs a different kind of texture for each, so the
// handle of a gpu.Texture of one axis holds two: tex1D's in its low half, and tex1Dfetch's in its
// high half. A handle that the host made has a low half only.
#pragma once

namespace gpuops::textures {

template <class T> __device__ T paired_tex1D(cudaTextureObject_t pair, float x) {
    return tex1D<T>(unsigned(pair), x);
}
template <class T> __device__ T paired_tex1Dfetch(cudaTextureObject_t pair, int x) {
    return tex1Dfetch<T>(pair >> 32 ? pair >> 32 : pair, x);
}

template <class T> __device__ void paired_tex1D(T *result, cudaTextureObject_t pair, float x) {
    *result = paired_tex1D<T>(pair, x);
}
template <class T> __device__ void paired_tex1Dfetch(T *result, cudaTextureObject_t pair, int x) {
    *result = paired_tex1Dfetch<T>(pair, x);
}

} // namespace gpuops::textures
