/* Loads OpenBLAS, and makes it safe to call in a process that forks, is short of address space, or
 * uses OpenBLAS itself. */
#ifndef GPUOPS_BACKEND_CPU_OPENBLAS_LIBRARY_H
#define GPUOPS_BACKEND_CPU_OPENBLAS_LIBRARY_H

#include "backend/library.h"

#include <stddef.h>

/* Fortran takes everything by address, and then the length of each string. */
typedef const int *Int;
typedef const char *Letter;

/* clang-format off */
#define TWO(X, single, wide, name, parameters) \
    X(void, single##name, single##name##_, parameters) X(void, wide##name, wide##name##_, parameters)
#define FOUR(X, name, parameters) TWO(X, s, d, name, parameters) TWO(X, c, z, name, parameters)

#define OPENBLAS_FUNCTIONS(X) \
    X(int, thread_count, openblas_get_num_threads, (void)) \
    X(void, set_thread_count, openblas_set_num_threads, (int)) \
    X(void, daxpy, daxpy_, (Int, const double *, const double *, Int, double *, Int)) \
    FOUR(X, gemm, (Letter, Letter, Int, Int, Int, const void *, const void *, Int, const void *, Int, const void *, void *, Int, size_t, size_t)) \
    FOUR(X, getrf, (Int, Int, void *, Int, int *, int *)) \
    FOUR(X, getrs, (Letter, Int, Int, const void *, Int, Int, void *, Int, int *, size_t)) \
    FOUR(X, potrf, (Letter, Int, void *, Int, int *, size_t)) \
    FOUR(X, trsm, (Letter, Letter, Letter, Letter, Int, Int, const void *, const void *, Int, void *, Int, size_t, size_t, size_t, size_t)) \
    TWO(X, s, d, geev, (Letter, Letter, Int, void *, Int, void *, void *, void *, Int, void *, Int, void *, Int, int *, size_t, size_t)) \
    TWO(X, c, z, geev, (Letter, Letter, Int, void *, Int, void *, void *, Int, void *, Int, void *, Int, void *, int *, size_t, size_t)) \
    FOUR(X, geqrf, (Int, Int, void *, Int, void *, void *, Int, int *)) \
    TWO(X, s, d, orgqr, (Int, Int, Int, void *, Int, const void *, void *, Int, int *)) \
    TWO(X, c, z, ungqr, (Int, Int, Int, void *, Int, const void *, void *, Int, int *)) \
    TWO(X, s, d, syevd, (Letter, Letter, Int, void *, Int, void *, void *, Int, int *, Int, int *, size_t, size_t)) \
    TWO(X, c, z, heevd, (Letter, Letter, Int, void *, Int, void *, void *, Int, void *, Int, int *, Int, int *, size_t, size_t)) \
    TWO(X, s, d, gesdd, (Letter, Int, Int, void *, Int, void *, void *, Int, void *, Int, void *, Int, int *, int *, size_t)) \
    TWO(X, c, z, gesdd, (Letter, Int, Int, void *, Int, void *, void *, Int, void *, Int, void *, Int, void *, int *, int *, size_t))
/* clang-format on */

typedef struct {
    OPENBLAS_FUNCTIONS(LIBRARY_MEMBER)
} OpenBlas;

extern OpenBlas blas;

/* The functions of `blas` may be called between a successful openblas_enter and openblas_leave. */
Status openblas_enter(void);
void openblas_leave(void);

#endif
