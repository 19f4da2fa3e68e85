/* Prints the text of a planned program: its constants and a small functor for a skeleton. */
#ifndef GPUOPS_KERNEL_SOURCE_H
#define GPUOPS_KERNEL_SOURCE_H

#include "kernel/plan.h"

/* Goes after a user's text, so that later lines are not blamed on it. */
#define SOURCE_GENERATED_LINE "#line 1 \"generated\"\n"

typedef struct {
    char text[64];
} KernelName;

/* The entry point's name: an identifier made from the ops' labels. */
KernelName source_kernel_name(const Program *program);

/* The same program and plan form give the same text in every process. */
void source_print(const Program *program, const PlanForm *form, SkeletonFamily family, Text *out);

#define SOURCE_BUNDLE_NAME "gpuops_bundle"

/* A GPU's kernel that runs any of these maps, given `bytes` of parameters: see bundle.h. */
void source_print_bundle(const Program *const *programs, const PlanForm *const *forms, int count,
                         size_t bytes, Text *out);

/* A set of dtypes whose declarations have been printed. Start from {0}, and free `ids`. */
typedef struct {
    Text ids;
} Declared;

/* Prints what is needed to use the dtype, unless it has been printed. */
void source_declare(const Dtype *dtype, Declared *declared, Text *out);

#endif
