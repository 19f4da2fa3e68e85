/* What a schedule is made of, for the files of this folder.
 *
 * A step is one kernel's work, in one nest of loops. An instance is a node that a step computes at
 * some index of those loops, and a request is an instance's need for one of its inputs. A request
 * is met by another instance in the same step, or else by a load. A slot is the schedule's record
 * of one value.
 *
 * Steps are made from the last to the first, so a step of higher rank runs sooner. */
#ifndef GPUOPS_SCHEDULE_STEPS_H
#define GPUOPS_SCHEDULE_STEPS_H

#include "graph/index.h"
#include "schedule/schedule.h"

typedef struct Slot Slot;
typedef struct Step Step;
typedef struct Instance Instance;
typedef struct Lowered Lowered;

/* A rank that comes after every step's. */
enum { AFTER_THE_LAST = -1 };

/* Upper bounds on what a step's program holds. */
typedef struct {
    int instructions, arguments, operands, walks, scalar_bytes, variables;
} Size;

typedef struct Request {
    struct Request *next; /* for the same value */
    Step *step;
    const Input *input;
    const Index *at; /* of the reader */
    bool in_loop;    /* a reduction of the step needs it for each element */
    bool has_key, has_own_walk;
    /* The offset's constant. With `walk_hash`, it tells most offsets apart. */
    int64_t first;
    uint64_t walk_hash; /* of the offset's coefficients for the loops */
    const Index *index; /* where it reads a pending value's node, once that has been worked out */
    Instance *instance; /* that meets it; NULL for a load */
    Ref ref;            /* in the step's program, once it is lowered */
} Request;

struct Instance {
    Instance *next; /* in its step */
    Node *node;
    const Index *at;
    bool is_repeated; /* the node has other instances */
    /* For a reduction: the instances of its op. There is one if the step loops over the elements,
     * and one for each element if the reduction is unrolled. */
    bool is_unrolled;
    uint8_t element_count, fold_lanes, fold_team;
    Instance **elements;
    const Index *piece_number; /* of a join: its position counts pieces, at this index */
    Ref ref;
    Request *requests[]; /* for each of the node's inputs; NULL where it needs none */
};

/* What a domain's computed variable is: an op of a request and an extent. */
typedef struct {
    Op *op;
    Request *argument;
} Origin;

/* A step puts a result, or a piece of a join, into a value. */
typedef struct Write {
    struct Write *next;
    Slot *slot;
    const Node *node;
    const Index *at;
    const Input *target; /* NULL where the value is contiguous */
    Instance *instance;
    int result;
    Request *piece;      /* instead of an instance */
    int64_t piece_start; /* along the join's axis */
} Write;

/* A step makes `successor` by writing over part of `old`. */
typedef struct Overwrite {
    struct Overwrite *next;
    Step *step;
    Slot *old, *successor;
    size_t covered_bytes;    /* that the writes are sure to set */
    const Write *only_write; /* NULL if there are several, or the op writes by hand */
} Overwrite;

struct Slot {
    Value *value;
    Request *requests;
    bool keeps_its_place; /* in the order of placing: see work.c */
    bool is_root;
    int other_refs;      /* not from nodes that have been placed */
    int last_use;        /* the rank of the step that frees the last of those nodes */
    int first_whole_use; /* of the first step that needs it in memory, whatever that costs */
    /* `overwriter` is the number of the node that overwrites a small part of this value, or 0.
     * `overwrite` is set once any write to the value has been given a step.
     */
    uint64_t overwriter;
    Overwrite *overwrite;
    /* Of the values that it is computed from and that have an `overwriter`, the first to be
     * written; or NULL. */
    Slot *deadline;
    const Step *counted_by; /* the last step to count it in `reserved` */
    Slot *next_finished;

    /* During a run. In a survey there are addresses, but no new blocks. */
    char *address; /* of its contents; NULL until they have a place */
    Block *block;
    bool is_taken_over; /* a later value has its block */
    Block *own_block;   /* that it was given, and will be stored in */
    Slot *donor;        /* whose block that was, or NULL if it is new */
    Block *donors_copy; /* where the donor's contents were moved, or NULL */
};

/* Why the work of a step's first root goes to memory, and not into its readers. */
typedef enum {
    ENDS_AT_RESULT,
    ENDS_AT_WRITE,
    ENDS_ALONE,
    ENDS_FOR_WHOLE_USE,
    ENDS_BEFORE_WRITE,
    ENDS_FOR_READER,
    ENDS_AT_REDUCTION,
    ENDS_FOR_ROOM,
    ENDS_FOR_COST,
    DOES_NOT_END,
} Ending;

struct Step {
    Step *next; /* to run */
    Schedule *schedule;
    int rank;
    Domain domain;
    Node *first_root;
    Ending ending;
    int root_loops; /* the first variables run over the first root's output */
    int root_count;
    int reserved; /* nodes that its roots are expected to bring; 0 until a second is considered */
    Size size;
    Size tentative; /* what a node that is being placed would add */
    bool takes_producers, takes_roots;

