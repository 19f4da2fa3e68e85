#include "ops/algebra.h"

#include "graph/collection.h"
#include "graph/ownership.h"

#include <limits.h>

enum { MOST_WORK_AREAS = 3 };

typedef struct {
    AlgebraCall call; /* first, so that `reserve` can find the rest */
    Context *context;
    DeviceState *state;
    char *addresses[ALGEBRA_MOST_ARRAYS];
    Block *work[MOST_WORK_AREAS];
    int work_count;
} Session;

static Status reserve(AlgebraCall *call, size_t bytes, void **address) {
    Session *session = (Session *)call;
    Block *block = NULL;
    if (session->work_count == MOST_WORK_AREAS)
        return FAIL("a library asked for too many work areas");
    TRY(memory_allocate(session->context, session->state, bytes, &block));
    session->work[session->work_count++] = block;
    *address = block->address;
    return block_use(block, session->state->stream);
}

static Status choose_element(const Dtype *dtype, AlgebraCall *call) {
    static const ScalarDtype dtypes[] = {
        [ELEMENT_FLOAT32] = DTYPE_FLOAT32,     [ELEMENT_FLOAT64] = DTYPE_FLOAT64,
        [ELEMENT_COMPLEX64] = DTYPE_COMPLEX64, [ELEMENT_COMPLEX128] = DTYPE_COMPLEX128,
        [ELEMENT_FLOAT16] = DTYPE_FLOAT16,     [ELEMENT_BFLOAT16] = DTYPE_BFLOAT16,
    };
    call->itemsize = dtype->itemsize;
    for (call->element = 0; call->element <= ELEMENT_BFLOAT16; call->element++)
        if (dtypes[call->element] == dtype->id)
            return STATUS_OK;
    return FAIL("the libraries take no %s", dtype->name);
}

/* The arrays from `first_written` on will be written. */
static Status begin(Session *session, Context *context, const Dtype *dtype,
                    const Array *const *arrays, int count, int first_written) {
    Device *device = arrays[0]->device;
    *session = (Session){.context = context};
    for (int k = 1; k < count; k++)
        if (arrays[k]->device != device)
            return FAIL("the arrays are on %s and %s: move one with :to", device->name,
                        arrays[k]->device->name);
    TRY(choose_element(dtype, &session->call));
    TRY(context_state(context, device, &session->state));
    TRY(array_store(context, arrays, count));
    for (int k = first_written; k < count; k++)
        TRY(buffer_own(context, arrays[k]->buffer));
    for (int k = 0; k < count; k++) {
        Block *block = arrays[k]->buffer->value->block;
        TRY(block_use(block, session->state->stream));
        session->addresses[k] = block->address + arrays[k]->layout.offset;
    }
    session->call.device = device;
    session->call.stream = session->state->stream->handle;
    session->call.reserve = reserve;
    session->call.is_dry_run = context->capture != NULL;
    return STATUS_OK;
}

static Status finish(Session *session, Status status) {
    while (session->work_count > 0)
        memory_release(session->state, session->work[--session->work_count]);
    session->context->counts.launches += status == STATUS_OK;
    return status;
}

/* A product or a transform, in a form that a capture can keep. */
typedef struct {
    AlgebraCall call; /* first, as in a Session */
    Product product;
    Fourier fourier; /* of rank 0 for a product */
    void *input, *output, *work[MOST_WORK_AREAS];
    int work_taken;
} Task;

static Status run_task(AlgebraCall *call, const Task *task) {
    const Algebra *algebra = call->device->backend->algebra;
    return task->fourier.rank ? algebra->transform(call, &task->fourier, task->input, task->output)
                              : algebra->multiply(call, &task->product);
}

static Status reserve_as_in_dry_run(AlgebraCall *call, size_t bytes, void **address) {
    (void)bytes;
    Task *task = (Task *)call;
    *address = task->work[task->work_taken++];
    return STATUS_OK;
}

static Status replay_task(Device *device, StreamHandle stream, const void *recorded) {
    Task task = *(const Task *)recorded;
    task.call = (AlgebraCall){device, stream, task.call.element, task.call.itemsize,
                              .reserve = reserve_as_in_dry_run};
    return run_task(&task.call, &task);
}

static Status submit(Session *session, Task *task) {
    TRY(run_task(&session->call, task));
    if (!session->call.is_dry_run)
        return STATUS_OK;
    task->call = session->call;
    for (int k = 0; k < session->work_count; k++)
        task->work[k] = session->work[k]->address;
    return stream_submit(session->state->stream, replay_task, task, sizeof *task);
}

/* Products ------------------------------------------------------------------------------------- */

