/* The scheduler. Given the values that must exist afterwards, it decides which kernels compute
 * them: what is computed inside its readers, what is stored, what shares a kernel, and which
 * results take over the memory of values that nothing needs any more.
 *
 * It knows nothing of scripts. Any reference to a value from outside the work at hand means that
 * the value may be wanted later, and so must stay readable. */
#ifndef GPUOPS_SCHEDULE_SCHEDULE_H
#define GPUOPS_SCHEDULE_SCHEDULE_H

#include "graph/graph.h"

typedef struct Schedule Schedule;

typedef enum {
    SCHEDULE_FUSED,
    SCHEDULE_UNFUSED, /* a kernel for each node */
    /* The roots' own nodes, as if their inputs were stored. This can be surveyed, but not run. */
    SCHEDULE_ROOTS_ALONE,
} ScheduleMode;

/* Which kernels a schedule uses. kernel/general.h describes the general ones. */
typedef enum {
    KERNELS_EXACT,
    KERNELS_AT_HAND, /* a general one wherever the exact one has not been built */
    KERNELS_GENERAL, /* and also every copy that other sizes may need; only to be surveyed */
} KernelChoice;

/* The roots are on one device, and the caller holds them; stored ones are passed over. */
typedef struct {
    Context *context;
    Value *const *roots;
    int count;
    ScheduleMode mode;
    KernelChoice kernels;
} Work;

/* A context has one schedule at a time, which can be surveyed once, before the graph next changes.
 */
Status schedule_make(const Work *work, Schedule **schedule);

void schedule_free(Schedule *schedule);

/* Makes a schedule, launches its steps, and stores their values. A kernel that is not built yet is
 * built if `builds_kernels`; otherwise the run stops there, and *finished is false. May give
 * STATUS_COLLECT. However it ends, the graph is whole, and a new schedule will do what is left. */
Status schedule_run(const Work *work, bool builds_kernels, bool *finished);

/* One launch of a schedule. */
typedef struct {
    Kernel *kernel;
    int nodes;            /* whose work it does, or the parts of a bundle; 0 for a copy */
    int recomputed_nodes; /* those of them that an earlier kernel computed, and did not store */
    int moves;            /* its gathers, and the pieces of its joins */
    bool
        has_stand_in; /* if its kernel is not built once it has been shown, a general one follows */
    bool is_single;   /* it is the general kernel of one operation */
    /* Either `program` and `form` are set, or `bundle` is. */
    const Program *program;
    const PlanForm *form;
    const struct Bundle *bundle;
} ScheduledLaunch;

/* Shows `visit` each launch that a run would make, and changes nothing. */
Status schedule_survey(Schedule *schedule, Status (*visit)(const ScheduledLaunch *, void *),
                       void *argument);

/* Fills in what is needed to build the launch's kernel. The caller frees the source. */
void schedule_describe(const ScheduledLaunch *launch, Device *device, Build *build);

/* Adds a line to the context's explanation, for a library's call or a kernel that is launched by
 * hand. */
void explain_task(Context *context, const char *name, Site site, size_t bytes);

/* What a schedule is spared by fusion. */
typedef struct {
    int launches;
    double bytes; /* of the values that it never stores */
} Savings;

Savings schedule_savings(const Schedule *schedule);

/* What computing a pending value once more would take. */
typedef struct {
    double cost;                /* as the bytes that the device moves in that time */
    uint64_t most_computations; /* of any node that it is computed from */
} Recomputation;

Recomputation schedule_weigh_recomputation(Context *context, const Value *value);

#endif