    /* If it loops over a reduction's elements, or a scan's. */
    const Instance *leading_reduction; /* whose order it keeps */
    ReductionOrder order;
    bool order_is_free, suits_one_block, goes_over_twice;
    int reduction_count, accumulator_bytes;

    VariableSet gathered; /* the computed variables that depend on data */
    Instance *instances;
    Instance
        *effect; /* the one whose op has effects, and runs even if nothing is written; or NULL */
    Write *writes;
    Overwrite *overwrites;
    size_t copied_bytes; /* during a run: by the copies that it needs */
    Slot *finished;      /* the values that are whole once it has run */
};

enum { LOWERED_BUFFERS = 8 };

struct Schedule {
    Context *context;
    DeviceState *state;
    const Limits *limits;
    ScheduleMode mode;
    KernelChoice kernels;
    Arena arena;
    uint64_t stamp;
    Step *steps; /* in the order of running */
    int step_count;
    Slot positions; /* holds the requests for positions, which have no value */
    Savings savings;
    Ending ending;           /* of the node that is being stored */
    struct Replays *replays; /* allocated when first needed */
    LIST_OF(char) task_arguments;
    Lowered *buffers[LOWERED_BUFFERS]; /* allocated when first needed */
};

/* All that asks for a node, when its readers have been placed. */
typedef struct {
    Request *requests;
    int request_count, step_count;
    Step *first_step; /* that has a request */
    int last_rank;    /* of such a step */
    /* `turns` counts every turn of the loops around the requests. `evaluations` leaves out a
     * reduction's loops where the element does not depend on them. */
    double evaluations, turns;
} Demand;

static inline Slot *input_slot(const Input *input) {
    return input->value->slot;
}

/* schedule.c ----------------------------------------------------------------------------------- */

/* Gives the context its scheduler's memory, unless it has that. */
Status schedule_create(Context *context);

/* instances.c ---------------------------------------------------------------------------------- */

/* A step whose loops run over the node's output, or over one piece of a join. */
Step *step_create(Schedule *schedule, Node *root, const Shape *shape);

/* The index at which the step's own loops meet each element of `shape`, which must be like the one
 * that the step was made for. NULL if it is not. Axes in `absent` are passed over. */
Index *step_root_index(const Step *step, const Shape *shape, AxisSet absent);

/* Whether the step's program has room for so much more. */
bool step_has_room(const Step *step, Size more);

/* What an instance of the node adds to a step, at most. */
Size instance_size(const Domain *domain, const Node *node, const Index *at);
Size size_add(Size size, Size more, int times);

Request *step_request(Step *step, const Input *input, const Index *at, bool in_loop);

/* The request's offset in bytes, or its position. */
void request_offset(const Request *request, Sum *offset);

/* Works out request->index. False if the request does not read whole elements at sums. */
bool request_locate(Request *request);

/* The number, among the node's outputs in row-major order, of the element at `at`. */
void node_element_number(const Domain *domain, const Node *node, const Index *at, Sum *number);

Instance *instance_create(Step *step, Node *node, const Index *at);

/* Makes the requests for inputs [first, end) of the instance's node. */
void instance_request(Step *step, Instance *instance, int first, int end, bool in_loop);

/* An instance of a map, a gather or a join, with its requests. */
Instance *instance_expand(Step *step, Node *node, const Index *at, bool in_loop);

/* Meets the request by an instance, and no longer by a load. */
void request_meet(Request *request, Instance *instance);

/* The first and last of a join's inputs that are pieces which the index can reach. */
void join_reach(const Domain *domain, const Node *node, const Index *at, int *first, int *last);

/* reductions.c --------------------------------------------------------------------------------- */

typedef enum { REDUCTION_CANNOT, REDUCTION_LOOPED, REDUCTION_UNROLLED } ReductionForm;

/* How the step could compute the reduction's totals at `at`. `is_alone` says that nothing else in
 * the step, or in any other, asks for them. */
ReductionForm reduction_choose_form(Step *step, Node *node, const Index *at, bool in_loop,
                                    bool is_alone);

/* Whether a step that is only a map so far could also give the reduction's one total, in the same
 * pass over what they both read. */
bool reduction_can_ride(Step *step, const Node *node, const Index *at);

Size reduction_size(const Domain *domain, const Node *node, const Index *at, ReductionForm form);

/* An instance of a reduction, in a form that the step can take, or of a scan. */
Instance *reduction_expand(Step *step, Node *node, const Index *at, bool in_loop,
                           ReductionForm form);

/* Whether a kernel could compute the reduction and then go over its elements again. */
bool reduction_suits_rows(const Schedule *schedule, const Node *node);

/* The strides that fix the order of a reduction or a scan. `room` may be used for them. */
const int64_t *reduction_order_strides(const Node *node, int64_t room[MAX_DIMS]);

/* cost.c --------------------------------------------------------------------------------------- */

/* Whether computing the node for each request takes less time than storing it once. */
bool is_cheaper_inside_readers(Schedule *schedule, Node *node, const Demand *demand);

/* How many nodes a kernel would take in along with this one, itself included. */
int count_fused_nodes(Context *context, Node *node);

/* The time of a launch, as the bytes that the device moves meanwhile. */
double launch_cost(const Limits *limits);

#endif
