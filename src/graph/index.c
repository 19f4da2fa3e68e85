#include "graph/index.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Each loop costs a kernel a division, so they are split only while there are few. */
enum { MOST_LOOPS_TO_SPLIT = 6 };

/* Domains -------------------------------------------------------------------------------------- */

void domain_init(Domain *domain, Arena *arena) {
    domain->arena = arena;
    domain->variables = NULL;
    domain->variable_count = domain->capacity = domain->loop_count = 0;
    domain->computed = domain->split = domain->reduced = 0;
}

static int add_variable(Domain *domain, int64_t extent, const void *origin) {
    assert(domain->variable_count < MAX_VARIABLES);
    if (domain->variable_count == domain->capacity) {
        domain->capacity = domain->capacity > 0 ? 4 * domain->capacity : 4;
        Variable *larger = arena_take(domain->arena, (size_t)domain->capacity * sizeof *larger);
        for (int k = 0; k < domain->variable_count; k++)
            larger[k] = domain->variables[k];
        domain->variables = larger;
    }
    domain->variables[domain->variable_count] = (Variable){.extent = extent, .origin = origin};
    return domain->variable_count++;
}

int domain_add_loop(Domain *domain, int64_t extent) {
    assert(domain->loop_count < MAX_DIMS);
    int variable = add_variable(domain, extent, NULL);
    domain->loops[domain->loop_count++] = (uint8_t)variable;
    return variable;
}

int domain_add_computed(Domain *domain, int64_t extent, const void *origin) {
    int variable = add_variable(domain, extent, origin);
    domain->computed |= variable_bit(variable);
    return variable;
}

VariableSet domain_loops(const Domain *domain) {
    VariableSet loops = 0;
    for (int k = 0; k < domain->loop_count; k++)
        loops |= variable_bit(domain->loops[k]);
    return loops;
}

int64_t domain_size(const Domain *domain, VariableSet variables) {
    int64_t size = 1;
    while (variables)
        size *= domain->variables[variable_take(&variables)].extent;
    return size;
}

/* The elements are still met in the same order. */
static void split_loop(Domain *domain, int variable, int64_t inner_extent) {
    int outer = add_variable(domain, domain->variables[variable].extent / inner_extent, NULL);
    int inner = add_variable(domain, inner_extent, NULL);
    domain->variables[variable].outer = (uint8_t)outer;
    domain->split |= variable_bit(variable);
    if (domain->reduced & variable_bit(variable))
        domain->reduced ^= variable_bit(variable) | variable_bit(outer) | variable_bit(inner);
    int at = domain->loop_count++;
    for (; domain->loops[at - 1] != variable; at--)
        domain->loops[at] = domain->loops[at - 1];
    domain->loops[at - 1] = (uint8_t)outer;
    domain->loops[at] = (uint8_t)inner;
}

/* Sums ----------------------------------------------------------------------------------------- */

void sum_add_variable(const Domain *domain, Sum *sum, int variable, int64_t coefficient) {
    VariableSet bit = variable_bit(variable);
    if (domain->split & bit) {
        int outer = domain->variables[variable].outer;
        sum_add_variable(domain, sum, outer, coefficient * domain->variables[outer + 1].extent);
        sum_add_variable(domain, sum, outer + 1, coefficient);
        return;
    }
    if (sum->uses & bit)
        coefficient += sum->coefficient[variable];
    sum->coefficient[variable] = coefficient;
    sum->uses = coefficient != 0 ? sum->uses | bit : sum->uses & ~bit;
}

static void sum_add(const Domain *domain, Sum *sum, const PackedSum *term, int64_t scale) {
    if (!term || scale == 0)
        return;
    sum->constant += term->constant * scale;
    const int64_t *coefficient = term->coefficients;
    for (VariableSet left = term->uses; left;)
        sum_add_variable(domain, sum, variable_take(&left), *coefficient++ * scale);
}

void sum_add_offset(const Domain *domain, Sum *sum, const Index *index, const int64_t *strides) {
    for (int axis = 0; axis < index->ndim; axis++)
        sum_add(domain, sum, index->axis[axis], strides[axis]);
}

bool sum_equals(const Sum *a, const Sum *b) {
    if (a->constant != b->constant || a->uses != b->uses)
        return false;
    for (VariableSet left = a->uses; left;) {
        int variable = variable_take(&left);
        if (a->coefficient[variable] != b->coefficient[variable])
            return false;
    }
    return true;
}

static const PackedSum *sum_pack(const Domain *domain, const Sum *sum) {
    size_t terms = (size_t)__builtin_popcountll(sum->uses);
    PackedSum *packed = arena_take(domain->arena, sizeof *packed + terms * sizeof(int64_t));
    packed->constant = sum->constant;
    packed->uses = sum->uses;
    int64_t *coefficient = packed->coefficients;
    for (VariableSet left = sum->uses; left;)
        *coefficient++ = sum->coefficient[variable_take(&left)];
    return packed;
}

Span sum_range(const Domain *domain, const Sum *sum) {
    Span range = {sum->constant, sum->constant + 1};
    for (VariableSet left = sum->uses; left;) {
        int variable = variable_take(&left);
        int64_t reach = sum->coefficient[variable] * (domain->variables[variable].extent - 1);
        *(reach < 0 ? &range.first : &range.end) += reach;
    }
    return range;
}

