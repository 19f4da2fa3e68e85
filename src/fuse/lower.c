#include "fuse/lower.h"

#include "fuse/memory.h"

#include <string.h>

/* A node computed so often is at the bottom of a loop's growing graph. A power of 2. */
enum { LOOP_COMPUTATIONS = 4 };

enum { MOST_ROW_REDUCTIONS = 6 };

void lower_begin(Lowering *lowering, Context *context, Tenancy *tenancy, const Shape *shape) {
    lowering->context = context;
    lowering->tenancy = tenancy;
    lowering->stamp = ++context->clock;
    lowering->full = lowering->shallow = lowering->takes_pending = false;
    lowering->node_count = lowering->store_count = lowering->block_count = 0;
    lowering->takes_rows = true;
    lowering->lacks_room = false;
    lowering->most_computations = lowering->root_bytes = 0;
    lowering->blocker = lowering->first_row_reduction = NULL;
    program_init(&lowering->program, shape);
}

void lower_reduction(Lowering *lowering, const Op *reducer, AxisSet axes) {
    lowering->takes_rows = false;
    lowering->program.reduces = true;
    lowering->program.reduced_axes = axes;
    lowering->program.reducer = &reducer->is;
}

static AxisSet last_axis(const Shape *shape) {
    return (AxisSet)1 << (shape->ndim - 1);
}

/* A deferred reduction's rows lie along its operand's fast axis, as in a contiguous array. */
static void order_rows(Lowering *lowering, const Node *reduction) {
    Program *program = &lowering->program;
    Layout layout;
    layout_contiguous(&layout, &program->shape, 1);
    program->order_strides = memcpy(lowering->row_major, layout.strides, sizeof layout.strides);
    program->order_itemsize = reduction->order_itemsize;
    program->reduced_axes = last_axis(&program->shape);
    program->reducer = &reduction->reducer->is;
}

static Ref add_operand(Lowering *lowering, const Operand *operand, Block *block) {
    Ref ref = 0;
    int before = lowering->program.operand_count;
    if (!program_add_operand(&lowering->program, operand, &ref))
        lowering->full = true;
    else if (block && lowering->program.operand_count > before)
        lowering->blocks[lowering->block_count++] = block;
    return ref;
}

void lower_output(Lowering *lowering, const Operand *operand, Block *block) {
    add_operand(lowering, operand, block);
}

static Ref add_scalar(Lowering *lowering, const Port *port, const void *bytes, size_t size,
                      size_t alignment) {
    Ref ref = 0;
    void *room = NULL;
    if (program_add_scalar(&lowering->program, port, size, alignment, &room, &ref))
        memcpy(room, bytes, size);
    else
        lowering->full = true;
    return ref;
}

/* A pointer, a RawContiguous and a RawStrided are ever longer starts of one layout. Inlined, that
 * layout would take stack at every level of the recursion. */
__attribute__((noinline)) static Ref add_whole_array(Lowering *lowering, const Link *link,
                                                     const Port *port) {
    const Shape *shape = &link->layout->shape;
    GpuopsRawLayout raw = {.data = link->value->block->address + link->offset,
                           .size = shape_size(shape),
                           .ndim = shape->ndim};
    for (int axis = 0; axis < shape->ndim; axis++) {
        raw.extents[axis] = shape->extent[shape->ndim - 1 - axis];
        raw.strides[axis] = link->layout->strides[shape->ndim - 1 - axis];
    }
    size_t size = link->kind == INPUT_POINTER          ? offsetof(GpuopsRawLayout, size)
                  : link->kind == INPUT_RAW_CONTIGUOUS ? offsetof(GpuopsRawLayout, ndim)
                                                       : sizeof raw;
    lowering->blocks[lowering->block_count++] = link->value->block;
    if (link->streamed)
        program_note_stream(&lowering->program, (intptr_t)raw.data, link->dtype->itemsize);
    lowering->program.whole_array_bytes += (size_t)raw.size * link->dtype->itemsize;
    return add_scalar(lowering, port, &raw, size, _Alignof(GpuopsRawLayout));
}

static Ref result_of(const Value *value) {
    return (Ref)(value->node->first_result + value->output);
}

static void add_store(Lowering *lowering, Value *value) {
    for (int k = 0; k < lowering->store_count; k++)
        if (lowering->stores[k].value == value)
            return;
    if (lower_is_stuck(lowering))
        return;
    if (lowering->program.operand_count == MAX_OPERANDS) {
        lowering->full = true;
        return;
    }
    const Dtype *dtype = node_dtype(value->node, value->output);
    Shape shape = value->node->shape;
    if (value->node->reducer)
        shape.extent[shape.ndim - 1] = 1;
    Layout *layout = &lowering->stores[lowering->store_count].layout;
    layout_contiguous(layout, &shape, dtype->itemsize);
    if (value->node->reducer)
        layout->strides[shape.ndim - 1] = 0;
    /* The address comes last; until then 0 stands for it, being as well aligned. */
    Operand operand = {ROLE_WRITE, dtype, 0, layout->strides, result_of(value)};
    Ref ref = add_operand(lowering, &operand, NULL);
    lowering->stores[lowering->store_count].operand = &lowering->program.operands[ref_index(ref)];
    lowering->stores[lowering->store_count++].value = value;
}

static void add_node(Lowering *lowering, Node *node);

