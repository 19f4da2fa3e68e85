#include "graph/held.h"

#include "graph/collection.h"
#include "graph/deferral.h"

enum { MOST_NODES = 1024, MOST_VARIABLES = 12, SMALL_SHARE = 8 };

typedef struct {
    uint64_t stamp;
    int count;
    bool overwrites; /* some of the work does */
    Node *nodes[MOST_NODES];
    size_t largest; /* of the values that the work reads or overwrites */
} Search;

static void reach(Search *search, Node *node) {
    if (node && node->stamp != search->stamp && search->count < MOST_NODES) {
        node->stamp = search->stamp;
        search->nodes[search->count++] = node;
    }
}

static void reach_readers(Search *search, const Value *value) {
    for (const Input *input = value->readers; input && search->count < MOST_NODES;
         input = input->next)
        reach(search, input->reader);
}

static void reach_producers(Search *search) {
    for (int k = 0; k < search->count; k++) {
        const Node *node = search->nodes[k];
        search->overwrites |= node->overwrites;
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
            reach(search, input_pending(input));
            if (input->value && input->value->bytes > search->largest)
                search->largest = input->value->bytes;
        }
    }
}

/* With `all`, the readers of any of the work; otherwise only what follows from overwritten values.
 */
static void reach_dependents(Search *search, bool all) {
    int own = search->count;
    for (int k = 0; k < search->count; k++) {
        const Node *node = search->nodes[k];
        for (int index = 0; node->overwrites && k < own && index < node->input_count; index++)
            if (node->inputs[index].successor != NO_SUCCESSOR)
                reach_readers(search, node->inputs[index].value);
        for (int output = 0; (all || k >= own) && output < node->output_count; output++)
            if (node->outputs[output])
                reach_readers(search, node->outputs[output]);
    }
}

bool held_add_related(Context *context, HeldValues *held, bool adds_variables) {
    Search search;
    search.stamp = ++context->clock;
    search.count = 0;
    search.overwrites = false;
    search.largest = 0;
    for (int k = 0; k < held->count; k++) {
        held->values[k]->stamp = search.stamp;
        reach(&search, held->values[k]->node);
    }
    reach_producers(&search);
    if (!search.overwrites && !adds_variables)
        return false;
    reach_dependents(&search, adds_variables);

    Value *variables[MOST_VARIABLES];
    int variable_count = 0;
    size_t variable_bytes = 0;
    for (int k = 0; k < search.count; k++)
        for (int output = 0; output < search.nodes[k]->output_count; output++) {
            Value *value = search.nodes[k]->outputs[output];
            if (!value || value->buffers == 0 || value->stamp == search.stamp ||
                defer_is_expansion(value))
                continue;
            /* What has served a kernel already is most likely dead. */
            if (search.nodes[k]->computations > 0 && !collector_has_found_all(&context->collector))
                continue;
            if (value->bytes <= search.largest / SMALL_SHARE &&
                held->count < MOST_HELD_VALUES - MOST_VARIABLES) {
                held->values[held->count++] = value;
                continue;
            }
            variable_bytes += value->bytes;
            if (variable_count < MOST_VARIABLES)
                variables[variable_count] = value;
            variable_count++;
        }
    if (!adds_variables || variable_count > MOST_VARIABLES)
        return adds_variables;
    if (held->count + variable_count <= MOST_HELD_VALUES &&
        memory_is_ample(held->values[0]->state, variable_bytes))
        for (int k = 0; k < variable_count; k++)
            held->values[held->count++] = variables[k];
    return false;
}