/* The step between lines along axis `along`; 0 unless they are packed, in order and apart. */
static int64_t line_step(const Array *array, int along, int across) {
    const int64_t *extent = array->layout.shape.extent, *strides = array->layout.strides;
    int64_t itemsize = (int64_t)array->dtype->itemsize;
    if (extent[along] > 1 && strides[along] != itemsize)
        return 0;
    if (extent[across] == 1)
        return extent[along];
    bool apart = strides[across] % itemsize == 0 && strides[across] / itemsize >= extent[along];
    return apart ? strides[across] / itemsize : 0;
}

bool algebra_takes_layout(const Array *array) {
    const Layout *layout = &array->layout;
    int last = layout->shape.ndim - 1;
    for (int axis = 0; axis < last - 1; axis++)
        if (layout->strides[axis] < 0 || layout->strides[axis] % (int64_t)array->dtype->itemsize)
            return false;
    return last > 0 && (line_step(array, last, last - 1) || line_step(array, last - 1, last));
}

static Factor factor_of(const Array *array, const char *address) {
    int last = array->layout.shape.ndim - 1;
    int64_t row_step = line_step(array, last, last - 1);
    int64_t batch_stride = last > 1 ? array->layout.strides[0] : 0;
    return (Factor){address, row_step ? row_step : line_step(array, last - 1, last),
                    batch_stride / (int64_t)array->dtype->itemsize, !row_step};
}

Status algebra_multiply(Context *context, const Array *const *arrays) {
    const int64_t *extent = arrays[2]->layout.shape.extent;
    int last = arrays[2]->layout.shape.ndim - 1;
    Session session;
    TRY(begin(&session, context, arrays[2]->dtype, arrays, 3, 2));
    Product product = {
        .batch = last > 1 ? extent[0] : 1,
        .rows = extent[last - 1],
        .depth = arrays[0]->layout.shape.extent[last],
        .columns = extent[last],
        .left = factor_of(arrays[0], session.addresses[0]),
        .right = factor_of(arrays[1], session.addresses[1]),
        .result = session.addresses[2],
    };
    /* A stack of matrices times one matrix is a single tall product. */
    if (product.right.batch_step == 0 && !product.left.transposed &&
        product.left.batch_step == product.rows * product.left.line_step) {
        product.rows *= product.batch;
        product.batch = 1;
    }
    context_count_call(context, PRIMITIVE_MATMUL);
    return finish(&session, submit(&session, &(Task){.product = product}));
}

/* Factorizations ------------------------------------------------------------------------------- */

Status algebra_factor(Context *context, Routine routine, const Array *const *arrays, int count,
                      bool *gave_plain_v) {
    const int64_t *extent = arrays[0]->layout.shape.extent;
    Session session;
    if (context->capture)
        return FAIL("a capture cannot record a factorization");
    TRY(begin(&session, context, arrays[0]->dtype, arrays, count, 0));
    context_count_call(context, PRIMITIVE_FACTOR);
    Batched operands[ALGEBRA_MOST_ARRAYS] = {0};
    for (int k = 0; k < count; k++) {
        int64_t size = shape_size(&arrays[k]->layout.shape) / extent[0];
        if (size > INT_MAX || extent[0] > INT_MAX)
            return FAIL("a matrix must have fewer than 2^31 elements, and a stack fewer matrices");
        operands[k] = (Batched){session.addresses[k], (size_t)size * arrays[k]->dtype->itemsize};
    }
    Factoring factoring = {
        .batch = (int)extent[0],
        .rows = (int)extent[2],
        .columns = (int)extent[1],
        .width = count > 2 ? (int)arrays[count > 3 ? 3 : 2]->layout.shape.extent[1] : 0,
        .matrix = operands[0],
        .info = (int *)operands[1].data,
        .vector = operands[2],
        .left = operands[3],
        .right = operands[4],
    };
    Status status =
        session.call.device->backend->algebra->factor(&session.call, routine, &factoring);
    *gave_plain_v = factoring.gave_plain_v;
    return finish(&session, status);
}

/* Transforms ----------------------------------------------------------------------------------- */

Status algebra_transform(Context *context, FourierKind kind, const Array *const *arrays) {
    bool to_real = kind == FOURIER_TO_REAL;
    const Shape *shape = &arrays[to_real]->layout.shape;
    Fourier fourier = {kind, shape->ndim - 1, .batch = shape->extent[0]};
    if (fourier.rank < 1 || fourier.rank > FOURIER_MAX_RANK)
        return FAIL("a transform runs along 1 to %d axes", FOURIER_MAX_RANK);
    for (int axis = 0; axis < fourier.rank; axis++)
        fourier.lengths[axis] = shape->extent[axis + 1];
    Session session;
    TRY(begin(&session, context, arrays[!to_real]->dtype, arrays, 2, to_real ? 0 : 1));
    context_count_call(context, PRIMITIVE_FFT);
    Task task = {.fourier = fourier, .input = session.addresses[0], .output = session.addresses[1]};
    return finish(&session, submit(&session, &task));
}
