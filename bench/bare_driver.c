/* What the CUDA driver does with no library above it, on the GPU whose number is given.
 *
 *   bare-driver start N   prints a line once a context has served its first allocation
 *   bare-driver copy N    prints the bytes read and written a second by a copy, and the GPU's name
 */
#include "base/clock.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 7, COPIES_A_BATCH = 10, COPY_BYTES = 1 << 30 };

static void *driver;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "bare-driver: %s failed\n", what);
        exit(EXIT_FAILURE);
    }
}

static void *find(const char *name) {
    void *function = dlsym(driver, name);
    require(function != NULL, name);
    return function;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `types` is a parameter list. */
#define CALL(name, types, ...) require(((int(*) types)find(#name))(__VA_ARGS__) == 0, #name)

static int open_device(int ordinal) {
    driver = dlopen("libcuda.so.1", RTLD_LAZY);
    require(driver != NULL, "opening libcuda.so.1");
    int device;
    void *context;
    CALL(cuInit, (unsigned), 0);
    CALL(cuDeviceGet, (int *, int), &device, ordinal);
    CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, device);
    CALL(cuCtxSetCurrent, (void *), context);
    return device;
}

static uint64_t allocate(size_t bytes) {
    uint64_t address;
    CALL(cuMemAlloc_v2, (uint64_t *, size_t), &address, bytes);
    return address;
}

static double time_one_copy(uint64_t to, uint64_t from) {
    double start = clock_seconds();
    for (int copy = 0; copy < COPIES_A_BATCH; copy++)
        CALL(cuMemcpyDtoDAsync_v2, (uint64_t, uint64_t, size_t, void *), to, from, COPY_BYTES,
             NULL);
    CALL(cuStreamSynchronize, (void *), NULL);
    return (clock_seconds() - start) / COPIES_A_BATCH;
}

static int compare_seconds(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static void print_copy_rate(int device) {
    uint64_t from = allocate(COPY_BYTES), to = allocate(COPY_BYTES);
    CALL(cuMemsetD32_v2, (uint64_t, unsigned, size_t), from, 0x9e3779b9, COPY_BYTES / 4);
    double seconds[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++)
        seconds[batch] = time_one_copy(to, from);
    qsort(seconds, BATCHES, sizeof *seconds, compare_seconds);
    char name[256];
    CALL(cuDeviceGetName, (char *, int, int), name, sizeof name, device);
    printf("%.0f %s\n", 2.0 * COPY_BYTES / seconds[BATCHES / 2], name);
}

int main(int argc, char **argv) {
    require(argc == 3, "reading the arguments (start or copy, then a GPU's number)");
    int device = open_device((int)strtol(argv[2], NULL, 10));
    if (strcmp(argv[1], "copy") == 0) {
        print_copy_rate(device);
    } else {
        allocate(1);
        puts("ready");
    }
    fflush(stdout);
    return EXIT_SUCCESS;
}
