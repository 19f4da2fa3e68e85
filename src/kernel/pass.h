/* The part of a program that one trip over the elements computes, and its statements' text. */
#ifndef GPUOPS_KERNEL_PASS_H
#define GPUOPS_KERNEL_PASS_H

#include "kernel/program.h"

typedef struct {
    const Program *program;
    const Step *reducer; /* that it feeds, or NULL */
    bool simt;
    bool uses_step[MAX_STEPS], uses_operand[MAX_OPERANDS];
} Pass;

/* The pass that feeds a row reduction; for NULL, the one that writes the program's results. */
void pass_init(Pass *pass, const Program *program, const Step *row_reducer, bool simt);

/* Whether each element goes to `_accumulate` as it is computed, rather than to `mapped`. That saves
 * a host thread a loop. */
static inline bool pass_accumulates(const Pass *pass) {
    return pass->reducer && !pass->simt && !pass->program->scans;
}

/* The statements that take a thread's lanes from its loaded operands to its results. */
void pass_print_body(const Pass *pass, Text *out);

/* One lane of `ref`, as `dtype` if that is not NULL. */
void pass_print_lane(const Program *program, Ref ref, const Dtype *dtype, Text *out);

/* The step's inputs, with commas between. */
void pass_print_arguments(const Program *program, const Step *step, Text *out);

#endif
