/* A kernel that a user builds from strings, and its variants: one per set of argument types. */
#ifndef GPUOPS_USER_KERNEL_H
#define GPUOPS_USER_KERNEL_H

#include "kernel/op.h"
#include "user/signature.h"

/* NULL where not given. The strings must outlive the kernel. */
typedef struct {
    const char *name, *preamble;
    const char *in_params, *out_params; /* value style */
    const char *arguments, *dtype_out;  /* pointer style */
    const char *operation, *loop_prep, *after_loop;
    const char *map_expr, *reduce_expr, *post_map_expr, *neutral, *reduce_type;
    const char *dtype, *scan_expr; /* a scan */
    /* Connected transformations: statements that declare the variables of connected outputs, that
     * give connected inputs their values, and that pass connected outputs on. */
    const char *locals, *prologue, *epilogue;
    const char *result; /* the local that was a reduction's only output */
    const char *options[MAX_OPTIONS];
    int option_count;
    bool keep, unfused;
    bool pure;    /* its author says that it has no effects */
    bool trusted; /* it is the Lua library's, and has effects only if it writes by hand */
} UserText;

/* Every piece that is C++, the preamble first. Some are NULL. */
enum { TEXT_PIECES = 12 };
void user_text_list_pieces(const UserText *text, const char *pieces[TEXT_PIECES]);

typedef enum {
    ARGUMENT_ABSENT, /* an output that is not given */
    ARGUMENT_ARRAY,  /* contiguous, or any array for a parameter that broadcasts */
    ARGUMENT_STRIDED,
    ARGUMENT_TYPED_SCALAR,
    ARGUMENT_WEAK_SCALAR, /* its dtype is the one that it would have alone */
    ARGUMENT_TABLE,       /* a record's fields; it has no dtype of its own */
    ARGUMENT_TEXTURE,
} ArgumentKind;

typedef struct {
    ArgumentKind kind;
    const Dtype *dtype;
    int ndim; /* of a raw array, in a kernel with USES_RAW_SHAPES; otherwise 0 */
} ArgumentType;

/* How many axes a call has, and how many a reduction keeps. Both are 0 without USES_AXES. */
typedef struct {
    int all, kept;
} Ranks;

/* What feeds an op's input: a parameter's number, or one of these. */
enum {
    FEED_LENGTH = -1,
    FEED_POSITION = -2,
    FEED_OUTPUT_COUNT = -3, /* of a reduction */
    FEED_OUTPUT_POSITION = -4,
    FEED_FIRST_EXTENT = -5, /* the others count down from it, with a reduction's kept axes last */
};

/* What the text needs, beyond its parameters, `n` and `i`. See counters.h. */
enum {
    USES_RAW_SHAPES = 1,
    USES_AXES = 2,            /* positions along each axis */
    USES_OUTPUT_COUNT = 4,    /* of a reduction */
    USES_PLACES = 8,          /* which output an element goes to */
    USES_FINISHED_PLACE = 16, /* which output post_map_expr makes */
};

typedef struct Variant {
    struct Variant *next;
    ArgumentType arguments[MAX_PARAMETERS];
    Ranks ranks;
    const Dtype *dtypes[MAX_PARAMETERS], *placeholders[MAX_PLACEHOLDERS];
    Op *op;
    Op *reducer; /* or NULL. Its inputs are the first of the op's. */
    int feeds[MAX_PORTS];
} Variant;

enum { NO_TYPE = -1 };

/* Start from {0}, and fill in `text`. */
typedef struct {
    UserText text;
    Signature signature;
    int input_count;
    int accumulator_type;                           /* NO_TYPE where reduce_type is not a dtype */
    bool has_effects, indexes_by_hand, is_isolated; /* as its ops are */
    bool uses_position;
    unsigned uses;
    uint64_t indexed_by_i; /* bit k: the text has `name[i]` for pointer parameter k */
    uint64_t swept;        /* likewise, those that are read for every `i` */
    Variant *variants;
} UserKernel;

/* It is a reduction if it has a reduce_expr, and a scan if it has a scan_expr, which then serves as
 * one. */
Status user_kernel_init(UserKernel *kernel, const RecordNames *records);

/* study.c */

/* Takes note of changes to the text or the parameters of a kernel that has no variants. */
void user_kernel_study(UserKernel *kernel);

/* Fails if the kernel plainly has effects. */
Status user_kernel_check_pure(const UserKernel *kernel);

/* About how many additions' time the text takes for each element. */
int user_kernel_work(const UserKernel *kernel);

/* Whether a reduction's reduce_expr calls no function. */
bool user_kernel_combines_plainly(const UserKernel *kernel);

/* Whether the parameter may be given an array: it is neither declared as a scalar, nor named by
 * text that runs once for many elements. */
bool user_kernel_takes_array(const UserKernel *kernel, int parameter);

/* False if no piece of the text names that output, which therefore cannot be written. */
bool user_kernel_may_set(const UserKernel *kernel, int output);

/* `arguments` has one entry for each parameter. NULL for types that the kernel has not seen. */
const Variant *user_kernel_find_variant(const UserKernel *kernel, const ArgumentType *arguments,
                                        Ranks ranks);
/* Fills in `variant`, which must then last as long as the kernel. */
Status user_kernel_add_variant(UserKernel *kernel, const ArgumentType *arguments, Ranks ranks,
                               const RecordNames *records, Variant *variant);

/* The dtype that the given arrays and typed scalars imply for a parameter, or NULL. */
const Dtype *user_kernel_implied_dtype(const UserKernel *kernel, const ArgumentType *arguments,
                                       int parameter);

static inline bool argument_is_array(const ArgumentType *argument) {
    return argument->kind == ARGUMENT_ARRAY || argument->kind == ARGUMENT_STRIDED;
}

static inline bool parameter_is_whole(const Parameter *parameter) {
    return parameter->is_pointer || parameter->is_raw;
}

static inline bool parameter_is_written(const Parameter *parameter) {
    return parameter->is_output ||
           ((parameter->is_pointer || parameter->is_updated) && !parameter->is_const);
}

#endif
