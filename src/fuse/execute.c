#include "fuse/execute.h"

#include "fuse/lower.h"
#include "fuse/store.h"
#include "fuse/write.h"

#include <string.h>

Status links_resolve(const Job *job, const Input *inputs, Links *links) {
    for (int k = 0; k < job_input_count(job); k++) {
        const Input *input = &inputs[k];
        Link *link = &links->of[k];
        *link = (Link){.kind = input->kind, .scalar = input->scalar};
        if (input->kind == INPUT_POSITION) {
            link->dtype = dtype_of(DTYPE_INT64);
            link->offset = input->positions->offset;
            link->strides = input->positions->strides;
        } else if (input->array) {
            link->value = input->array->buffer->value;
            link->dtype = input->array->dtype;
            link->offset = input->array->layout.offset;
            if (input->kind == INPUT_ARRAY) {
                TRY(layout_broadcast_strides(&input->array->layout, &job->shape,
                                             links->strides[k]));
                link->strides = links->strides[k];
            } else {
                link->layout = &input->array->layout;
                link->streamed = input->streamed;
            }
        }
    }
    return STATUS_OK;
}

typedef struct {
    Context *context;
    Tenancy *tenancy;
    const Job *job;
    int input_count, output_count, snapshot_count;
    Input inputs[2 * MAX_PORTS];
    Array snapshots[MAX_PORTS];
    Rewrite rewrite;                     /* of the only target */
    uint16_t element_offsets[MAX_PORTS]; /* in the stream's results */
    int64_t output_strides[MAX_PORTS][MAX_DIMS];
} Execution;

static void begin(Execution *run, Context *context, Tenancy *tenancy, const Job *job) {
    run->context = context;
    run->tenancy = tenancy;
    run->job = job;
    run->input_count = job_input_count(job);
    run->output_count = job_last_op(job)->is.output_count;
    run->snapshot_count = 0;
    run->rewrite = (Rewrite){0};
    memset(run->element_offsets, 0, sizeof run->element_offsets);
    memcpy(run->inputs, job->inputs, (size_t)run->input_count * sizeof(Input));
}

/* Two buffers can overlap only if both are shared. */
static bool may_overlap(const Array *a, const Array *b) {
    return a->buffer == b->buffer ||
           (value_is_shared(a->buffer->value) && value_is_shared(b->buffer->value));
}

/* Where the first element is, in terms that compare between arrays that may overlap. */
static int64_t origin_of(const Array *array) {
    const Value *value = array->buffer->value;
    return array->layout.offset + (value_is_shared(value) ? (intptr_t)value->block->address : 0);
}

static Span span_of(const Array *array) {
    const Layout *layout = &array->layout;
    return strided_span(&layout->shape, layout->strides, origin_of(array), array->dtype->itemsize);
}

static bool same_elements(const Array *a, const Array *b) {
    if (origin_of(a) != origin_of(b) || a->dtype->itemsize != b->dtype->itemsize ||
        !shape_equal(&a->layout.shape, &b->layout.shape))
        return false;
    for (int axis = 0; axis < a->layout.shape.ndim; axis++)
        if (a->layout.shape.extent[axis] > 1 && a->layout.strides[axis] != b->layout.strides[axis])
            return false;
    return true;
}

/* Whether writing `written` could change what the input gives. Pointers alias as they do in C. An
 * element that is read only to compute itself is safe. */
static bool conflicts(const Job *job, const Input *input, const Array *written, bool by_element) {
    const Array *read = input->array;
    if (!read || !may_overlap(read, written) || input->written || input->kind == INPUT_POINTER)
        return false;
    if (by_element && input->kind == INPUT_ARRAY && !job->reducer && same_elements(read, written))
        return false;
    Span a = span_of(read), b = span_of(written);
    return a.first < b.end && b.first < a.end;
}

Status execute_copy(Context *context, const Array *source, Array *copy) {
    Op *identity = NULL;
    TRY(op_identity(source->dtype, &identity));
    Job job;
    job_init(&job, identity);
    job.shape = source->layout.shape;
    job.inputs[0] = (Input){.kind = INPUT_ARRAY, .array = source};
    job.outputs[0] = (Output){.result = copy};
    return execute_job(context, source->buffer->value->tenancy, &job);
}

