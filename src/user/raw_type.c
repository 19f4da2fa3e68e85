#include "user/raw_type.h"

#include <stdio.h>

static const Dtype *scalar_dtype_of(GpuopsTypeFacts facts) {
    if (facts.kind == GPUOPS_KIND_BFLOAT)
        return dtype_of(DTYPE_BFLOAT16);
    if (facts.kind == GPUOPS_KIND_CHAR)
        return dtype_of(DTYPE_INT8);
    for (const Dtype *dtype = scalar_dtypes; dtype < scalar_dtypes + SCALAR_DTYPES; dtype++)
        if (dtype->kind == (Kind)facts.kind && dtype->itemsize == facts.size)
            return dtype;
    return NULL;
}

RawType raw_type_of(GpuopsTypeFacts facts, const Dtype *const *records) {
    return (RawType){facts, facts.record >= 0 ? records[facts.record] : scalar_dtype_of(facts)};
}

RawTypeName raw_type_name(const RawType *type) {
    RawTypeName name;
    const char *pointer = type->is.is_pointer ? "a pointer to " : "";
    if (type->dtype || type->is.kind == GPUOPS_KIND_VOID)
        (void)snprintf(name.text, sizeof name.text, "%s%s", pointer,
                       type->dtype ? type->dtype->name : "void");
    else
        (void)snprintf(name.text, sizeof name.text, "%sa struct of size %u and alignment %u",
                       pointer, type->is.size, type->is.alignment);
    return name;
}

bool raw_type_takes(const RawType *type, const Dtype *dtype) {
    if (type->is.kind == GPUOPS_KIND_VOID)
        return true;
    if (type->is.kind == GPUOPS_KIND_CHAR)
        return dtype->itemsize == 1;
    if (type->dtype)
        return dtype == type->dtype;
    return dtype->kind == KIND_RECORD && dtype->itemsize == type->is.size &&
           dtype->alignment >= type->is.alignment;
}

static bool describes(const FormatItem *item, const RawType *type) {
    if (item->is_pointer || type->is.is_pointer)
        return item->is_pointer && type->is.is_pointer;
    if (item->dtype)
        return raw_type_takes(type, item->dtype);
    return type->is.kind == KIND_RECORD && item->bytes == type->is.size;
}

Status raw_types_check_format(const RawType *types, int count, const ArgumentFormat *format) {
    if (format->count != count)
        return FAIL("the format has %d argument%s, but the kernel takes %d", format->count,
                    format->count == 1 ? "" : "s", count);
    for (int k = 0; k < count; k++) {
        const FormatItem *item = &format->items[k];
        if (describes(item, &types[k]))
            continue;
        char bytes[32];
        (void)snprintf(bytes, sizeof bytes, "%zu bytes", item->bytes);
        const char *value = item->dtype ? item->dtype->name : bytes;
        return FAIL("argument %d is %s in the format, but %s in the kernel", k + 1,
                    item->is_pointer ? "a pointer" : value, raw_type_name(&types[k]).text);
    }
    return STATUS_OK;
}
