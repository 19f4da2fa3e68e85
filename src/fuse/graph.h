/* Buffers, the counted values that they hold, and the pending nodes that will compute some.
 *
 * A pending node refers to values, never to buffers, and a value that a node refers to is never
 * written. So a node's result is the same whenever it is computed. */
#ifndef GPUOPS_FUSE_GRAPH_H
#define GPUOPS_FUSE_GRAPH_H

#include "fuse/array.h"

typedef struct Node Node;
typedef struct Link Link;

typedef struct Value {
    int refs;
    Tenancy *tenancy;
    size_t bytes;
    Block *block;  /* NULL while pending */
    Node *node;    /* NULL once stored. A pending value is contiguous, in its node's shape. */
    int output;    /* which of the node's it is */
    bool buffered; /* whether a buffer holds it */
    bool noted;    /* whether the capture in progress knows that it writes it */
    int guards;    /* library calls that read it in several passes, and so forbid writes */
    Link *readers; /* the pending nodes' links to it, oldest first */
} Value;

/* Others can reach its memory, so it is stored, has no readers, and is never replaced. */
static inline bool value_is_shared(const Value *value) {
    return value->block && value->block->shared;
}

struct Buffer {
    int refs;
    Value *value; /* NULL once withdrawn */
    Context *context;
    Buffer *prev, *next;
};

typedef enum {
    INPUT_ARRAY,
    INPUT_SCALAR,
    INPUT_POSITION,
    /* Ops that run alone may also take an array whole, to index by hand. */
    INPUT_POINTER,
    INPUT_RAW_CONTIGUOUS,
    INPUT_RAW_STRIDED,
} InputKind;

/* One input of an op. */
struct Link {
    InputKind kind;
    bool streamed;          /* as an Input is */
    Value *value;           /* NULL for a scalar or a position */
    const Dtype *dtype;     /* of an array, or of a position */
    int64_t offset;         /* into the value; or the first position */
    const int64_t *strides; /* along the op's shape */
    const void *scalar;     /* of the port's dtype */
    const Layout *layout;   /* of an array taken whole */
    Node *reader;
    Link *prev, *next;
};

/* Upper bounds on what one kernel would hold to compute a node. */
typedef struct {
    int nodes, inputs;
} Weight;

struct Node {
    Op *op;
    /* A row reduction has one: its value has the node's shape with a last extent of 1. */
    Op *reducer;
    size_t order_itemsize;
    /* Not 0 if the value is one element for each row of that length, from a row reduction. A node
     * that broadcasts it along such rows may take it into its own kernel. */
    int64_t row_length;
    int link_count; /* the op's, then the reducer's */
    Device *device;
    Shape shape;
    Value **outputs; /* NULL where stored or dropped */
    int pending_outputs;
    uint64_t computations; /* by kernels that did not store it */
    size_t bytes;          /* of this record */
    Weight weight;
    uint64_t stamp;   /* of the last walk that reached it */
    Ref first_result; /* in that walk's program */
    Node *prev, *next;
    Link links[];
};

/* A stored value with one reference, and undefined contents. */
Status value_create(Context *context, Tenancy *tenancy, size_t bytes, Value **value);
void value_release(Context *context, Value *value);

/* Hands a pending value its computed contents. The caller must hold a reference to it. */
void value_store(Context *context, Value *value, Block *block);

/* Makes the pending nodes that read `from`, which something else holds, read `to`. */
void value_hand_over_readers(Value *from, Value *to);

/* Takes over the caller's reference to the value, even on failure. */
Status buffer_create(Context *context, Value *value, Buffer **buffer);
void buffer_release(Buffer *buffer);

/* Lets go of the value. The buffer's arrays then fail array_check. */
void buffer_withdraw(Buffer *buffer);

/* Takes over the caller's reference to a value of the same size. The old one stays with its
 * readers. */
void buffer_replace(Buffer *buffer, Value *value);

/* As array_create, but safe in the middle of an operation: it stores nothing else. */
Status array_allocate(Context *context, Tenancy *tenancy, const Dtype *dtype, const Shape *shape,
                      bool pitched, Array *result);

/* What a new node starts from; the fields are the node's. */
typedef struct {
    Op *op, *reducer;
    size_t order_itemsize;
    int64_t row_length;
    const Shape *shape;
    const Link *links;
    int link_count;
    Weight weight;
} NodeDraft;

/* Adds a pending node with copies of the links, and gives one reference to each of its outputs. */
Status node_create(Context *context, Tenancy *tenancy, const NodeDraft *draft, Value **outputs);

static inline const Port *node_port(const Op *op, const Op *reducer, int link) {
    return link < op->is.input_count ? &op->is.ports[link]
                                     : &reducer->is.ports[link - op->is.input_count];
}

static inline const Dtype *node_dtype(const Node *node, int output) {
    return op_output(node->reducer ? node->reducer : node->op, output)->dtype;
}

static inline bool node_is_seen(const Node *node) {
    return node->computations > 0;
}

static inline Node *link_pending(const Link *link) {
    return link->value ? link->value->node : NULL;
}

#endif
