/* Index maps: where, in a kernel's loops, each element of a node is wanted.
 *
 * A kernel's domain is a nest of loops, each with a variable that counts from 0. Any view of an
 * array finds its element at a constant plus a multiple of each variable, so views compose by
 * arithmetic on such sums. A position that the kernel must compute, such as a gathered or a wrapped
 * one, is one more variable, of which only the range is known. */
#ifndef GPUOPS_GRAPH_INDEX_H
#define GPUOPS_GRAPH_INDEX_H

#include "array/layout.h"
#include "base/arena.h"

enum { MAX_VARIABLES = 64 };

/* Bit k is variable k. */
typedef uint64_t VariableSet;

static inline VariableSet variable_bit(int variable) {
    return UINT64_C(1) << variable;
}

/* Removes the lowest variable from a set that is not empty, and returns it. */
static inline int variable_take(VariableSet *set) {
    int variable = __builtin_ctzll(*set);
    *set &= *set - 1;
    return variable;
}

typedef struct {
    int64_t extent;     /* it runs from 0 to extent - 1 */
    uint8_t outer;      /* of a loop that has been split: its inner loop is the next variable */
    const void *origin; /* of a computed variable: what the domain's owner needs to compute it */
} Variable;

typedef struct {
    Arena *arena;
    Variable *variables;
    int variable_count, capacity;
    VariableSet computed, split, reduced;
    int loop_count;
    uint8_t
        loops[MAX_DIMS]; /* the variables of the loops that are not split, the outermost first */
} Domain;

/* A constant plus a multiple of each variable in `uses`. Other coefficients are undefined. */
typedef struct {
    int64_t constant;
    VariableSet uses;
    int64_t coefficient[MAX_VARIABLES];
} Sum;

/* The same, packed for keeping. */
typedef struct {
    int64_t constant;
    VariableSet uses;
    int64_t coefficients[];
} PackedSum;

/* The position along each of a node's axes; NULL stands for 0. */
typedef struct {
    /* Some axis counts through several that the node reads as one, and so runs past its extent. */
    bool is_merged;
    VariableSet computed; /* those of the domain's that it uses */
    int ndim;
    const PackedSum *axis[];
} Index;

/* Domains. The caller must keep within MAX_VARIABLES, and MAX_DIMS loops. ---------------------- */

void domain_init(Domain *domain, Arena *arena);

/* These return the new variable. A new loop is the innermost. */
int domain_add_loop(Domain *domain, int64_t extent);
int domain_add_computed(Domain *domain, int64_t extent, const void *origin);

/* The loops that are not split. */
VariableSet domain_loops(const Domain *domain);

/* The product of the variables' extents. */
int64_t domain_size(const Domain *domain, VariableSet variables);

/* Sums ----------------------------------------------------------------------------------------- */

static inline void sum_start(Sum *sum, int64_t constant) {
    sum->constant = constant;
    sum->uses = 0;
}

/* A loop that has been split is added as its two parts. */
void sum_add_variable(const Domain *domain, Sum *sum, int variable, int64_t coefficient);

/* Adds the offset of the element at `index`, for these strides. */
void sum_add_offset(const Domain *domain, Sum *sum, const Index *index, const int64_t *strides);

bool sum_equals(const Sum *a, const Sum *b);

/* The least value that the sum takes, and one more than the greatest. */
Span sum_range(const Domain *domain, const Sum *sum);

/* Whether, as its loops run, the sum counts each number below `size` exactly once. */
bool sum_counts_once(const Domain *domain, const Sum *sum, int64_t size);

/* Divides every term by a constant. Returns false if that leaves a remainder, and the sum is then
 * of no use. */
bool sum_divide_exactly(Sum *sum, int64_t divisor);

/* Leaves the quotient in `sum`, if both it and the remainder are sums too. With `may_split`, a loop
 * is split in two where that makes them so. Otherwise returns false, and `sum` keeps its value. */
bool sum_divide(Domain *domain, Sum *sum, int64_t divisor, bool may_split, Sum *remainder);

/* Indices -------------------------------------------------------------------------------------- */

/* With the positions of `from`, or with all zeros for NULL. It may have more axes than `from`. */
Index *index_create(const Domain *domain, int ndim, const Index *from);

void index_set(const Domain *domain, Index *index, int axis, const Sum *position);
void index_set_variable(const Domain *domain, Index *index, int axis, int variable);

/* Sets the positions along `count` of a shape's `axes`, the fastest first, to those of the element
 * that has the number `flat` among them. Bit k of `mergeable` allows axes[k] to count through
 * axes[k + 1] as well. Returns false if they are not sums. */
bool index_unravel(Domain *domain, Index *index, Sum *flat, const Shape *shape, const int *axes,
                   int count, AxisSet mergeable);

#endif
