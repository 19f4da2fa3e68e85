#include "fuse/job.h"

#include "fuse/execute.h"
#include "fuse/store.h"
#include "kernel/planner.h"

void job_init(Job *job, Op *op) {
    job->device = NULL;
    job->shape.ndim = 0;
    job->op = op;
    job->reducer = NULL;
    job->axes = 0;
    job->keepdims = job->updates = job->scans = job->exclusive = false;
}

static Status check_array(const Array *array, const Device *device) {
    TRY(array_check(array));
    if (array->device != device)
        return FAIL("the arrays are on different devices, %s and %s: move one with :to",
                    device->name, array->device->name);
    return STATUS_OK;
}

Status job_admit(Job *job, const Array *array) {
    if (!job->device)
        job->device = array->device;
    return check_array(array, job->device);
}

Shape job_result_shape(const Job *job) {
    Shape shape = {0};
    for (int axis = 0; axis < job->shape.ndim; axis++)
        if (job->scans || !(job->axes >> axis & 1))
            shape.extent[shape.ndim++] = job->shape.extent[axis];
        else if (job->keepdims)
            shape.extent[shape.ndim++] = 1;
    return shape;
}

int64_t job_number_elements(const Job *job, AxisSet axes, int64_t first, Layout *positions) {
    int64_t count = 1;
    positions->offset = first;
    for (int axis = job->shape.ndim - 1; axis >= 0; axis--) {
        bool numbered = axes >> axis & 1;
        positions->strides[axis] = numbered ? count : 0;
        /* Unsigned, since a shape that overflows is only refused when the job is submitted. */
        count = numbered ? (int64_t)((uint64_t)count * (uint64_t)job->shape.extent[axis]) : count;
    }
    return count;
}

static Status check_writable(const Array *array) {
    return array->readonly
               ? FAIL("the array is read-only, as a broadcast view is: write to a :copy of it")
               : STATUS_OK;
}

static Status check_target(const Job *job, const Array *target, const Device *device) {
    TRY(check_array(target, device));
    TRY(check_writable(target));
    Shape shape = job_result_shape(job);
    if (!shape_equal(&shape, &target->layout.shape))
        return FAIL("the output has shape %s, but the result has shape %s",
                    shape_text(&target->layout.shape).text, shape_text(&shape).text);
    return STATUS_OK;
}

static Status check_job(const Job *job, const Device *device) {
    const Op *last = job_last_op(job);
    size_t widest = 1;
    for (int k = 0; k < last->is.output_count; k++) {
        size_t itemsize = op_output(last, k)->dtype->itemsize;
        widest = itemsize > widest ? itemsize : widest;
        if (job->outputs[k].target)
            TRY(check_target(job, job->outputs[k].target, device));
    }
    for (const Input *input = job->inputs; input < job->inputs + job_input_count(job); input++) {
        if (input->array)
            TRY(check_array(input->array, device));
        if (input->array && input->written)
            TRY(check_writable(input->array));
    }
    return shape_check(&job->shape, widest);
}

/* Whether the array is a pending value for each of the job's rows. */
static bool is_per_row(const Job *job, const Array *array) {
    const Node *node = array->buffer->value->node;
    int last = job->shape.ndim - 1;
    if (node->row_length == 0 || array->layout.shape.ndim != job->shape.ndim)
        return false;
    Shape spread = array->layout.shape;
    spread.extent[last] = node->row_length;
    return shape_equal(&spread, &job->shape);
}

/* A pending input goes into the job's kernel only if each of its elements is wanted just once, or
 * once for a row. */
static Status store_unfusable_inputs(Context *context, const Job *job) {
    for (const Input *input = job->inputs; input < job->inputs + job_input_count(job); input++) {
        const Array *array = input->array;
        if (array && array->buffer->value->node &&
            (job->op->is.alone ||
             !(shape_equal(&array->layout.shape, &job->shape) || is_per_row(job, array))))
            TRY(store_value(context, array->buffer->value));
    }
    return STATUS_OK;
}

/* Whether it reduces each of several rows to one element, reading along the rows, so that a kernel
 * that uses the results could compute them as it goes. */