static Status snapshot_conflicts(Execution *run, const Array *written, bool by_element) {
    for (int k = 0; k < run->input_count; k++) {
        if (!conflicts(run->job, &run->inputs[k], written, by_element))
            continue;
        const Array *original = run->inputs[k].array;
        Array *snapshot = &run->snapshots[run->snapshot_count];
        TRY(execute_copy(run->context, original, snapshot));
        run->snapshot_count++;
        for (int same = k; same < run->input_count; same++)
            if (run->inputs[same].array == original &&
                run->inputs[same].kind == run->inputs[k].kind && !run->inputs[same].written)
                run->inputs[same].array = snapshot;
    }
    return STATUS_OK;
}

static Status prepare_target(Execution *run, const Array *target) {
    const Job *job = run->job;
    if (run->output_count > 1 || job->updates || job->reducer) {
        TRY(write_in_place(run->context, target));
    } else {
        bool overlaps = false;
        for (int k = 0; k < run->input_count; k++)
            overlaps |= conflicts(job, &run->inputs[k], target, true);
        TRY(write_over(run->context, target, overlaps, &run->rewrite));
    }
    return run->rewrite.fresh ? STATUS_OK : snapshot_conflicts(run, target, true);
}

static Status prepare_element(Execution *run, int output, size_t *used) {
    const Dtype *dtype = op_output(job_last_op(run->job), output)->dtype;
    size_t offset = (*used + dtype->alignment - 1) & ~(dtype->alignment - 1);
    *used = offset + dtype->itemsize;
    if (*used > STREAM_RESULT_BYTES)
        return FAIL("the results take over %d bytes: ask for arrays, with keepdims",
                    STREAM_RESULT_BYTES);
    run->element_offsets[output] = (uint16_t)offset;
    return stream_need_results(run->tenancy->stream);
}

static Status prepare_outputs(Execution *run) {
    const Job *job = run->job;
    for (int k = 0; k < run->input_count; k++)
        if (run->inputs[k].written) {
            TRY(write_in_place(run->context, run->inputs[k].array));
            TRY(snapshot_conflicts(run, run->inputs[k].array, false));
        }
    size_t used = 0;
    for (int k = 0; k < run->output_count; k++) {
        const Output *output = &job->outputs[k];
        if (output->element) {
            TRY(prepare_element(run, k, &used));
        } else if (output->result) {
            Shape shape = job_result_shape(job);
            TRY(array_allocate(run->context, run->tenancy, op_output(job_last_op(job), k)->dtype,
                               &shape, false, output->result));
        } else if (output->target && shape_size(&output->target->layout.shape) > 0) {
            TRY(prepare_target(run, output->target));
        }
    }
    return STATUS_OK;
}

/* From the result's axes to the job's. */
static void spread_strides(const Job *job, const int64_t *result_strides, int64_t *strides) {
    for (int axis = 0; axis < job->shape.ndim; axis++) {
        bool reduced = !job->scans && job->axes >> axis & 1;
        strides[axis] = reduced ? 0 : *result_strides;
        result_strides += !reduced || job->keepdims;
    }
}

static void add_output(Execution *run, Lowering *lowering, int k, Ref source) {
    const Job *job = run->job;
    const Output *output = &job->outputs[k];
    const Array *array = output->target ? output->target : output->result;
    Operand operand = {ROLE_WRITE, op_output(job_last_op(job), k)->dtype, 0, run->output_strides[k],
                       source};
    Block *block = NULL;
    if (lowering->shallow || !array) {
        Layout layout;
        Shape shape = job_result_shape(job);
        layout_contiguous(&layout, &shape, operand.dtype->itemsize);
        spread_strides(job, layout.strides, run->output_strides[k]);
        if (!lowering->shallow)
            operand.address = (intptr_t)(run->tenancy->stream->results + run->element_offsets[k]);
    } else {
        block = (run->rewrite.fresh ? run->rewrite.fresh : array->buffer->value)->block;
        spread_strides(job, array->layout.strides, run->output_strides[k]);
        operand.role = output->target && job->updates ? ROLE_UPDATE : ROLE_WRITE;
        operand.dtype = array->dtype;
        operand.address = (intptr_t)(block->address + array->layout.offset);
    }
    lower_output(lowering, &operand, block);
}

