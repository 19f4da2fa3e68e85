/* What the compiler records about a SourceModule's kernel or variable. Compiled as C and as C++. */
#ifndef GPUOPS_DEVICE_FACTS_H
#define GPUOPS_DEVICE_FACTS_H

enum { GPUOPS_MAX_ARGUMENTS = 128, GPUOPS_MAX_EXTENTS = 16 };

/* Kinds besides NumPy's letters. A plain char has no certain sign, and void no size. */
enum { GPUOPS_KIND_BFLOAT = 'E', GPUOPS_KIND_CHAR = 'S', GPUOPS_KIND_VOID = 'v' };

/* For a pointer or an array, the rest describes its element. */
typedef struct {
    unsigned char is_pointer, is_const, kind;
    int record; /* its place among the records that the source lists, or -1 */
    unsigned size, alignment;
} GpuopsTypeFacts;

/* A kernel has `count` parameters. A variable has one type, and `count` extents. */
typedef struct {
    int is_kernel, count;
    GpuopsTypeFacts types[GPUOPS_MAX_ARGUMENTS];
    long long extents[GPUOPS_MAX_EXTENTS];
} GpuopsFacts;

#endif
