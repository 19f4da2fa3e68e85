/* The graph of pending work: values, the nodes that will compute them, and the buffers through
 * which a script reaches them.
 *
 * A value is a run of bytes that never changes. It is either stored in a block of memory, or is the
 * pending output of a node. A node reads values, never buffers, so its result is the same whenever
 * it is computed. A write does not change a value either. It is a node that gives a new value from
 * the old one, and the buffer then holds the new. Whether the two can share a block is for the
 * scheduler to find. Values are counted, and a node lasts until all its outputs are stored or
 * dropped. */
#ifndef GPUOPS_GRAPH_GRAPH_H
#define GPUOPS_GRAPH_GRAPH_H

#include "graph/context.h"

typedef struct Node Node;
typedef struct Input Input;

typedef struct Value {
    int refs;
    int buffers; /* how many of those references are buffers' */
    DeviceState *state;
    size_t bytes;
    Block *block;   /* NULL while pending */
    Input *readers; /* the pending nodes' inputs that name it, oldest first */

    /* While it is pending. Unless its node overwrites another value, it is contiguous. */
    Node *node; /* NULL once stored */
    const Dtype *dtype;
    int output;        /* which of the node's it is */
    bool pinned;       /* it will take the place of a value whose address others know */
    uint8_t skew;      /* if so: how far that address is past a multiple of DEVICE_ALIGNMENT */
    bool wanted_again; /* if it is computed, it should be stored too */
    bool is_viewed;    /* some reader does not take its elements in step */
    char *host;        /* or NULL: mapped memory to write it to, in which case it stays pending */

    struct CheckedIndices *checked; /* owned: see ops/indices.c */
    uint64_t stamp;                 /* of the last walk or schedule that reached it */
    int place;                      /* in the lists of the last structure that had it */
    int uses;                       /* by the nodes of that structure */
    struct Slot *slot;              /* its record in that schedule */
} Value;

typedef enum { WITHDRAWN_BY_CALL, WITHDRAWN_BY_CAPTURE, WITHDRAWN_BY_FAILURE } Withdrawal;

/* The identity of an array's memory, which its views share. */
typedef struct Buffer {
    int refs;
    Value *value; /* NULL once withdrawn */
    Context *context;
    int64_t number; /* in the order of making */
    Site site;      /* if a compiled call made it */
    TraceTag trace;
    Withdrawal withdrawal;
    bool is_result, is_marked; /* the call that made it returned it, or gave it to gpu.eval */
    bool is_held_by_call, is_noted_by_capture;
    bool is_index_record; /* see bad_indices.h */
    struct Buffer *prev, *next;
    struct Buffer *prev_written, *next_written; /* NULL unless it is in the context's list */
} Buffer;

typedef enum {
    INPUT_ARRAY, /* an element for each of the node's */
    INPUT_SCALAR,
    INPUT_POSITION, /* an integer that grows evenly along each axis, and takes no memory */
    INPUT_GATHERED, /* an array with one more stride, for the position that a gather finds */
    INPUT_TARGET,   /* the part of a value that a result overwrites; or, with no value, nothing */
    /* These take an array whole, for the op to index by hand. */
    INPUT_POINTER,
    INPUT_RAW_CONTIGUOUS,
    INPUT_RAW_STRIDED,
    INPUT_RAW_SHAPED, /* CuPy's CArray */
    INPUT_ADDRESS,    /* of a task, and with no layout */
} InputKind;

enum { NO_SUCCESSOR = -1 };

struct Input {
    InputKind kind;
    bool swept; /* a pointer whose element k is read for the node's element k */
    /* The value is pending, has the node's own shape, and is read element for element. */
    bool in_step;
    int16_t successor;  /* the node's output that the value becomes by being written */
    Value *value;       /* NULL for a scalar or a position */
    const Dtype *dtype; /* of an array, or of a position */
    int64_t offset;     /* in bytes from the start of the value; or the first position */
    union {
        const int64_t *strides; /* along the node's shape */
        const void *scalar;     /* of the port's dtype */
        const Layout *layout;   /* of an array that is taken whole */
    };
    union {
        int64_t length; /* of a join's piece along the join's axis, or of a gathered axis */
        int64_t field;  /* where an address goes among a task's arguments */
    };
    Node *reader;
    Input *prev, *next;
};

/* Bounds on the pending work beneath a node, which deferral.c keeps within limits. */
typedef struct {
    int nodes, large_inputs; /* that one kernel might take in to compute it */
    int depth;               /* the longest chain of nodes */
    size_t source_bytes;     /* of the largest array that its elements are spread from */
} Weight;

enum { MOST_WORK_AREAS = 3 };

/* Work that the scheduler cannot look into: a library's call, or a kernel that is launched by hand.
 * It is given its arguments with the addresses filled in. */
