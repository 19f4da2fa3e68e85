#include "graph/loss.h"

/* A list through the nodes themselves, since memory may be short. It grows while it is read. */
typedef struct {
    Node *first, **end;
    uint64_t stamp;
} Found;

static void add(Found *found, Node *node) {
    if (!node || node->stamp == found->stamp)
        return;
    node->stamp = found->stamp;
    node->next_dead = NULL;
    *found->end = node;
    found->end = &node->next_dead;
}

static void start(Found *found, Context *context, Value *const *roots, int count) {
    *found = (Found){.end = &found->first, .stamp = ++context->clock};
    for (int k = 0; k < count; k++)
        add(found, roots[k]->node);
}

/* Stamps the stored values that the work reads, and counts its uses of each. One that it writes
 * counts as having no other. */
static uint64_t find_inputs(Context *context, Value *const *roots, int count) {
    Found work;
    start(&work, context, roots, count);
    for (const Node *node = work.first; node; node = node->next_dead)
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
            Value *value = input->value;
            add(&work, input_pending(input));
            if (!value || value->node)
                continue;
            value->uses = (value->stamp == work.stamp ? value->uses : 0) + 1;
            value->stamp = work.stamp;
            if (input->successor != NO_SUCCESSOR && value_is_pinned(context, value))
                value->uses += value->refs;
        }
    return work.stamp;
}

static bool reads_spoiled(const Node *node, uint64_t inputs_stamp) {
    for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
        if (input->value && input->value->stamp == inputs_stamp &&
            input->value->uses >= input->value->refs)
            return true;
    return false;
}

/* Every pending node that matters lies beneath some buffer. */
static Node *find_spoiled(Context *context, uint64_t inputs_stamp) {
    Found all;
    start(&all, context, NULL, 0);
    for (const Buffer *buffer = context->buffers; buffer; buffer = buffer->next)
        add(&all, buffer->value ? buffer->value->node : NULL);
    for (const Node *node = all.first; node; node = node->next_dead)
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
            add(&all, input_pending(input));
    Node *spoiled = NULL;
    for (Node *node = all.first, *next; node; node = next) {
        next = node->next_dead;
        if (reads_spoiled(node, inputs_stamp)) {
            node->next_dead = spoiled;
            spoiled = node;
        }
    }
    return spoiled;
}

void loss_withdraw_dependents(Context *context, Value *const *roots, int count) {
    Node *spoiled = find_spoiled(context, find_inputs(context, roots, count));
    Found lost;
    start(&lost, context, NULL, 0);
    for (Node *next; spoiled; spoiled = next) {
        next = spoiled->next_dead;
        add(&lost, spoiled);
    }
    for (int k = 0; k < count; k++)
        add(&lost, roots[k]->node);
    for (const Node *node = lost.first; node; node = node->next_dead)
        for (int k = 0; k < node->output_count; k++)
            for (const Input *input = node->outputs[k] ? node->outputs[k]->readers : NULL; input;
                 input = input->next)
                add(&lost, input->reader);
    for (Buffer *buffer = context->buffers; buffer; buffer = buffer->next) {
        const Value *value = buffer->value;
        if (!value || !value->node || value->node->stamp != lost.stamp)
            continue;
        if (value->pinned)
            buffer_drop_pending_writes(buffer);
        else
            buffer_withdraw(buffer, WITHDRAWN_BY_FAILURE);
    }
}
