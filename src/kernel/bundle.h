/* Several small maps as one launch on a GPU, where a launch takes longer than any of them.
 *
 * A part is one map with its parameters, and a kind is the code that parts with the same kernel
 * share. The bundle's kernel depends only on its kinds, so one serves any number of parts. */
#ifndef GPUOPS_KERNEL_BUNDLE_H
#define GPUOPS_KERNEL_BUNDLE_H

#include "kernel/build.h"
#include "kernel/launch.h"

enum { BUNDLE_KINDS = 6, BUNDLE_BYTES = 4000 };

typedef struct Bundle {
    int kind_count;
    Kernel *kinds[BUNDLE_KINDS];
    const Program *programs[BUNDLE_KINDS];
    const PlanForm *forms[BUNDLE_KINDS];
    bool all_are_tiny;
    size_t used, parameter_bytes;
    size_t starts[KERNEL_PARAMETERS]; /* of the last part's own parameters */
    void *parameter;
    double bytes_moved;
    union {
        GpuopsBundle header;
        _Alignas(16) char bytes[BUNDLE_BYTES];
    } parameters;
} Bundle;

void bundle_clear(Bundle *bundle);

/* Whether the planned program could be a part of some bundle. */
bool bundle_suits(const Program *program, const Plan *plan, const Limits *limits);

/* Adds a part if there is room, and returns whether there was. A part that `follows` the others
 * sees their writes, which only tiny parts can. If the part is the first of its kind, then its
 * program and plan must last as long as the bundle. */
bool bundle_add(Bundle *bundle, Kernel *kind, const Program *program, const Plan *plan,
                bool follows);

Status bundle_find_kernel(const Bundle *bundle, Kernel **kernel);
void bundle_describe(const Bundle *bundle, Build *build);

/* It points into the bundle. */
Launch bundle_prepare(Bundle *bundle);

Status bundle_launch(Bundle *bundle, Stream *stream, FunctionHandle function);

#endif