typedef struct {
    StreamWork *work;  /* NULL if the node only gives its output memory */
    uint64_t identity; /* as in a Command */
    const char *name;
    const void *arguments;
    size_t bytes;
    size_t array_bytes;  /* that it is given, for reports */
    int work_area_count; /* of scratch memory */
    struct {
        size_t bytes, field;
    } work_areas[MOST_WORK_AREAS];
} Task;

/* The inputs are those of the op's ports, then the reducer's, then any targets: one for each
 * result. A gather's op takes an index and an extent, and its third input is what it reads. A
 * join's first input is the position along its axis, and the others are its pieces. A task's op has
 * no ports, and its inputs are addresses. An output with no dtype is a token: it has no contents,
 * and asking for it has the node run. */
struct Node {
    const Primitive *primitive;
    Op *op;
    Op *reducer;      /* of a reduction or a scan */
    Op *clamp;        /* of a join: brings a position into a piece */
    const Task *task; /* or NULL */
    Site site;
    uint64_t number;          /* greater than that of any node which it reads */
    AxisSet axes;             /* that are reduced or scanned; or a join's axis */
    bool exclusive;           /* of a scan */
    bool overwrites;          /* some input has a successor */
    bool starts_from_targets; /* their elements are the first values of its results */
    bool is_alias;            /* it stands for an equal node, whose output is its only input */
    bool reads_shared;        /* it is computed from memory that the host can see */
    bool is_constant;         /* in a capture: it gives the same at every replay */
    bool length_varies;       /* of a short reduction: its line has had many other lengths */
    /* The input whose strides fix a reduction's order, or -1 for row-major ones. */
    int leader;
    size_t order_itemsize;
    int input_count, target_count, output_count, pending_outputs;
    Value **outputs;       /* NULL where stored or dropped */
    uint64_t computations; /* by kernels that did not store it */
    Weight weight;
    uint64_t stamp; /* of the last walk that reached it */
    int place;      /* in the list of the last structure that had it */
    size_t bytes;   /* of this record */
    char *room;     /* the part of it that node_take_room has not given out */
    Node *next_dead;
    Shape shape; /* of the elements that the op runs on */
    Input inputs[];
};

/* Values and buffers --------------------------------------------------------------------------- */

/* A value with one reference, which owns the block. */
Status value_of_block(Context *context, DeviceState *state, Block *block, size_t bytes,
                      Value **value);

/* A stored value with one reference, and undefined contents. May give STATUS_COLLECT. */
Status value_allocate(Context *context, DeviceState *state, size_t bytes, Value **value);

void value_release(Context *context, Value *value);

/* Hands a pending value its computed contents. The caller must hold a reference to it. */
void value_store(Context *context, Value *value, Block *block);

/* About how long a launch takes that only writes the value. */
static inline double value_storing_seconds(const Value *value) {
    const Limits *limits = &value->state->device->limits;
    return limits->launch_seconds + 2 * (double)value->bytes / limits->bytes_per_second;
}

/* Others can reach its memory, so outside a compiled call no pending node may read it, and writes
 * to it cannot wait. */
static inline bool value_is_shared(const Value *value) {
    return value->block && value->block->shared;
}

/* Whether the host or a capture knows the block's address, so that writes must go there. */
static inline bool block_is_pinned(const Context *context, const Block *block) {
    return block->shared || (context->capture ? !block->is_constant : block->holders > 1);
}

static inline bool value_is_pinned(const Context *context, const Value *value) {
    return value->block ? block_is_pinned(context, value->block) : value->pinned;
}

/* How far its address is, or will be, past a multiple of DEVICE_ALIGNMENT. */
static inline uint8_t value_skew(const Value *value) {
    if (value->block)
        return (uint8_t)((uintptr_t)value->block->address % DEVICE_ALIGNMENT);
    return value->pinned ? value->skew : 0;
}

/* In a capture: whether it comes of numbers and lists alone, so that it can be computed at once. */
static inline bool value_is_constant(const Context *context, const Value *value) {
    const Node *node = value->node;
    return node ? node->is_constant && node->number >= context->call.first_constant_node
                : value->block->is_constant;
}

/* Takes over the caller's reference to the value, even on failure. */
Status buffer_create(Context *context, Value *value, Buffer **buffer);
void buffer_release(Buffer *buffer);

/* A buffer of zeros that counts as older than any call or capture, even one that is open. May give
 * STATUS_COLLECT. */
Status buffer_create_lasting(Context *context, DeviceState *state, size_t bytes, Buffer **buffer);

static inline bool buffer_is_dependent(const Buffer *buffer) {
    return trace_is_visible(&buffer->context->traces, buffer->trace) && !buffer->trace.is_constant;
}

