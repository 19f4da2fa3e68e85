/* Writes into arrays. */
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
