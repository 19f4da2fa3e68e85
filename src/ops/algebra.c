#include "ops/algebra.h"

#include "graph/collection.h"
#include "graph/ownership.h"
#include "ops/nodes.h"
#include "ops/task.h"
#include "schedule/schedule.h"

#include <limits.h>
#include <xxhash.h>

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

static Status begin(Session *session, Context *context, const Dtype *dtype,
                    const Array *const *arrays, int count) {
    Device *device = arrays[0]->device;
    *session = (Session){.context = context};
    for (int k = 1; k < count; k++)
        TRY(array_check_device(arrays[k], device));
    for (int k = 0; k < count; k++)
        TRY(array_check_contents(arrays[k]));
    TRY(choose_element(dtype, &session->call));
    TRY(context_state(context, device, &session->state));
    session->call.device = device;
    session->call.stream = session->state->stream->handle;
    session->call.reserve = reserve;
    return STATUS_OK;
}

/* For a call that runs now. The arrays from `first_written` on will be written. */
static Status find_addresses(Session *session, const Array *const *arrays, int count,
                             int first_written) {
    TRY(array_store(session->context, arrays, count));
    for (int k = first_written; k < count; k++)
        TRY(buffer_own(session->context, arrays[k]->buffer));
    for (int k = 0; k < count; k++) {
        Block *block = arrays[k]->buffer->value->block;
        TRY(block_use(block, session->state->stream));
        session->addresses[k] = block->address + arrays[k]->layout.offset;
    }
    return STATUS_OK;
}

static Status finish(Session *session, PrimitiveId primitive, const Array *const *arrays, int count,
                     Status status) {
    Context *context = session->context;
    while (session->work_count > 0)
        memory_release(session->state, session->work[--session->work_count]);
    TRY(status);
    context->counts.launches++;
    context_count_call(context, primitive);
    size_t bytes = 0;
    for (int k = 0; k < count; k++)
        bytes += array_bytes(arrays[k]);
    if (context->explanation)
        explain_task(context, primitives[primitive].name, context_site(context), bytes);
    return STATUS_OK;
}

/* A product, a transform or a network's plan, as a task's arguments. */
typedef struct {
    Element element;
    size_t itemsize;
    Product product;
    Fourier fourier;            /* of rank 0 for the others */
    const NetworkPlan *network; /* NULL for the others */
    void *arrays[NETWORK_MOST_ARRAYS], *work[MOST_WORK_AREAS];
} Problem;

static Status solve(AlgebraCall *call, const Problem *problem) {
    const Algebra *algebra = call->device->backend->algebra;
    if (problem->network)
        return algebra->run_network(call, problem->network, problem->arrays);
    return problem->fourier.rank
               ? algebra->transform(call, &problem->fourier, problem->arrays[0], problem->arrays[1])
               : algebra->multiply(call, &problem->product);
}

/* A task's work areas are sized by a dry run, and then given out in the same order. */
typedef struct {
    AlgebraCall call; /* first, as in a Session */
    Task *task;
    const Problem *problem;
    int taken;
} TaskCall;

static Status note_work_area(AlgebraCall *call, size_t bytes, void **address) {
    Task *task = ((TaskCall *)call)->task;
    if (task->work_area_count == MOST_WORK_AREAS)
        return FAIL("a library asked for too many work areas");
    task->work_areas[task->work_area_count].bytes = bytes;
    task->work_areas[task->work_area_count].field =
        offsetof(Problem, work) + (size_t)task->work_area_count * sizeof(void *);
    task->work_area_count++;
    *address = NULL;
    return STATUS_OK;
}

static Status take_work_area(AlgebraCall *call, size_t bytes, void **address) {
    (void)bytes;
    TaskCall *own = (TaskCall *)call;
    *address = own->taken < MOST_WORK_AREAS ? own->problem->work[own->taken++] : NULL;
    return *address ? STATUS_OK : FAIL("a library asked for a work area that it had not planned");
}

static Status run_task(Device *device, StreamHandle stream, const void *arguments) {
    const Problem *problem = arguments;
    TaskCall own = {
        {device, stream, problem->element, problem->itemsize, .reserve = take_work_area},
        .problem = problem};
    return solve(&own.call, problem);
}

/* An address that is aligned as the array's will be. */
static uintptr_t stand_in_address(const Array *array) {
    return DEVICE_ALIGNMENT + value_skew(array->buffer->value) + (uintptr_t)array->layout.offset;
}

static Status record(Session *session, PrimitiveId primitive, Problem *problem,
                     const TaskArray *arrays, int count) {
    /* A graph keeps a plan for good, so a call with another plan is not patched in. */
    uint64_t identity = XXH3_64bits_withSeed(&problem->fourier, sizeof problem->fourier,
                                             (uintptr_t)problem->network);
    Task task = {run_task, identity, primitives[primitive].name, problem, .bytes = sizeof *problem};
    TaskCall dry_run = {session->call, .task = &task};
    dry_run.call.is_dry_run = true;
    dry_run.call.reserve = note_work_area;
    for (int k = 0; k < count; k++) {
        uintptr_t address = stand_in_address(arrays[k].array);
        memcpy((char *)problem + arrays[k].field, &address, sizeof address);
    }
    TRY(solve(&dry_run.call, problem));
    return task_submit(session->context, session->state, primitive, &task, arrays, count, false);
}

