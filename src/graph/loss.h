/* What becomes of arrays when launches stop halfway. Some may have overwritten values that the
 * others still needed, so the work can neither be finished nor started again. */
#ifndef GPUOPS_GRAPH_LOSS_H
#define GPUOPS_GRAPH_LOSS_H

#include "graph/graph.h"

/* Withdraws the arrays that depend on those of the roots that are pending, or on memory which their
 * work may have overwritten. One whose address others know keeps whatever its memory holds. */
void loss_withdraw_dependents(Context *context, Value *const *roots, int count);

#endif
