#include "ops/matmul.h"

#include "array/view.h"
#include "kernel/operators.h"
#include "kernel/reductions.h"
#include "ops/algebra.h"
#include "ops/operation.h"

#include <string.h>

static Array with_layout(const Array *array, const Layout *layout) {
    Array view = *array;
    view.layout = *layout;
    return view;
}

/* Counting from the end: -1 is the last axis. */
static int64_t extent_from_end(const Layout *layout, int axis) {
    return layout->shape.extent[layout->shape.ndim + axis];
}

/* Merges the leading axes, so that `ndim` are left; false if that takes a copy. */
static bool merge_leading_axes(Layout *layout, int ndim, size_t itemsize) {
    const Layout given = *layout;
    int merged = given.shape.ndim - ndim + 1;
    if (merged <= 1)
        return true;
    Shape shape = {ndim, {1}};
    for (int axis = 0; axis < given.shape.ndim; axis++)
        if (axis < merged)
            shape.extent[0] *= given.shape.extent[axis];
        else
            shape.extent[axis - merged + 1] = given.shape.extent[axis];
    return view_reshape(&given, &shape, itemsize, layout);
}

static bool library_takes(const Array *array, Layout *layout) {
    size_t itemsize = array->dtype->itemsize;
    if (!merge_leading_axes(layout, 3, itemsize))
        return false;
    Array view = with_layout(array, layout);
    return algebra_takes_layout(&view) &&
           (itemsize > 2 || array->device->backend->algebra->multiplies_narrow(array->device));
}

static void find_result_shape(const Shape *x, const Shape *y, Shape *result) {
    *result = *x;
    result->ndim--;
    if (y->ndim > 1)
        result->extent[result->ndim++] = y->extent[y->ndim - 1];
}

bool matmul_plan(const Array *x, const Array *y, MatrixProduct *product) {
    Layout *left = &product->left, *right = &product->right;
    *left = x->layout;
    *right = y->layout;
    product->is_tf32 = product->widens = false;
    product->bias = NULL;
    if (x->dtype != y->dtype || x->device != y->device || x->dtype->kind == KIND_RECORD ||
        left->shape.ndim == 0 || right->shape.ndim == 0 || left->shape.ndim == MAX_DIMS)
        return false;
    if (left->shape.ndim == 1)
        (void)view_insert_axis(left, 0);
    if (right->shape.ndim == 1)
        (void)view_insert_axis(right, 1);
    /* A stack that shares one matrix, or one vector, is one tall matrix. */
    if (right->shape.ndim == 2 &&
        (shape_size(&left->shape) == 0 ? left->shape.ndim > 2
                                       : !merge_leading_axes(left, 2, x->dtype->itemsize)))
        return false;
    int batch_axes = left->shape.ndim - 2;
    if (right->shape.ndim != left->shape.ndim ||
        extent_from_end(left, -1) != extent_from_end(right, -2) ||
        memcmp(left->shape.extent, right->shape.extent, (size_t)batch_axes * sizeof(int64_t)) != 0)
        return false;
    find_result_shape(&x->layout.shape, &y->layout.shape, &product->result);
    /* A product with a vector is bound by memory, where a reduction is as quick, and fuses. */
    product->by_library = dtype_is_inexact(x->dtype) && shape_size(&left->shape) > 0 &&
                          extent_from_end(left, -2) > 1 && extent_from_end(right, -1) > 1;
    return !product->by_library || (library_takes(x, left) && library_takes(y, right));
}

void matmul_fuse_if_small(MatrixProduct *product, const Device *device) {
    enum { MOST_MULTIPLICATIONS = 1 << 20 };
    if (device->limits.skeletons == SKELETONS_SIMT &&
        (double)shape_size(&product->left.shape) * (double)extent_from_end(&product->right, -1) <=
            MOST_MULTIPLICATIONS)
        product->by_library = false;
}

bool matmul_add_bias(MatrixProduct *product, const Array *x, const Array *bias) {
    product->bias = bias;
    return product->by_library && product->left.shape.ndim == 2 && x->dtype->itemsize == 2 &&
           bias->dtype == x->dtype && bias->device == x->device && bias->layout.shape.ndim == 1 &&
           bias->layout.shape.extent[0] == extent_from_end(&product->right, -1) &&
           bias->layout.strides[0] == (int64_t)bias->dtype->itemsize;
}

static Status by_library(Context *context, const Array *left, const Array *right,
                         const MatrixProduct *product, Array *result) {
    const Dtype *dtype = product->widens ? dtype_of(DTYPE_FLOAT32) : left->dtype;
    Shape shape = left->layout.shape;
    shape.extent[shape.ndim - 1] = extent_from_end(&right->layout, -1);
    if (!context->call.is_open)
        TRY(array_store(context, (const Array *[]){left, right}, 2));
    TRY(array_create(context, left->device, dtype, &shape, false, result));
    Status status = algebra_multiply(context, (const Array *[]){left, right, result}, product->bias,
                                     product->is_tf32);
    if (status != STATUS_OK)
        array_release(result);
    return status;
}

/* 16-bit floats are multiplied as float32, so that the result is rounded once. */
static Status find_ops(const Dtype *dtype, Op **multiply, Op **sum) {
    static _Atomic(Op *) known[SCALAR_DTYPES][2];
    _Atomic(Op *) *slots = known[dtype->id];
    if (!slots[1]) {
        const Dtype *working = dtype->kind == KIND_FLOAT ? dtype_sum(dtype) : dtype;
        OperandType operands[] = {{working, working->kind}, {working, working->kind}};
        TRY(reduction_resolve(reduction_named("sum"), dtype, dtype, multiply, sum));
        TRY(operator_resolve(operator_named("multiply"), operands, NULL, multiply));
        slots[0] = *multiply;
        slots[1] = *sum;
    }
    *multiply = slots[0];
    *sum = slots[1];
    return STATUS_OK;
}

/* It runs over {batch, rows, depth, columns}, and sums along the depth. */
static Status by_reduction(Context *context, Array *left, Array *right, bool widens,
                           Array *result) {
    int ndim = left->layout.shape.ndim;
    TRY(view_insert_axis(&left->layout, ndim));
    TRY(view_insert_axis(&right->layout, ndim - 2));
    Operation operation;
    operation_init(&operation, NULL);
    TRY(find_ops(widens ? dtype_of(DTYPE_FLOAT32) : left->dtype, &operation.op,
                 &operation.reducer));
    operation.primitive = PRIMITIVE_REDUCE;
    operation.device = left->device;
    operation.shape = left->layout.shape;
    operation.shape.extent[ndim] = right->layout.shape.extent[ndim];
    operation.axes = (AxisSet)1 << (ndim - 1);
    operation.arguments[0] = (Argument){.kind = INPUT_ARRAY, .array = left};
    operation.arguments[1] = (Argument){.kind = INPUT_ARRAY, .array = right};
    operation.outputs[0] = (Output){.result = result};
    return operation_submit(context, &operation);
}

Status array_matmul(Context *context, const Array *x, const Array *y, const MatrixProduct *product,
                    Array *result) {
    Array left = with_layout(x, &product->left), right = with_layout(y, &product->right);
    TRY(product->by_library ? by_library(context, &left, &right, product, result)
                            : by_reduction(context, &left, &right, product->widens, result));
    layout_contiguous(&result->layout, &product->result, result->dtype->itemsize);
    return STATUS_OK;
}
