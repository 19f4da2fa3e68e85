#include "fuse/graph.h"

#include "fuse/memory.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

Status value_create(Context *context, Tenancy *tenancy, size_t bytes, Value **value) {
    Value *made = recycler_take(&context->records, sizeof *made);
    if (!made)
        return FAIL_HOST_MEMORY();
    *made = (Value){.refs = 1, .tenancy = tenancy, .bytes = bytes};
    Status status = memory_allocate(context, tenancy, bytes, &made->block);
    if (status == STATUS_OK)
        *value = made;
    else
        recycler_give(&context->records, made, sizeof *made);
    return status;
}

/* Parts a pending value from its node. A node with nothing left to compute joins `dead`. */
static void detach(Context *context, Value *value, Node **dead) {
    Node *node = value->node;
    value->node = NULL;
    node->outputs[value->output] = NULL;
    if (--node->pending_outputs > 0)
        return;
    DL_DELETE(context->nodes, node);
    LL_PREPEND(*dead, node);
}

static void drop_reference(Context *context, Value *value, Node **dead) {
    if (--value->refs > 0)
        return;
    if (value->node)
        detach(context, value, dead);
    else
        memory_release(value->tenancy, value->block);
    recycler_give(&context->records, value, sizeof *value);
}

/* A list stands in for recursion, so that no depth of graph can overflow the stack. */
static void free_nodes(Context *context, Node *dead) {
    while (dead) {
        Node *node = dead;
        dead = node->next;
        for (Link *link = node->links; link < node->links + node->link_count; link++)
            if (link->value) {
                DL_DELETE(link->value->readers, link);
                drop_reference(context, link->value, &dead);
            }
        recycler_give(&context->records, node, node->bytes);
    }
}

void value_release(Context *context, Value *value) {
    Node *dead = NULL;
    drop_reference(context, value, &dead);
    free_nodes(context, dead);
}

void value_store(Context *context, Value *value, Block *block) {
    Node *dead = NULL;
    value->block = block;
    detach(context, value, &dead);
    free_nodes(context, dead);
}

void value_hand_over_readers(Value *from, Value *to) {
    for (Link *link = from->readers; link; link = link->next) {
        link->value = to;
        from->refs--;
        to->refs++;
    }
    DL_CONCAT(to->readers, from->readers);
    from->readers = NULL;
}

Status buffer_create(Context *context, Value *value, Buffer **buffer) {
    Buffer *made = recycler_take(&context->records, sizeof *made);
    if (!made) {
        value_release(context, value);
        return FAIL_HOST_MEMORY();
    }
    *made = (Buffer){.refs = 1, .value = value, .context = context};
    DL_APPEND(context->buffers, made);
    value->buffered = true;
    value->tenancy->handle_bytes += value->bytes;
    *buffer = made;
    return STATUS_OK;
}

void buffer_withdraw(Buffer *buffer) {
    Value *value = buffer->value;
    buffer->value = NULL;
    value->buffered = false;
    value->tenancy->handle_bytes -= value->bytes;
    value_release(buffer->context, value);
}

void buffer_release(Buffer *buffer) {
    if (--buffer->refs > 0)
        return;
    DL_DELETE(buffer->context->buffers, buffer);
    if (buffer->value)
        buffer_withdraw(buffer);
    recycler_give(&buffer->context->records, buffer, sizeof *buffer);
}

void buffer_replace(Buffer *buffer, Value *value) {
    buffer->value->buffered = false;
    value_release(buffer->context, buffer->value);
    buffer->value = value;
    value->buffered = true;
}

/* The bytes that a node keeps for a link: its strides or its scalar. */
static size_t link_bytes(const Link *link, const Port *port, int ndim) {
    return link->kind == INPUT_SCALAR ? port->dtype->itemsize : (size_t)ndim * sizeof(int64_t);
}

static size_t in_whole_words(size_t bytes) {
    return (bytes + sizeof(int64_t) - 1) / sizeof(int64_t) * sizeof(int64_t);
}

/* An axis of one element gets a stride of 0, so that the node can be broadcast along it. */
static const int64_t *copy_strides(const Shape *shape, const int64_t *from, int64_t *to) {
    for (int axis = 0; axis < shape->ndim; axis++)
        to[axis] = shape->extent[axis] == 1 ? 0 : from[axis];
    return to;
}

static void copy_links(Node *node, const Link *links, char *room) {
    for (int k = 0; k < node->link_count; k++) {
        Link *link = &node->links[k];
        *link = links[k];
        link->reader = node;
        size_t bytes = link_bytes(link, node_port(node->op, node->reducer, k), node->shape.ndim);
        if (link->kind == INPUT_SCALAR)
            link->scalar = memcpy(room, link->scalar, bytes);
        else
            link->strides = copy_strides(&node->shape, link->strides, (int64_t *)room);
        room += in_whole_words(bytes);
        if (link->value) {
            link->value->refs++;
            DL_APPEND(link->value->readers, link);
        }
    }
}

static bool create_outputs(Context *context, Node *node, Tenancy *tenancy, Value **outputs) {
    size_t size = (size_t)shape_size(&node->shape);
    if (node->reducer)
        size /= (size_t)node->row_length;
    for (int k = 0; k < node->op->is.output_count; k++) {
        outputs[k] = node->outputs[k] = recycler_take(&context->records, sizeof(Value));
        if (!outputs[k]) {
            while (k-- > 0)
                recycler_give(&context->records, outputs[k], sizeof(Value));
            return false;
        }
        *outputs[k] = (Value){.refs = 1,
                              .tenancy = tenancy,
                              .bytes = size * node_dtype(node, k)->itemsize,
                              .node = node,
                              .output = k};
    }
    return true;
}

Status node_create(Context *context, Tenancy *tenancy, const NodeDraft *draft, Value **outputs) {
    Op *op = draft->op;
    int inputs = draft->link_count;
    size_t bytes = sizeof(Node) + (size_t)inputs * sizeof(Link) +
                   (size_t)op->is.output_count * sizeof(Value *);
    for (int k = 0; k < inputs; k++)
        bytes += in_whole_words(
            link_bytes(&draft->links[k], node_port(op, draft->reducer, k), draft->shape->ndim));
    Node *node = recycler_take(&context->records, bytes);
    if (!node)
        return FAIL_HOST_MEMORY();
    node->bytes = bytes;
    node->op = op;
    node->device = tenancy->device;
    node->reducer = draft->reducer;
    node->order_itemsize = draft->order_itemsize;
    node->row_length = draft->row_length;
    node->link_count = inputs;
    node->shape = *draft->shape;
    node->outputs = (Value **)(node->links + inputs);
    node->pending_outputs = op->is.output_count;
    node->computations = 0;
    node->weight = draft->weight;
    node->stamp = 0;
    if (!create_outputs(context, node, tenancy, outputs)) {
        recycler_give(&context->records, node, bytes);
        return FAIL_HOST_MEMORY();
    }
    copy_links(node, draft->links, (char *)(node->outputs + op->is.output_count));
    DL_APPEND(context->nodes, node);
    return STATUS_OK;
}
