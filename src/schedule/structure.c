#include "schedule/structure.h"

#include <stdlib.h>

/* Bounds on the words that describe a node without its inputs and outputs, and one input. */
enum { NODE_WORDS = 8 + MAX_DIMS + MOST_WORK_AREAS, INPUT_WORDS = 5 + 2 * MAX_DIMS };

/* The functions that take one are inlined, so that it stays in registers. */
typedef struct {
    Structure *structure;
    uint64_t stamp;
    uint64_t *next;
    bool failed;
} Walk;

static inline void add_value(Walk *walk, Value *value) {
    value->stamp = walk->stamp;
    value->place = walk->structure->values.count;
    value->uses = 0;
    walk->failed |= !LIST_APPEND(&walk->structure->values, value);
}

static inline void add_node(Walk *walk, Node *node) {
    node->place = walk->structure->nodes.count;
    walk->failed |= !LIST_APPEND(&walk->structure->nodes, node);
    for (int k = 0; k < node->output_count; k++)
        if (node->outputs[k])
            add_value(walk, node->outputs[k]);
}

static inline uint64_t reach(Walk *walk, Value *value) {
    if (value->stamp != walk->stamp && value->node)
        add_node(walk, value->node);
    else if (value->stamp != walk->stamp)
        add_value(walk, value);
    return (uint64_t)value->place;
}

static inline bool make_room(Walk *walk, int words) {
    Structure *structure = walk->structure;
    structure->words.count = walk->next ? (int)(walk->next - structure->words.at) : 0;
    walk->failed |= !LIST_RESERVE(&structure->words, words);
    walk->next = walk->failed ? NULL : structure->words.at + structure->words.count;
    return !walk->failed;
}

static inline void add_words(Walk *walk, const int64_t *words, int count) {
    for (int k = 0; k < count; k++)
        *walk->next++ = (uint64_t)words[k];
}

static void describe_input(Walk *walk, const Node *node, const Input *input) {
    if (input->kind == INPUT_SCALAR) {
        *walk->next++ = INPUT_SCALAR;
        return;
    }
    uint64_t place = input->value ? reach(walk, input->value) : UINT32_MAX;
    if (input->value)
        input->value->uses++;
    bool in_step = input->in_step && input_pending(input);
    *walk->next++ = input->kind | (uint64_t)in_step << 8 | (uint64_t)input->swept << 9 |
                    (uint64_t)(uint16_t)input->successor << 16 | place << 32;
    if (in_step) /* which tells the rest */
        return;
    *walk->next++ = input->dtype ? input->dtype->id : 0;
    *walk->next++ = (uint64_t)input->offset;
    *walk->next++ = (uint64_t)input->length;
    if (!input_is_whole(input)) {
        add_words(walk, input->strides, node->shape.ndim + (input->kind == INPUT_GATHERED));
    } else if (input->kind != INPUT_ADDRESS) {
        const Shape *shape = &input->layout->shape;
        *walk->next++ = (uint64_t)shape->ndim;
        add_words(walk, shape->extent, shape->ndim);
        add_words(walk, input->layout->strides, shape->ndim);
    }
}

static void describe_task(Walk *walk, const Task *task) {
    *walk->next++ = (uintptr_t)task->work;
    *walk->next++ = task->identity;
    *walk->next++ = task->bytes << 8 | (uint64_t)task->work_area_count;
    for (int k = 0; k < task->work_area_count; k++)
        *walk->next++ = task->work_areas[k].bytes;
}

_Static_assert(PRIMITIVE_COUNT <= 32 && MAX_DIMS <= 16, "a node's fields fit in one word");

static void describe_node(Walk *walk, const Node *node) {
    if (!make_room(walk, NODE_WORDS + node->input_count * INPUT_WORDS))
        return;
    *walk->next++ = node->op->id | (uint64_t)(node->reducer ? node->reducer->id + 1 : 0) << 32;
    *walk->next++ = node->axes | (uint64_t)(node->primitive - primitives) << 16 |
                    (uint64_t)node->shape.ndim << 21 | (uint64_t)(uint8_t)node->leader << 26 |
                    (uint64_t)node->exclusive << 34 | (uint64_t)node->starts_from_targets << 35 |
                    (uint64_t)node->is_alias << 36 | (uint64_t)(node->target_count > 0) << 37 |
                    (uint64_t)node->input_count << 38 |
                    (uint64_t)(node->reducer ? least((int64_t)node->order_itemsize, 63) : 0) << 58;
    add_words(walk, node->shape.extent, node->shape.ndim);
    if (node->task)
        describe_task(walk, node->task);
    for (int k = 0; k < node->input_count; k++)
        describe_input(walk, node, &node->inputs[k]);
}

/* Whether anything else holds a value decides whether its memory can be taken over. */
static void describe_value(Walk *walk, const Context *context, const Value *value) {
    const Block *block = value->block;
    uint64_t flags = (uint64_t)(value->refs > value->uses) | (uint64_t)(value->host != NULL) << 1;
    if (value->node)
        flags |= 4 | (uint64_t)value->wanted_again << 3 | (uint64_t)value->output << 8;
    else if (block)
        flags |= (uint64_t)block_is_pinned(context, block) << 3 | (uint64_t)block->shared << 4 |
                 (uint64_t)(context->capture && block->is_constant) << 5;
    uint64_t alignment = (uintptr_t)(block ? block->address : value->host) % DEVICE_ALIGNMENT;
    *walk->next++ =
        flags | alignment << 16 | (uint64_t)(value->node ? value->node->place : 0) << 32;
    *walk->next++ = value->bytes;
}

static bool overlaps_earlier(const Structure *structure, const Value *value) {
    uintptr_t first = (uintptr_t)value->block->address;
    for (Value *const *other = structure->values.at; *other != value; other++) {
        uintptr_t others = value_is_shared(*other) ? (uintptr_t)(*other)->block->address : 0;
        if (others && others < first + value->bytes && first < others + (*other)->bytes)
            return true;
    }
    return false;
}

Status structure_find(Context *context, Value *const *roots, int count, Structure *structure) {
    Walk walk = {structure, ++context->clock, NULL, false};
    structure->nodes.count = structure->values.count = 0;
    structure->has_overlaps = false;
    if (!make_room(&walk, 1 + count))
        return FAIL_HOST_MEMORY();
    *walk.next++ = (uint64_t)roots[0]->state->device->index << 32 | (uint64_t)count;
    for (int k = 0; k < count; k++)
        *walk.next++ = roots[k]->node ? reach(&walk, roots[k]) : UINT64_MAX;
    for (int k = 0; k < structure->nodes.count && !walk.failed; k++)
        describe_node(&walk, structure->nodes.at[k]);
    if (!make_room(&walk, 2 * structure->values.count))
        return FAIL_HOST_MEMORY();
    for (int k = 0; k < structure->values.count; k++) {
        const Value *value = structure->values.at[k];
        describe_value(&walk, context, value);
        if (value_is_shared(value))
            structure->has_overlaps |= overlaps_earlier(structure, value);
    }
    structure->words.count = (int)(walk.next - structure->words.at);
    return STATUS_OK;
}

void structure_free(Structure *structure) {
    free(structure->nodes.at);
    free(structure->values.at);
    free(structure->words.at);
}
