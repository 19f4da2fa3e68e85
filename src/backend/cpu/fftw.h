/* Fourier transforms in host memory. FFTW is under the GPL, and is opened but never linked. */
#ifndef GPUOPS_BACKEND_CPU_FFTW_H
#define GPUOPS_BACKEND_CPU_FFTW_H

#include "backend/algebra.h"

Status host_transform(AlgebraCall *call, const Fourier *fourier, void *input, void *output);

#endif