int job_leading_input(const Job *job, const Input *inputs, size_t *widest) {
    int leader = -1;
    *widest = 0;
    for (int k = job->op->is.input_count - 1; k >= 0; k--) {
        if (inputs[k].kind != INPUT_ARRAY)
            continue;
        if (inputs[k].array->dtype->itemsize > *widest)
            *widest = inputs[k].array->dtype->itemsize;
        if (shape_equal(&inputs[k].array->layout.shape, &job->shape))
            leader = k;
    }
    return leader;
}

static void begin_reduction(const Execution *run, const Links *links, Layout *row_major,
                            Lowering *lowering) {
    const Job *job = run->job;
    Program *program = &lowering->program;
    lower_reduction(lowering, job->reducer, job->axes);
    program->scans = job->scans;
    program->exclusive = job->exclusive;
    int leader = job_leading_input(job, run->inputs, &program->order_itemsize);
    if (leader < 0)
        job_number_elements(job, ~(AxisSet)0, 0, row_major);
    program->order_strides = leader < 0 ? row_major->strides : links->of[leader].strides;
}

/* A Lowering is large, so this frame must be gone before the job's inputs are stored. */
__attribute__((noinline)) static Status try_job(Execution *run, const Links *links,
                                                bool compile_only, bool *ran, Value **blocker) {
    const Job *job = run->job;
    Lowering lowering;
    lower_begin(&lowering, run->context, run->tenancy, &job->shape);
    lowering.shallow = compile_only;
    Layout row_major;
    if (job->reducer)
        begin_reduction(run, links, &row_major, &lowering);
    Ref result = lower_op(&lowering, job->op, links->of);
    if (job->reducer)
        result = lower_op(&lowering, job->reducer, links->of + job->op->is.input_count);
    for (int k = 0; k < run->output_count; k++)
        add_output(run, &lowering, k, (Ref)(result + k));
    if (compile_only)
        return lower_compile(&lowering);
    TRY(lower_run(&lowering, ran));
    *blocker = lowering.blocker;
    return STATUS_OK;
}

static Status lower_job(Execution *run, bool compile_only, bool *ran) {
    Links links;
    Value *blocker = NULL;
    TRY(links_resolve(run->job, run->inputs, &links));
    TRY(try_job(run, &links, compile_only, ran, &blocker));
    if (blocker)
        return store_value(run->context, blocker);
    return *ran || compile_only ? STATUS_OK
                                : store_stepwise(run->context, links.of, run->input_count);
}

static Status fetch_elements(const Execution *run) {
    const Stream *stream = run->tenancy->stream;
    bool waited = false;
    for (int k = 0; k < run->output_count; k++) {
        if (!run->job->outputs[k].element)
            continue;
        if (!waited)
            TRY(stream_synchronize(stream));
        waited = true;
        memcpy(run->job->outputs[k].element, stream->results + run->element_offsets[k],
               op_output(job_last_op(run->job), k)->dtype->itemsize);
    }
    return STATUS_OK;
}

static bool has_no_work(const Job *job) {
    Shape shape = job_result_shape(job);
    return shape_size(&shape) == 0;
}

static Status prepare_and_run(Execution *run) {
    TRY(prepare_outputs(run));
    for (bool ran = has_no_work(run->job); !ran;)
        TRY(lower_job(run, false, &ran));
    return fetch_elements(run);
}

Status execute_job(Context *context, Tenancy *tenancy, const Job *job) {
    Execution run;
    begin(&run, context, tenancy, job);
    for (int k = 0; k < run.output_count; k++)
        if (job->outputs[k].result)
            job->outputs[k].result->buffer = NULL;
    Status status = prepare_and_run(&run);
    for (int k = 0; k < run.snapshot_count; k++)
        array_release(&run.snapshots[k]);
    write_end(context, job->outputs[0].target, &run.rewrite, status == STATUS_OK);
    for (int k = 0; k < run.output_count && status != STATUS_OK; k++)
        if (job->outputs[k].result)
            array_release(job->outputs[k].result);
    return status;
}

Status execute_compile_only(Context *context, Tenancy *tenancy, const Job *job) {
    Execution run;
    begin(&run, context, tenancy, job);
    bool ran = false;
    return lower_job(&run, true, &ran);
}
