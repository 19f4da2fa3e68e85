#include "graph/graph.h"

#include "graph/collection.h"

#include <assert.h>
#include <string.h>
#include <utlist.h>

/* Values --------------------------------------------------------------------------------------- */

static Value *new_value(Context *context, DeviceState *state) {
    Value *value = recycler_take(&context->records, sizeof *value);
    if (!value)
        return NULL;
    /* Field by field, since clearing the whole costs a warm call too much. */
    value->refs = 1;
    value->buffers = 0;
    value->state = state;
    value->bytes = 0;
    value->block = NULL;
    value->readers = NULL;
    value->node = NULL;
    value->dtype = NULL;
    value->pinned = value->wanted_again = value->is_viewed = false;
    value->host = NULL;
    value->checked = NULL;
    value->stamp = 0;
    return value;
}

Status value_of_block(Context *context, DeviceState *state, Block *block, size_t bytes,
                      Value **value) {
    *value = new_value(context, state);
    if (!*value)
        return FAIL_HOST_MEMORY();
    (*value)->block = block;
    (*value)->bytes = bytes;
    return STATUS_OK;
}

Status value_allocate(Context *context, DeviceState *state, size_t bytes, Value **value) {
    Block *block = NULL;
    TRY(memory_allocate(context, state, bytes, &block));
    Status status = value_of_block(context, state, block, bytes, value);
    if (status != STATUS_OK)
        memory_release(state, block);
    return status;
}

/* Parts a pending value from its node. A node with nothing left to compute joins `dead`. */
static void detach(Value *value, Node **dead) {
    Node *node = value->node;
    assert(node->outputs[value->output] == value && node->pending_outputs > 0);
    value->node = NULL;
    node->outputs[value->output] = NULL;
    if (--node->pending_outputs > 0)
        return;
    node->next_dead = *dead;
    *dead = node;
}

static void drop_reference(Context *context, Value *value, Node **dead) {
    assert(value->refs > 0);
    if (--value->refs > 0)
        return;
    assert(!value->readers && value->buffers == 0);
    if (value->node)
        detach(value, dead);
    else if (value->block) /* or else a later value has taken it over */
        memory_release(value->state, value->block);
    if (value->checked)
        free(value->checked);
    recycler_give(&context->records, value, sizeof *value);
}

/* A list stands in for recursion, so that no depth of graph can overflow the stack. */
static void free_nodes(Context *context, Node *dead) {
    while (dead) {
        Node *node = dead;
        dead = node->next_dead;
        for (Input *input = node->inputs; input < node->inputs + node->input_count; input++)
            if (input->value) {
                DL_DELETE(input->value->readers, input);
                drop_reference(context, input->value, &dead);
            }
        context->pending_nodes--;
        recycler_give(&context->records, node, node->bytes);
    }
}

void value_release(Context *context, Value *value) {
    Node *dead = NULL;
    drop_reference(context, value, &dead);
    free_nodes(context, dead);
}

void value_store(Context *context, Value *value, Block *block) {
    assert(value->node && !value->block);
    Node *dead = NULL;
    value->block = block;
    if (value->buffers > 0)
        value->state->buffered_bytes += value->bytes;
    detach(value, &dead);
    free_nodes(context, dead);
}

/* Buffers -------------------------------------------------------------------------------------- */

Status buffer_create(Context *context, Value *value, Buffer **buffer) {
    Buffer *made = recycler_take(&context->records, sizeof *made);
    if (!made) {
        value_release(context, value);
        return FAIL_HOST_MEMORY();
    }
    /* Field by field, as for a value. */
    made->refs = 1;
    made->value = NULL;
    made->context = context;
    made->number = context->buffers_made++;
    made->site = (Site){0};
    made->trace = (TraceTag){0};
    made->withdrawal = WITHDRAWN_BY_CALL;
    made->is_result = made->is_marked = made->is_index_record = false;
    made->is_held_by_call = made->is_noted_by_capture = false;
    made->prev_written = made->next_written = NULL;
    if (context->call.is_open)
        made->site = value->node ? value->node->site : context->find_site(context);
    DL_APPEND(context->buffers, made);
    buffer_replace(made, value);
    *buffer = made;
    return STATUS_OK;
}

Status buffer_create_lasting(Context *context, DeviceState *state, size_t bytes, Buffer **buffer) {
    Stream *live = stream_live(state->stream);
    Value *value = NULL;
    TRY(value_allocate(context, state, bytes, &value));
    Status status = block_use(value->block, live);
    if (status == STATUS_OK)
        status = stream_zero(live, value->block->address, bytes);
    if (status != STATUS_OK) {
        value_release(context, value);
        return status;
    }
    TRY(buffer_create(context, value, buffer));
    context->buffers_made--;
    (*buffer)->number = -1;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is the last of the list */
    DL_DELETE(context->buffers, *buffer);
    DL_PREPEND(context->buffers, *buffer);
    return STATUS_OK;
}

void buffer_replace(Buffer *buffer, Value *value) {
    Value *old = buffer->value;
    buffer->value = value;
    if (value && value->buffers++ == 0 && !value->node)
        value->state->buffered_bytes += value->bytes;
    if (!value)
        buffer_set_written(buffer, false);
    if (!old)
        return;
    if (--old->buffers == 0 && !old->node)
        old->state->buffered_bytes -= old->bytes;
    value_release(buffer->context, old);
}

void buffer_withdraw(Buffer *buffer, Withdrawal why) {
    buffer->withdrawal = why;
    buffer_replace(buffer, NULL);
}

/* Each such write is a node on top of the value before it. */
void buffer_drop_pending_writes(Buffer *buffer) {
    Value *value = buffer->value;
    while (value->node) {
        const Input *input = value->node->inputs;
        while (input->successor != value->output)
            input++;
        value = input->value;
    }
    value->refs++;
    buffer_replace(buffer, value);
}

