#include "schedule/structure.h"

enum { NO_VALUE = 0xff, IN_STEP = 1 << 24, HEAD_WORDS = 4, INPUT_WORDS = 4 + 2 * MAX_DIMS };

typedef struct {
    Context *context;
    Structure *structure;
    uint64_t stamp;
    uint64_t *next;
    bool failed;
} Walk;

static void add_value(Walk *walk, Value *value) {
    Structure *structure = walk->structure;
    walk->failed |=
        structure->value_count == STRUCTURE_VALUES || value_is_pinned(walk->context, value);
    if (walk->failed)
        return;
    value->stamp = walk->stamp;
    value->place = structure->value_count++;
    structure->values[value->place] = value;
    structure->uses[value->place] = 0;
}

static void reach(Walk *walk, Value *value) {
    Node *node = value->node;
    if (value->stamp == walk->stamp)
        return;
    if (!node) {
        add_value(walk, value);
        return;
    }
    walk->failed |= walk->structure->node_count == STRUCTURE_NODES;
    if (walk->failed)
        return;
    walk->structure->nodes[walk->structure->node_count++] = node;
    for (int k = 0; k < node->output_count; k++)
        if (node->outputs[k])
            add_value(walk, node->outputs[k]);
}

static void add_words(Walk *walk, const int64_t *words, int count) {
    for (int k = 0; k < count; k++)
        *walk->next++ = (uint64_t)words[k];
}

static void describe_input(Walk *walk, const Node *node, const Input *input) {
    if (input->kind == INPUT_SCALAR) {
        *walk->next++ = INPUT_SCALAR;
        return;
    }
    if (input->value)
        reach(walk, input->value);
    if (walk->failed)
        return;
    uint64_t place = input->value ? (uint64_t)input->value->place : NO_VALUE;
    if (input->value)
        walk->structure->uses[place]++;
    *walk->next++ = input->kind | place << 8 | (uint64_t)(uint8_t)input->successor << 16 |
                    (uint64_t)(input->dtype ? input->dtype->id : 0) << 32;
    if (input->in_step && input_pending(input)) {
        walk->next[-1] |= IN_STEP; /* which tells the rest */
        return;
    }
    *walk->next++ = (uint64_t)input->offset;
    if (input->length > 0)
        *walk->next++ = (uint64_t)input->length;
    if (!input_is_whole(input)) {
        add_words(walk, input->strides, node->shape.ndim + (input->kind == INPUT_GATHERED));
        return;
    }
    const Shape *shape = &input->layout->shape;
    *walk->next++ = (uint64_t)shape->ndim;
    add_words(walk, shape->extent, shape->ndim);
    add_words(walk, input->layout->strides, shape->ndim);
}

static void describe_node(Walk *walk, const Node *node) {
    const uint64_t *end = walk->structure->words + STRUCTURE_WORDS - STRUCTURE_VALUES;
    walk->failed |=
        end - walk->next < HEAD_WORDS + MAX_DIMS + (ptrdiff_t)node->input_count * INPUT_WORDS;
    if (walk->failed)
        return;
    *walk->next++ = node->op->id | (uint64_t)(node->reducer ? node->reducer->id + 1 : 0) << 32;
    *walk->next++ = node->axes | (uint64_t)(node->primitive - primitives) << 16 |
                    (uint64_t)node->shape.ndim << 24 | (uint64_t)(uint8_t)node->leader << 32 |
                    (uint64_t)node->input_count << 40 | (uint64_t)node->target_count << 48 |
                    (uint64_t)node->exclusive << 56 | (uint64_t)node->starts_from_targets << 57 |
                    (uint64_t)node->is_alias << 58;
    uint64_t pending = 0;
    for (int k = 0; k < node->output_count; k++)
        pending |= (uint64_t)(node->outputs[k] != NULL) << k;
    *walk->next++ = pending;
    add_words(walk, node->shape.extent, node->shape.ndim);
    for (int k = 0; k < node->input_count; k++)
        describe_input(walk, node, &node->inputs[k]);
}

/* Whether anything else holds a value decides whether its memory can be taken over. */
static void describe_values(Walk *walk, uint64_t roots) {
    const Structure *structure = walk->structure;
    for (int k = 0; k < structure->value_count; k++) {
        const Value *value = structure->values[k];
        uint64_t flags = (roots >> k & 1) | (uint64_t)(value->refs > structure->uses[k]) << 1 |
                         (uint64_t)(value->node && value->wanted_again) << 2 |
                         (uint64_t)(value->host != NULL) << 3 |
                         (uint64_t)(value->node != NULL) << 4;
        *walk->next++ = value->bytes << 5 | flags;
    }
}

/* It need only spread structures over a small table, since their words are then compared. */
static uint64_t hash_of(const uint64_t *words, int count) {
    uint64_t hash = 0;
    for (int k = 0; k < count; k++)
        hash = hash * 9 + words[k];
    return (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

bool structure_find(Context *context, Value *const *roots, int count, Structure *structure) {
    Walk walk = {context, structure, ++context->clock, structure->words, false};
    structure->node_count = structure->value_count = 0;
    *walk.next++ = (uintptr_t)roots[0]->state;
    uint64_t root_places = 0;
    for (int k = 0; k < count && !walk.failed; k++) {
        if (!roots[k]->node)
            continue;
        reach(&walk, roots[k]);
        root_places |= walk.failed ? 0 : UINT64_C(1) << roots[k]->place;
    }
    for (int k = 0; k < structure->node_count && !walk.failed; k++)
        describe_node(&walk, structure->nodes[k]);
    if (walk.failed)
        return false;
    describe_values(&walk, root_places);
    structure->word_count = (int)(walk.next - structure->words);
    structure->hash = hash_of(structure->words, structure->word_count);
    return true;
}
