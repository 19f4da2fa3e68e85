#ifndef GPUOPS_BACKEND_CPU_CPU_H
#define GPUOPS_BACKEND_CPU_CPU_H

#include "backend/backend.h"

extern const Backend cpu_backend;

#endif
