/* What the files that place nodes in steps share. schedule.c says how that goes. */
#ifndef GPUOPS_SCHEDULE_PLACING_H
#define GPUOPS_SCHEDULE_PLACING_H

#include "schedule/steps.h"

typedef struct {
    Node **at;
    int count, capacity;
} Nodes;

/* What the readers of a node need of it. */
typedef struct {
    Demand demand;
    Ending ending;  /* why it must be stored, if it must */
    int after_rank; /* a step that stores it must have a higher rank than this */
    int last_use;   /* of any of its outputs */
} Needs;

static inline size_t bytes_written(const Node *node, const Input *target) {
    return (size_t)node_output_size(node) * target->dtype->itemsize;
}

/* work.c */

/* Lists the nodes that the roots are computed from, the newest first, and gives each value a slot.
 */
void find_work(Schedule *schedule, Value *const *roots, int count, Nodes *nodes);

/* schedule.c */

/* Whether a node can be computed more than once, or in a step that was made for another. */
bool can_be_inside(const Node *node);

/* Requests for different outputs of one element share an instance. Returns whether all those of the
 * request's step are for its element, and says whether any of those is in a loop. */
bool is_only_element(const Node *node, const Demand *demand, const Request *request, bool *in_loop);

/* In these, the form matters only for a reduction. */
Size size_in_form(const Step *step, const Node *node, const Index *at, ReductionForm form);

Instance *expand_in_form(Step *step, Node *node, const Index *at, bool in_loop, ReductionForm form);

/* Makes an instance for the request, which also meets the others for the same element. */
Instance *meet_requests(Node *node, const Demand *demand, Request *request, ReductionForm form);

/* stores.c */

/* Finds or makes the steps that put the node's outputs in memory, and returns the last to run. */
Step *store_node(Schedule *schedule, Node *node, const Needs *needs);

/* For a reduction that can ride along with a map: see reduction_can_ride. Otherwise NULL. */
Step *store_riding(Schedule *schedule, Node *node, const Needs *needs);

#endif