bool sum_counts_once(const Domain *domain, const Sum *sum, int64_t size) {
    if (sum->uses & domain->computed)
        return false;
    /* Like the digits of a number, each loop must step over all that the faster ones count. */
    int64_t counted = 1;
    for (VariableSet unused = sum->uses; unused;) {
        VariableSet candidates = unused;
        int next = variable_take(&candidates);
        while (llabs(sum->coefficient[next]) != counted && candidates)
            next = variable_take(&candidates);
        if (llabs(sum->coefficient[next]) != counted)
            return false;
        counted *= domain->variables[next].extent;
        unused &= ~variable_bit(next);
    }
    return counted == size && sum_range(domain, sum).first == 0;
}

bool sum_divide_exactly(Sum *sum, int64_t divisor) {
    bool exact = sum->constant % divisor == 0;
    sum->constant /= divisor;
    for (VariableSet left = sum->uses; left;) {
        int64_t *coefficient = &sum->coefficient[variable_take(&left)];
        exact &= *coefficient % divisor == 0;
        *coefficient /= divisor;
    }
    return exact;
}

/* The terms that are no multiples of the divisor make the remainder, if they never carry. */
static bool divide_without_carry(const Domain *domain, Sum *sum, int64_t divisor, Sum *remainder) {
    sum_start(remainder, sum->constant);
    for (VariableSet left = sum->uses; left;) {
        int variable = variable_take(&left);
        sum_add_variable(domain, remainder, variable, sum->coefficient[variable] % divisor);
    }
    Span range = sum_range(domain, remainder);
    int64_t whole = range.first / divisor - (range.first % divisor < 0);
    if (range.end > (whole + 1) * divisor)
        return false;
    remainder->constant -= whole * divisor;
    sum->constant = whole;
    for (VariableSet left = sum->uses; left;) {
        int variable = variable_take(&left);
        sum->coefficient[variable] /= divisor;
        if (sum->coefficient[variable] == 0)
            sum->uses &= ~variable_bit(variable);
    }
    return true;
}

/* Splits a loop that carries at regular intervals, so that its inner part no longer does. */
static bool split_carrying_loop(Domain *domain, Sum *sum, int64_t divisor) {
    if (domain->loop_count >= MOST_LOOPS_TO_SPLIT || domain->variable_count > MAX_VARIABLES / 2)
        return false;
    for (VariableSet left = sum->uses & ~domain->computed; left;) {
        int variable = variable_take(&left);
        int64_t coefficient = sum->coefficient[variable], period = divisor / llabs(coefficient);
        int64_t extent = domain->variables[variable].extent;
        if (divisor % coefficient != 0 || period == 1 || extent <= period || extent % period != 0)
            continue;
        split_loop(domain, variable, period);
        sum->uses &= ~variable_bit(variable);
        sum_add_variable(domain, sum, variable, coefficient);
        return true;
    }
    return false;
}

bool sum_divide(Domain *domain, Sum *sum, int64_t divisor, bool may_split, Sum *remainder) {
    assert(divisor > 0 && !(sum->uses & domain->split));
    return divide_without_carry(domain, sum, divisor, remainder) ||
           (may_split && split_carrying_loop(domain, sum, divisor) &&
            divide_without_carry(domain, sum, divisor, remainder));
}

/* Indices -------------------------------------------------------------------------------------- */

Index *index_create(const Domain *domain, int ndim, const Index *from) {
    Index *index = arena_take(domain->arena, sizeof *index + (size_t)ndim * sizeof(PackedSum *));
    index->is_merged = from && from->is_merged;
    index->computed = from ? from->computed : 0;
    index->ndim = ndim;
    for (int axis = 0; axis < ndim; axis++)
        index->axis[axis] = from && axis < from->ndim ? from->axis[axis] : NULL;
    return index;
}

void index_set(const Domain *domain, Index *index, int axis, const Sum *position) {
    index->axis[axis] = sum_pack(domain, position);
    index->computed |= position->uses & domain->computed;
}

void index_set_variable(const Domain *domain, Index *index, int axis, int variable) {
    PackedSum *packed = arena_take(domain->arena, sizeof *packed + sizeof(int64_t));
    packed->constant = 0;
    packed->uses = variable_bit(variable);
    packed->coefficients[0] = 1;
    index->axis[axis] = packed;
    index->computed |= packed->uses & domain->computed;
}

bool index_unravel(Domain *domain, Index *index, Sum *flat, const Shape *shape, const int *axes,
                   int count, AxisSet mergeable) {
    for (int k = 0; k < count; k++) {
        int axis = axes[k];
        int64_t extent = shape->extent[axis];
        Sum position;
        while (k + 1 < count &&
               !sum_divide(domain, flat, extent, !(mergeable >> k & 1), &position)) {
            if (!(mergeable >> k & 1))
                return false;
            extent *= shape->extent[axes[++k]];
            index->is_merged = true;
        }
        index_set(domain, index, axis, k + 1 < count ? &position : flat);
    }
    return true;
}