/* One kernel has one order of summation, so its row reductions must agree on it. */
static bool admit_row_reduction(Lowering *lowering, Value *value) {
    Program *program = &lowering->program;
    const Node *node = value->node;
    if (node->stamp == lowering->stamp)
        return true;
    bool order_is_free = !program->reducer || program->reducer->any_order;
    if (!shape_equal(&node->shape, &program->shape) ||
        program->row_reductions == MOST_ROW_REDUCTIONS ||
        !(order_is_free || node->reducer->is.any_order ||
          node->order_itemsize == program->order_itemsize))
        return false;
    if (order_is_free)
        order_rows(lowering, node);
    if (program->row_reductions++ == 0)
        lowering->first_row_reduction = value;
    return true;
}

/* Each turn of a loop adds nodes, which have been computed once less than the last turn's. */
static int count_turns(const Lowering *lowering) {
    int turns = 0;
    for (int k = 0; k < lowering->node_count; k++) {
        int first = 0;
        while (lowering->nodes[first]->computations != lowering->nodes[k]->computations)
            first++;
        turns += first == k;
    }
    return turns;
}

/* When memory is short, a value is computed again rather than stored, until that shows a loop in
 * which each turn would compile a longer kernel. Then it is stored, or memory runs out. */
static bool has_room_to_keep(Lowering *lowering, const Value *value) {
    Device *device = value->tenancy->device;
    if (memory_is_ample(device, value->bytes))
        return true;
    if (lowering->most_computations < LOOP_COMPUTATIONS)
        return false;
    size_t bytes = value->bytes + value->bytes / 16 + lowering->root_bytes;
    for (int k = 0; k < lowering->store_count; k++)
        bytes += lowering->stores[k].value->bytes;
    bool fits = memory_is_ample(device, bytes / 2);
    lowering->lacks_room |= !fits;
    return fits || count_turns(lowering) >= LOOP_COMPUTATIONS;
}

static Ref add_pending(Lowering *lowering, Value *value, bool reader_seen) {
    lowering->takes_pending = true;
    bool is_per_row =
        value->node->reducer || !shape_equal(&value->node->shape, &lowering->program.shape);
    if (is_per_row && (!lowering->takes_rows || (node_is_seen(value->node) && !reader_seen) ||
                       (value->node->reducer && !admit_row_reduction(lowering, value)))) {
        lowering->blocker = value;
        return 0;
    }
    add_node(lowering, value->node);
    /* Computed before and wanted again: storing it keeps a loop's graph from growing deeper. */
    if (node_is_seen(value->node) && !reader_seen && has_room_to_keep(lowering, value))
        add_store(lowering, value);
    return result_of(value);
}

static Ref add_link(Lowering *lowering, const Link *link, const Port *port, bool reader_seen) {
    Operand operand = {ROLE_READ, link->dtype, link->offset, link->strides, 0};
    switch (link->kind) {
    case INPUT_SCALAR:
        return add_scalar(lowering, port, link->scalar, port->dtype->itemsize,
                          port->dtype->alignment);
    case INPUT_POSITION:
        operand.role = ROLE_POSITION;
        return add_operand(lowering, &operand, NULL);
    case INPUT_ARRAY:
        if (link->value->node && !lowering->shallow)
            return add_pending(lowering, link->value, reader_seen);
        operand.address += link->value->node ? (intptr_t)link->value * DEVICE_ALIGNMENT
                                             : (intptr_t)link->value->block->address;
        return add_operand(lowering, &operand, link->value->block);
    default:
        return add_whole_array(lowering, link, port);
    }
}

static Ref add_step(Lowering *lowering, Op *op, const Link *links, bool seen) {
    Ref arguments[MAX_PORTS], first_result = 0;
    for (int k = 0; k < op->is.input_count && !lower_is_stuck(lowering); k++)
        arguments[k] = add_link(lowering, &links[k], &op->is.ports[k], seen);
    if (!lower_is_stuck(lowering) &&
        !program_add_step(&lowering->program, op, arguments, &first_result))
        lowering->full = true;
    return first_result;
}

static void add_reducer(Lowering *lowering, Node *node) {
    Program *program = &lowering->program;
    node->first_result =
        add_step(lowering, node->reducer, node->links + node->op->is.input_count, true);
    if (program->reduces || lower_is_stuck(lowering))
        return;
    const Port *port = op_output(node->reducer, 0);
    void *room = NULL;
    lowering->full = !program_add_scalar(program, port, port->dtype->itemsize,
                                         port->dtype->alignment, &room, &node->first_result);
    program->steps[program->step_count - 1].row_result = node->first_result;
}

/* The recursion is as deep as the graph, which is cut long before that matters. */
static void add_node(Lowering *lowering, Node *node) {
    if (node->stamp == lowering->stamp)
        return;
    node->stamp = lowering->stamp;
    if (node->computations > lowering->most_computations)
        lowering->most_computations = node->computations;
    node->first_result = add_step(lowering, node->op, node->links, node_is_seen(node));
    if (node->reducer)
        add_reducer(lowering, node);
    if (!lower_is_stuck(lowering))
        lowering->nodes[lowering->node_count++] = node;
}

void lower_root(Lowering *lowering, Node *node) {
    lowering->takes_pending |= lowering->node_count > 0;
    if (node->reducer) {
        lower_reduction(lowering, node->reducer, last_axis(&node->shape));
        order_rows(lowering, node);
    }
    for (int k = 0; k < node->op->is.output_count; k++)
        lowering->root_bytes += node->outputs[k] ? node->outputs[k]->bytes : 0;
    add_node(lowering, node);
    for (int k = 0; k < node->op->is.output_count; k++)
        if (node->outputs[k])
            add_store(lowering, node->outputs[k]);
}

Ref lower_op(Lowering *lowering, Op *op, const Link *links) {
    return add_step(lowering, op, links, false);
}
