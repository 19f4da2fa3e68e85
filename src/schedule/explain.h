/* Describes launches in words, a line for each, while the context has an `explanation`. */
#ifndef GPUOPS_SCHEDULE_EXPLAIN_H
#define GPUOPS_SCHEDULE_EXPLAIN_H

#include "schedule/steps.h"

/* `program` is the step's own, or a copy that the step needs. A program that shares the launch of
 * the one before goes on in its line. */
void explain_program(const Step *step, const Program *program, bool is_copy, bool shares_launch);

/* For a copy that takes no kernel. */
void explain_copy(const Step *step, size_t bytes);

#endif