static bool reduces_rows(const Job *job) {
    enum { LARGEST_ACCUMULATOR = 16 };
    int last = job->shape.ndim - 1;
    if (last < 1 || job->axes != (AxisSet)1 << last || !job->keepdims || job->scans ||
        job->reducer->is.output_count != 1 || !op_output(job->op, 0)->dtype ||
        job->reducer->is.accumulator_bytes > LARGEST_ACCUMULATOR || job->shape.extent[last] == 1 ||
        job->shape.extent[last] == shape_size(&job->shape))
        return false;
    size_t widest = 0;
    int leader = job_leading_input(job, job->inputs, &widest);
    if (leader < 0)
        return false;
    const Layout *layout = &job->inputs[leader].array->layout;
    return order_axes(&layout->shape, ~(AxisSet)0, layout->strides).axis[0] == last &&
           layout->strides[last] == (int64_t)job->inputs[leader].array->dtype->itemsize;
}

static bool can_defer(const Context *context, const Job *job) {
    if (context->fusion == FUSION_OFF || job->op->is.alone || shape_size(&job->shape) == 0 ||
        (job->reducer && !reduces_rows(job)))
        return false;
    for (int k = 0; k < job->op->is.output_count; k++)
        if (!job->outputs[k].result)
            return false;
    for (int k = 0; k < job->op->is.input_count; k++)
        if (job->inputs[k].array && value_is_shared(job->inputs[k].array->buffer->value))
            return false;
    return true;
}

static Status wrap_outputs(Context *context, const Job *job, Value **values) {
    int count = job->op->is.output_count;
    Shape reduced;
    if (job->reducer)
        reduced = job_result_shape(job);
    const Shape *shape = job->reducer ? &reduced : &job->shape;
    for (int k = 0; k < count; k++) {
        Array *result = job->outputs[k].result;
        if (buffer_create(context, values[k], &result->buffer) != STATUS_OK) {
            for (int other = 0; other < count; other++) {
                if (other > k)
                    value_release(context, values[other]);
                else if (other < k)
                    array_release(job->outputs[other].result);
            }
            return STATUS_ERROR;
        }
        result->device = values[k]->tenancy->device;
        result->dtype = op_output(job_last_op(job), k)->dtype;
        result->readonly = false;
        layout_contiguous(&result->layout, shape, result->dtype->itemsize);
    }
    return STATUS_OK;
}

static int64_t row_length_of(const Job *job, const Link *links) {
    int64_t last_extent = job->shape.ndim > 1 ? job->shape.extent[job->shape.ndim - 1] : 0;
    if (job->reducer)
        return last_extent;
    for (int k = 0; last_extent == 1 && k < job->op->is.input_count; k++)
        if (link_pending(&links[k]) && link_pending(&links[k])->row_length > 0)
            return link_pending(&links[k])->row_length;
    return 0;
}

static Status defer(Context *context, Tenancy *tenancy, const Job *job) {
    Links links;
    TRY(links_resolve(job, job->inputs, &links));
    NodeDraft draft = {.op = job->op,
                       .reducer = job->reducer,
                       .shape = &job->shape,
                       .links = links.of,
                       .link_count = job_input_count(job)};
    TRY(store_if_heavy(context, links.of, job->op->is.input_count, job->shape.ndim, &draft.weight));
    draft.row_length = row_length_of(job, links.of);
    if (job->reducer)
        job_leading_input(job, job->inputs, &draft.order_itemsize);
    Value *values[MAX_PORTS];
    TRY(node_create(context, tenancy, &draft, values));
    return wrap_outputs(context, job, values);
}

static bool is_untried(const Op *op, const Device *device) {
    return op && op->is.title && !(op->accepted >> device->index & 1);
}

Status job_submit(Context *context, const Job *job) {
    Device *device = job->device;
    if (!device)
        TRY(context_device(context, &device));
    TRY(check_job(job, device));
    Tenancy *tenancy = NULL;
    TRY(context_tenancy(context, device, &tenancy));
    TRY(store_if_crowded(context));
    TRY(store_unfusable_inputs(context, job));
    bool deferred = can_defer(context, job);
    /* Faults in a user's text are raised at the call, even one that launches nothing. */
    if ((is_untried(job->op, device) || is_untried(job->reducer, device)) &&
        (deferred || shape_size(&job->shape) == 0))
        TRY(execute_compile_only(context, tenancy, job));
    return deferred ? defer(context, tenancy, job) : execute_job(context, tenancy, job);
}
