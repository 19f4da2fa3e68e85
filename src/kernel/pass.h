/* The part of a program that one trip over the elements computes, and its statements' text.
 *
 * A map has one pass. A program that reduces has a pass for each group of reductions that do not
 * depend on one another, perhaps a last one that writes elements, and a finishing pass, which goes
 * over the totals and writes what follows from them. */
#ifndef GPUOPS_KERNEL_PASS_H
#define GPUOPS_KERNEL_PASS_H

#include "kernel/plan.h"

/* Those that reduce are numbered from 0. */
enum { PASS_LAST = -1, PASS_FINISHING = -2 };

typedef struct {
    const Program *program;
    const PlanForm *form;
    int number;
    bool simt;
    int reduction_count;
    const Instruction *reductions[MAX_INSTRUCTIONS]; /* that it feeds */
    bool uses_instruction[MAX_INSTRUCTIONS], uses_operand[MAX_OPERANDS];
} Pass;

void pass_init(Pass *pass, const Program *program, const PlanForm *form, int number);

/* Whether each element goes to `_run` as it is computed, rather than to `mapped`. That saves a host
 * thread a loop. */
static inline bool pass_accumulates(const Pass *pass) {
    return pass->reduction_count > 0 && !pass->simt && !pass->program->scans;
}

/* Whether a host's pass only feeds loaded elements to one built-in reduction. Its loop is short
 * enough to unroll, and its positions past the end of a row are never used. */
bool pass_is_bare(const Pass *pass);

/* The statements that take a thread's lanes from its loaded operands to its results. */
void pass_print_body(const Pass *pass, Text *out);

/* One lane of `ref`, as `dtype` if that is not NULL. */
void pass_print_lane(const Program *program, Ref ref, const Dtype *dtype, Text *out);

/* The reducer of a reduction or a fold, as an expression. */
void pass_print_reducer(const Program *program, const Instruction *reduction, Text *out);

#endif