void buffer_release(Buffer *buffer) {
    if (--buffer->refs > 0)
        return;
    DL_DELETE(buffer->context->buffers, buffer);
    buffer_replace(buffer, NULL);
    recycler_give(&buffer->context->records, buffer, sizeof *buffer);
}

void buffer_set_written(Buffer *buffer, bool written) {
    if (written == (buffer->prev_written != NULL))
        return;
    if (written) {
        DL_APPEND2(buffer->context->written, buffer, prev_written, next_written);
        return;
    }
    DL_DELETE2(buffer->context->written, buffer, prev_written, next_written);
    buffer->prev_written = buffer->next_written = NULL;
}

/* Nodes ---------------------------------------------------------------------------------------- */

Status node_begin(Context *context, const NodeOutline *outline, Node **node) {
    size_t bytes = sizeof(Node) + (size_t)outline->input_count * sizeof(Input) +
                   (size_t)outline->output_count * sizeof(Value *) + outline->room_bytes;
    Node *made = recycler_take(&context->records, bytes);
    if (!made)
        return FAIL_HOST_MEMORY();
    made->primitive = outline->primitive;
    made->op = made->reducer = made->clamp = NULL;
    made->task = NULL;
    made->site = context_site(context);
    made->axes = 0;
    made->reads_shared = made->is_constant = made->length_varies = false;
    made->exclusive = made->overwrites = made->starts_from_targets = made->is_alias = false;
    made->leader = -1;
    made->order_itemsize = 0;
    made->input_count = outline->input_count;
    made->target_count = 0;
    made->computations = made->stamp = 0;
    made->bytes = bytes;
    made->outputs = (Value **)(made->inputs + outline->input_count);
    made->room = (char *)(made->outputs + outline->output_count);
    made->shape.ndim = outline->shape->ndim;
    for (int axis = 0; axis < made->shape.ndim; axis++)
        made->shape.extent[axis] = outline->shape->extent[axis];
    for (made->output_count = 0; made->output_count < outline->output_count; made->output_count++) {
        Value *output = made->outputs[made->output_count] = new_value(context, outline->state);
        if (!output) {
            node_discard(context, made);
            return FAIL_HOST_MEMORY();
        }
        output->node = made;
        output->output = made->output_count;
    }
    made->pending_outputs = made->output_count;
    *node = made;
    return STATUS_OK;
}

void node_discard(Context *context, Node *node) {
    for (int k = 0; k < node->output_count; k++)
        recycler_give(&context->records, node->outputs[k], sizeof(Value));
    recycler_give(&context->records, node, node->bytes);
}

static bool is_in_step(const Node *node, const Input *input) {
    const Node *producer = input->value->node;
    if (input->kind != INPUT_ARRAY || input->offset != 0 || input->dtype != input->value->dtype ||
        producer->shape.ndim != node->shape.ndim || node->primitive->method == METHOD_JOIN ||
        producer->primitive->method == METHOD_REDUCE || producer->overwrites)
        return false;
    int64_t stride = (int64_t)input->dtype->itemsize;
    for (int axis = node->shape.ndim - 1; axis >= 0; axis--) {
        int64_t extent = node->shape.extent[axis];
        if (producer->shape.extent[axis] != extent ||
            (extent > 1 && input->strides[axis] != stride))
            return false;
        stride *= extent;
    }
    return true;
}

void node_link(Context *context, Node *node) {
    assert(node->room <= (char *)node + node->bytes);
    node->number = ++context->clock;
    context->pending_nodes++;
    for (Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
        Value *value = input->value;
        input->reader = node;
        input->in_step = value && value->node && is_in_step(node, input);
        if (!value)
            continue;
        value->is_viewed |= !input->in_step;
        value->refs++;
        DL_APPEND(value->readers, input);
    }
}

static bool inputs_equal(const Node *node, int index, const Input *a, const Input *b) {
    if (a->kind != b->kind || a->value != b->value || input_is_whole(a))
        return false;
    if (a->kind == INPUT_SCALAR)
        return memcmp(a->scalar, b->scalar, node_port(node, index)->dtype->itemsize) == 0;
    size_t strides = (size_t)node->shape.ndim + (a->kind == INPUT_GATHERED);
    return a->dtype == b->dtype && a->offset == b->offset && a->length == b->length &&
           memcmp(a->strides, b->strides, strides * sizeof(int64_t)) == 0;
}

bool node_equals(const Node *a, const Node *b) {
    if (a->op != b->op || a->reducer != b->reducer || a->primitive != b->primitive ||
        a->axes != b->axes || a->input_count != b->input_count || a->leader != b->leader ||
        a->exclusive != b->exclusive || (a->reducer && a->order_itemsize != b->order_itemsize) ||
        a->overwrites || b->overwrites || !shape_equal(&a->shape, &b->shape))
        return false;
    for (int k = 0; k < a->input_count; k++)
        if (!inputs_equal(a, k, &a->inputs[k], &b->inputs[k]))
            return false;
    return true;
}

int64_t node_size_along(const Node *node, AxisSet axes) {
    int64_t size = 1;
    for (int axis = 0; axis < node->shape.ndim; axis++)
        if (axes >> axis & 1)
            size *= node->shape.extent[axis];
    return size;
}

void node_output_strides(const Node *node, size_t itemsize, int64_t *strides) {
    int64_t stride = (int64_t)itemsize;
    for (int axis = node->shape.ndim - 1; axis >= 0; axis--) {
        bool reduced = node_reduced_axes(node) >> axis & 1;
        strides[axis] = reduced ? 0 : stride;
        stride *= reduced ? 1 : node->shape.extent[axis];
    }
}
