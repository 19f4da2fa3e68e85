/* Writes into arrays. */
#include "graph/bad_indices.h"
#include "kernel/index_ops.h"
#include "ops/indices.h"
#include "ops/operation.h"

static Status submit_write(Context *context, PrimitiveId primitive, const Array *target,
                           Argument source) {
    Op *identity = NULL;
    TRY(op_identity(target->dtype, &identity));
    Operation operation;
    operation_init(&operation, identity);
    operation.primitive = primitive;
    operation.device = target->device;
    operation.shape = target->layout.shape;
    operation.arguments[0] = source;
    operation.outputs[0] = (Output){.target = target};
    TRY(array_check(target));
    Buffer *record = bad_index_protects(target->buffer) ? bad_index_guard(target->buffer) : NULL;
    Array failure;
    if (record) {
        failure = array_of_index_record(record, 0);
        TRY(index_op_unless_failed(target->dtype, &operation.op));
        operation.arguments[1] = (Argument){.kind = INPUT_ARRAY, .array = target};
        operation.arguments[2] = (Argument){.kind = INPUT_ARRAY, .array = &failure};
        operation.is_guarded = true;
    }
    return operation_submit(context, &operation);
}

static Status write_array(Context *context, PrimitiveId primitive, const Array *target,
                          const Array *source) {
    int64_t strides[MAX_DIMS];
    TRY(layout_broadcast_strides(&source->layout, &target->layout.shape, strides));
    if (!dtype_can_cast(source->dtype, target->dtype, CASTING_UNSAFE))
        return FAIL("cannot convert %s to %s", source->dtype->name, target->dtype->name);
    return submit_write(context, primitive, target,
                        (Argument){.kind = INPUT_ARRAY, .array = source});
}

Status array_assign(Context *context, const Array *target, const Array *source, bool initialises) {
    return write_array(context, initialises ? PRIMITIVE_CONSTANT : PRIMITIVE_UPDATE, target,
                       source);
}

Status array_fill(Context *context, const Array *target, const void *element, bool initialises) {
    return submit_write(context, initialises ? PRIMITIVE_CONSTANT : PRIMITIVE_UPDATE, target,
                        (Argument){.kind = INPUT_SCALAR, .scalar = element});
}