/* `fields` say where each array's address goes in the problem. */
static Status submit(Session *session, PrimitiveId primitive, Problem *problem,
                     const Array *const *arrays, const size_t *fields, int count,
                     int first_written) {
    problem->element = session->call.element;
    problem->itemsize = session->call.itemsize;
    if (session->context->call.is_open) {
        TaskArray listed[ALGEBRA_MOST_ARRAYS];
        for (int k = 0; k < count; k++)
            listed[k] = (TaskArray){arrays[k], fields[k], k >= first_written};
        return record(session, primitive, problem, listed, count);
    }
    TRY(find_addresses(session, arrays, count, first_written));
    for (int k = 0; k < count; k++)
        memcpy((char *)problem + fields[k], &session->addresses[k], sizeof(char *));
    return finish(session, primitive, arrays, count, solve(&session->call, problem));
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

static void describe_factor(const Array *array, Factor *factor) {
    int last = array->layout.shape.ndim - 1;
    int64_t row_step = line_step(array, last, last - 1);
    factor->line_step = row_step ? row_step : line_step(array, last - 1, last);
    factor->batch_step = last > 1 ? array->layout.strides[0] / (int64_t)array->dtype->itemsize : 0;
    factor->transposed = !row_step;
}

/* Problems are cleared and then filled field by field, so that equal ones have equal padding. */
Status algebra_multiply(Context *context, const Array *const *arrays, const Array *bias,
                        bool is_tf32) {
    const size_t fields[] = {offsetof(Problem, product.bias), offsetof(Problem, product.left.data),
                             offsetof(Problem, product.right.data),
                             offsetof(Problem, product.result)};
    const Array *all[] = {bias, arrays[0], arrays[1], arrays[2]};
    int first = bias == NULL, count = 4 - first;
    const int64_t *extent = arrays[2]->layout.shape.extent;
    int last = arrays[2]->layout.shape.ndim - 1;
    Session session;
    TRY(begin(&session, context, arrays[0]->dtype, all + first, count));
    Problem problem;
    memset(&problem, 0, sizeof problem);
    Product *product = &problem.product;
    product->batch = last > 1 ? extent[0] : 1;
    product->rows = extent[last - 1];
    product->depth = arrays[0]->layout.shape.extent[last];
    product->columns = extent[last];
    product->is_tf32 = is_tf32;
    product->widens = arrays[2]->dtype != arrays[0]->dtype;
    describe_factor(arrays[0], &product->left);
    describe_factor(arrays[1], &product->right);
    /* A stack of matrices times one matrix is a single tall product. */
    if (product->right.batch_step == 0 && !product->left.transposed &&
        product->left.batch_step == product->rows * product->left.line_step) {
        product->rows *= product->batch;
        product->batch = 1;
    }
    return submit(&session, PRIMITIVE_MATMUL, &problem, all + first, fields + first, count,
                  count - 1);
}

/* Factorizations ------------------------------------------------------------------------------- */

Status algebra_factor(Context *context, Routine routine, const Array *const *arrays, int count,
                      bool *gave_plain_v) {
    const int64_t *extent = arrays[0]->layout.shape.extent;
    Session session;
    if (context->capture)
        return FAIL("a capture cannot record a factorization, which waits for the device: factor "
                    "before it, or use gpu.compile");
    TRY(begin(&session, context, arrays[0]->dtype, arrays, count));
    TRY(find_addresses(&session, arrays, count, 0));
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
    return finish(&session, PRIMITIVE_FACTOR, arrays, count, status);
}

/* Transforms ----------------------------------------------------------------------------------- */

Status algebra_transform(Context *context, FourierKind kind, const Array *const *arrays) {
    static const size_t fields[] = {offsetof(Problem, arrays[0]), offsetof(Problem, arrays[1])};
    bool to_real = kind == FOURIER_TO_REAL;
    const Shape *shape = &arrays[to_real]->layout.shape;
    if (shape->ndim < 2 || shape->ndim - 1 > FOURIER_MAX_RANK)
        return FAIL("a transform runs along 1 to %d axes", FOURIER_MAX_RANK);
    Problem problem;
    memset(&problem, 0, sizeof problem);
    problem.fourier.kind = kind;
    problem.fourier.rank = shape->ndim - 1;
    problem.fourier.batch = shape->extent[0];
    for (int axis = 1; axis < shape->ndim; axis++)
        problem.fourier.lengths[axis - 1] = shape->extent[axis];
    Session session;
    TRY(begin(&session, context, arrays[!to_real]->dtype, arrays, 2));
    return submit(&session, PRIMITIVE_FFT, &problem, arrays, fields, 2, to_real ? 0 : 1);
}

/* Networks ------------------------------------------------------------------------------------- */

bool algebra_is_aligned(const Array *array) {
    return stand_in_address(array) % NETWORK_ALIGNMENT == 0;
}

Status algebra_plan_network(Context *context, const Array *like, const char *description,
                            size_t bytes, const NetworkPlan **plan) {
    const Algebra *algebra = like->device->backend->algebra;
    Session session;
    *plan = NULL;
    TRY(begin(&session, context, like->dtype, &like, 1));
    return algebra->plan_network ? algebra->plan_network(&session.call, description, bytes, plan)
                                 : STATUS_OK;
}

Status algebra_run_network(Context *context, PrimitiveId primitive, const NetworkPlan *plan,
                           const Array *const *arrays, int count, int first_written) {
    size_t fields[NETWORK_MOST_ARRAYS];
    for (int k = 0; k < count; k++)
        fields[k] = offsetof(Problem, arrays) + (size_t)k * sizeof(void *);
    Session session;
    TRY(begin(&session, context, arrays[0]->dtype, arrays, count));
    Problem problem;
    memset(&problem, 0, sizeof problem);
    problem.network = plan;
    return submit(&session, primitive, &problem, arrays, fields, count, first_written);
}
