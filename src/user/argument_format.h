/* Lists of a kernel's argument types, written in the codes of Python's struct module. */
#ifndef GPUOPS_USER_ARGUMENT_FORMAT_H
#define GPUOPS_USER_ARGUMENT_FORMAT_H

#include "array/dtype.h"
#include "base/status.h"
#include "device/facts.h"

typedef struct {
    bool is_pointer;
    const Dtype *dtype; /* of a value; NULL for so many bytes, which stand for a struct */
    size_t bytes;
} FormatItem;

typedef struct {
    int count;
    FormatItem items[GPUOPS_MAX_ARGUMENTS];
} ArgumentFormat;

/* Adds the items of `text`, which may hold any bytes, to those that the format has. */
Status argument_format_parse(const char *text, size_t length, ArgumentFormat *format);

Status argument_format_add(ArgumentFormat *format, FormatItem item);

#endif