/* For a buffer that is about to be written: no checkpoint could compute its new contents. */
static inline void buffer_forget_recipe(Buffer *buffer) {
    if (buffer->trace.is_constant)
        buffer->trace = (TraceTag){0};
}

/* Takes over the caller's reference to `value`. The old one stays with its readers. */
void buffer_replace(Buffer *buffer, Value *value);

/* Takes its value away, so that its arrays fail array_check. */
void buffer_withdraw(Buffer *buffer, Withdrawal why);

/* Gives a buffer whose memory is pinned its stored value back. */
void buffer_drop_pending_writes(Buffer *buffer);

/* Puts the buffer on the context's list of those with deferred writes, or takes it off. */
void buffer_set_written(Buffer *buffer, bool written);

/* Nodes ---------------------------------------------------------------------------------------- */

typedef struct {
    const Primitive *primitive;
    DeviceState *state;
    const Shape *shape;
    int input_count, output_count;
    size_t room_bytes; /* for the inputs' strides, scalars and layouts, each in whole words */
} NodeOutline;

/* Starts a node. The caller fills in its inputs and its outputs' sizes, and then either links it
 * into the graph or discards it. */
Status node_begin(Context *context, const NodeOutline *outline, Node **node);
void node_discard(Context *context, Node *node);

/* The caller then has one reference to each output. */
void node_link(Context *context, Node *node);

static inline size_t in_whole_words(size_t bytes) {
    return (bytes + sizeof(int64_t) - 1) & ~(sizeof(int64_t) - 1);
}

static inline void *node_take_room(Node *node, size_t bytes) {
    void *room = node->room;
    node->room += in_whole_words(bytes);
    return room;
}

/* Whether two nodes give the same values. */
bool node_equals(const Node *a, const Node *b);

/* What an array that is taken whole takes among a kernel's scalars. */
static inline size_t whole_array_bytes(InputKind kind, int ndim) {
    size_t axes = ndim > 0 ? (size_t)ndim : 1;
    return kind == INPUT_POINTER          ? offsetof(GpuopsRawLayout, size)
           : kind == INPUT_RAW_CONTIGUOUS ? offsetof(GpuopsRawLayout, ndim)
           : kind == INPUT_RAW_SHAPED ? offsetof(GpuopsRawLayout, ndim) + 2 * axes * sizeof(int64_t)
                                      : sizeof(GpuopsRawLayout);
}

static inline bool input_is_whole(const Input *input) {
    return input->kind >= INPUT_POINTER;
}

static inline Node *input_pending(const Input *input) {
    return input->value ? input->value->node : NULL;
}

/* What the input's value becomes by being written. NULL if it is not, or if nothing wants that. */
static inline Value *input_successor(const Input *input) {
    return input->successor == NO_SUCCESSOR ? NULL : input->reader->outputs[input->successor];
}

static inline const Op *node_last_op(const Node *node) {
    return node->reducer ? node->reducer : node->op;
}

static inline const Port *node_port(const Node *node, int input) {
    int own = node->op->is.input_count;
    return input < own ? &node->op->is.ports[input] : &node->reducer->is.ports[input - own];
}

/* The target of one of the node's results, or NULL. */
static inline const Input *node_target(const Node *node, int result) {
    if (node->target_count == 0)
        return NULL;
    const Input *target = &node->inputs[node->input_count - node->target_count + result];
    return target->value ? target : NULL;
}

/* The axes that the node's outputs lack. */
static inline AxisSet node_reduced_axes(const Node *node) {
    return node->primitive->method == METHOD_REDUCE ? node->axes : 0;
}

/* The product of the extents of `axes`. */
int64_t node_size_along(const Node *node, AxisSet axes);

static inline int64_t node_output_size(const Node *node) {
    return node_size_along(node, ~node_reduced_axes(node));
}

/* The node's shape, with an extent of 1 along reduced axes. */
static inline Shape node_output_shape(const Node *node) {
    Shape shape = node->shape;
    for (int axis = 0; axis < shape.ndim; axis++)
        shape.extent[axis] = node_reduced_axes(node) >> axis & 1 ? 1 : shape.extent[axis];
    return shape;
}

static inline size_t node_output_bytes(const Node *node) {
    size_t bytes = 0;
    for (int k = 0; k < node->output_count; k++)
        bytes += node->outputs[k] ? node->outputs[k]->bytes : 0;
    return bytes;
}

static inline int node_join_axis(const Node *node) {
    return __builtin_ctz(node->axes);
}

/* A gather's inputs. */
enum { GATHER_INDEX, GATHER_EXTENT, GATHER_SOURCE, GATHER_INPUTS };

/* The strides of a contiguous output along the node's shape. They are 0 along reduced axes. */
void node_output_strides(const Node *node, size_t itemsize, int64_t *strides);

#endif
