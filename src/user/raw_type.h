/* The type of a raw kernel's parameter or of a module's variable, and what fits it. */
#ifndef GPUOPS_USER_RAW_TYPE_H
#define GPUOPS_USER_RAW_TYPE_H

#include "user/argument_format.h"

typedef struct {
    GpuopsTypeFacts is;
    const Dtype *dtype; /* NULL for void, and for a struct that no dtype is known to describe */
} RawType;

/* `records` are those that the source listed. */
RawType raw_type_of(GpuopsTypeFacts facts, const Dtype *const *records);

/* For messages: "a pointer to float32", "a struct of size 24 and alignment 8". */
typedef struct {
    char text[128];
} RawTypeName;

RawTypeName raw_type_name(const RawType *type);

/* Whether elements of the dtype may be the value, or what the pointer points to. */
bool raw_type_takes(const RawType *type, const Dtype *dtype);

/* Fails, naming the first difference, unless the format describes these parameters. */
Status raw_types_check_format(const RawType *types, int count, const ArgumentFormat *format);

#endif
