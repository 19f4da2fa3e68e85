/* Writes the ops of one variant of a user's kernel. */
#ifndef GPUOPS_USER_VARIANT_OPS_H
#define GPUOPS_USER_VARIANT_OPS_H

#include "user/kernel.h"

/* Given the variant's arguments and dtypes and what each placeholder became, fills in the rest. */
Status user_ops_define(const UserKernel *kernel, const Dtype *const *placeholders,
                       const RecordNames *records, Variant *variant);

#endif
