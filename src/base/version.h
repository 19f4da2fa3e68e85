#ifndef GPUOPS_BASE_VERSION_H
#define GPUOPS_BASE_VERSION_H

#define GPUOPS_RELEASE "gpuops 0.1.0"

#endif
