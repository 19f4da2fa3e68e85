/* Finds the work that a schedule must do. */
#include "schedule/placing.h"

#include <limits.h>
#include <stdlib.h>

enum {
    /* Less than this is copied in the time of a launch. */
    SMALL_REST_BYTES = 64 << 10,
};

static void add_node(Schedule *schedule, Nodes *nodes, Node *node) {
    if (nodes->count == nodes->capacity) {
        nodes->capacity = nodes->capacity > 0 ? 4 * nodes->capacity : 16;
        Node **larger = arena_take(&schedule->arena, (size_t)nodes->capacity * sizeof(Node *));
        for (int k = 0; k < nodes->count; k++)
            larger[k] = nodes->at[k];
        nodes->at = larger;
    }
    nodes->at[nodes->count++] = node;
}

static void add_slot(Schedule *schedule, Value *value) {
    Slot *slot = arena_take(&schedule->arena, sizeof *slot);
    value->stamp = schedule->stamp;
    value->slot = slot;
    slot->value = value;
    slot->requests = NULL;
    slot->is_root = slot->is_taken_over = slot->keeps_its_place = false;
    slot->other_refs = value->refs;
    slot->last_use = INT_MAX;
    slot->first_whole_use = AFTER_THE_LAST;
    slot->overwriter = 0;
    slot->overwrite = NULL;
    slot->deadline = slot->donor = NULL;
    slot->counted_by = NULL;
    slot->block = value->block;
    slot->address = value->block ? value->block->address : value->host;
    slot->own_block = slot->donors_copy = NULL;
}

static void reach(Schedule *schedule, Nodes *nodes, Value *value, bool takes_node) {
    if (value->stamp == schedule->stamp)
        return;
    Node *node = value->node;
    if (!node || !takes_node) {
        add_slot(schedule, value);
        return;
    }
    for (int k = 0; k < node->output_count; k++)
        if (node->outputs[k])
            add_slot(schedule, node->outputs[k]);
    add_node(schedule, nodes, node);
}

static int newest_first(const void *first, const void *second) {
    uint64_t a = (*(Node *const *)first)->number, b = (*(Node *const *)second)->number;
    return (a < b) - (a > b);
}

/* The nodes are found nearly in order, which suits an insertion sort while they are few. */
static void sort_nodes(Nodes *nodes) {
    enum { FEW = 64 };
    if (nodes->count > FEW) {
        qsort(nodes->at, (size_t)nodes->count, sizeof(Node *), newest_first);
        return;
    }
    for (int k = 1; k < nodes->count; k++) {
        Node *node = nodes->at[k];
        int at = k;
        for (; at > 0 && nodes->at[at - 1]->number < node->number; at--)
            nodes->at[at] = nodes->at[at - 1];
        nodes->at[at] = node;
    }
}

/* Returns whether any of the nodes overwrites a value. */
static bool find_nodes(Schedule *schedule, Value *const *roots, int count, Nodes *nodes) {
    bool overwrites = false;
    for (int k = 0; k < count; k++)
        if (roots[k]->node) {
            reach(schedule, nodes, roots[k], true);
            roots[k]->slot->is_root = true;
        }
    for (int k = 0; k < nodes->count; k++) {
        const Node *node = nodes->at[k];
        overwrites |= node->overwrites;
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
            if (input->value)
                reach(schedule, nodes, input->value, schedule->mode != SCHEDULE_ROOTS_ALONE);
    }
    sort_nodes(nodes);
    return overwrites;
}

/* The deadline that a node inherits from one input. None passes through a write, since a write is
 * always stored before its readers run. */
static Slot *deadline_through(const Node *node, const Input *input) {
    Slot *slot = input->value ? input_slot(input) : NULL;
    if (!slot || slot->overwriter)
        return slot && slot->overwriter > node->number ? slot : NULL;
    return input_pending(input) && input->value->node->overwrites ? NULL : slot->deadline;
}

/* A small write goes in place only if everything that reads the old value has run. So each node
 * learns of the first such write to anything that it is computed from. */
static void find_deadlines(const Nodes *nodes) {
    for (int k = 0; k < nodes->count; k++) {
        const Input *target = node_target(nodes->at[k], 0);
        size_t bytes = target ? target->value->bytes : 0;
        if (bytes > SMALL_REST_BYTES && bytes_written(nodes->at[k], target) < bytes / 2)
            input_slot(target)->overwriter = nodes->at[k]->number;
    }
    for (int k = nodes->count - 1; k >= 0; k--) {
        const Node *node = nodes->at[k];
        Slot *first = NULL;
        for (int index = 0; index < node->input_count; index++) {
            Slot *deadline = deadline_through(node, &node->inputs[index]);
            if (deadline && (!first || deadline->overwriter < first->overwriter))
                first = deadline;
        }
        for (int output = 0; output < node->output_count; output++)
            if (node->outputs[output])
                node->outputs[output]->slot->deadline = first;
    }
}

static bool is_arithmetic_on_one_number(const Node *node) {
    return node->primitive->method == METHOD_MAP && !node->task && !node->op->is.has_effects &&
           shape_size(&node->shape) == 1;
}

/* Arithmetic on one number that only more such arithmetic reads, as when a loss is scaled, is
 * placed first and so runs last. The total that it starts from is then free to ride along with
 * newer work. */
static void put_scalar_results_first(const Nodes *nodes) {
    enum { MOST_MOVED = 16 };
    for (int k = 0, moved = 0; k < nodes->count && moved < MOST_MOVED; k++) {
        Node *node = nodes->at[k];
        bool moves = is_arithmetic_on_one_number(node);
        for (int output = 0; moves && output < node->output_count; output++)
            moves = !node->outputs[output] || !node->outputs[output]->slot->keeps_its_place;
        for (int index = 0; !moves && index < node->input_count; index++)
            if (node->inputs[index].value)
                input_slot(&node->inputs[index])->keeps_its_place = true;
        if (moves) {
            memmove(nodes->at + moved + 1, nodes->at + moved, (size_t)(k - moved) * sizeof(Node *));
            nodes->at[moved++] = node;
        }
    }
}

void find_work(Schedule *schedule, Value *const *roots, int count, Nodes *nodes) {
    bool overwrites = find_nodes(schedule, roots, count, nodes);
    if (nodes->count > 1)
        (overwrites ? find_deadlines : put_scalar_results_first)(nodes);
}
