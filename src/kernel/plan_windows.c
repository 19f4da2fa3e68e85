/* Plans the loads of a filter along the fast axis on a GPU.
 *
 * Its operands are slices of one array, each an element or so after the last, and most are not
 * aligned for wide loads. A window is such a group. Its distances are compiled into the kernel,
 * which takes each operand's lanes out of the aligned words around them. The compiler then loads
 * each word once. */
#include "kernel/planner.h"

#include <string.h>

enum {
    /* Each set of distances takes a compile, so it must be a filter, and have much to do. */
    LEAST_OPERANDS = 3,
    LEAST_ELEMENTS = 1 << 16,
    LONGEST_WINDOW = 96,
};

static bool has_aligned_rows(const Program *program, const Plan *plan, int operand, int64_t word) {
    const Operand *subject = &program->operands[operand];
    Access access = plan->form.access[operand];
    int64_t bits = 0;
    for (int axis = 1; axis < plan->form.axes; axis++)
        bits |= plan->strides[axis][operand];
    return subject->role == ROLE_READ && (access == ACCESS_UNIT || access == ACCESS_VECTOR) &&
           word == power_of_two_below(word) && word <= WIDE_ACCESS_BYTES && bits % word == 0;
}

/* How many elements `operand` starts after `leader`, if it could be in that one's window; or -1. */
static int64_t distance(const Program *program, const Plan *plan, int leader, int operand) {
    const Operand *first = &program->operands[leader], *other = &program->operands[operand];
    int64_t bytes = other->address - first->address, itemsize = (int64_t)first->dtype->itemsize;
    bool fits = other->role == ROLE_READ && other->walk == first->walk &&
                other->dtype == first->dtype && plan->form.access[operand] != ACCESS_WINDOW &&
                bytes >= 0 && bytes % itemsize == 0 && bytes < LONGEST_WINDOW * itemsize;
    return fits ? bytes / itemsize : -1;
}

static void open_window(const Program *program, Plan *plan, int leader) {
    int64_t itemsize = (int64_t)program->operands[leader].dtype->itemsize;
    int64_t word = itemsize * plan->form.lanes, count = 0, length = 0;
    if (!has_aligned_rows(program, plan, leader, word))
        return;
    for (int k = 0; k < program->operand_count; k++) {
        if (k != leader && distance(program, plan, k, leader) > 0)
            return;
        count += distance(program, plan, leader, k) >= 0;
        length = greatest(length, distance(program, plan, leader, k) + 1);
    }
    if (count < LEAST_OPERANDS || length > 4 * count)
        return;
    for (int k = 0; k < program->operand_count; k++) {
        int64_t place = distance(program, plan, leader, k);
        if (place < 0)
            continue;
        plan->form.window[k].leader = (uint8_t)leader;
        plan->form.window[k].place =
            (uint8_t)(program->operands[leader].address % word / itemsize + place);
        plan->form.access[k] = ACCESS_WINDOW;
    }
    plan->form.has_windows = true;
}

void plan_windows(const Program *program, Plan *plan) {
    if (program->operand_count <= LEAST_OPERANDS || shape_size(&program->shape) < LEAST_ELEMENTS)
        return;
    memset(plan->form.window, 0, sizeof plan->form.window);
    for (int k = 0; k < program->operand_count; k++)
        open_window(program, plan, k);
}
