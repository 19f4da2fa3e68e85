/* What the planner tells a skeleton at each launch. Compiled as C on the host and as C++ in
 * kernels, so no field is left to a compiler's padding. */
#ifndef GPUOPS_DEVICE_GEOMETRY_H
#define GPUOPS_DEVICE_GEOMETRY_H

/* Divides by `extent` as (high_half(n * multiplier) + n) >> shift, at the kernel's index width. */
typedef struct {
    long long extent;
    unsigned long long multiplier;
    long long shift;
} GpuopsAxis;

/* Memory that the blocks read in turn. Block 0 fetches from `first`, which a later block reads. */
typedef struct {
    long long first, bytes_per_block;
} GpuopsRange;

enum { GPUOPS_LOOKAHEAD_RANGES = 4 };
typedef struct {
    long long blocks; /* those that fetch for a later one */
    long long count;
    GpuopsRange range[GPUOPS_LOOKAHEAD_RANGES];
} GpuopsLookahead;

/* A line is the leading axes, along which lanes run; a chunk is a line's share for one group of
 * threads. */
typedef struct {
    long long blocks, line_length, chunks;
    long long chunks_per_block;
    GpuopsAxis turns_per_line; /* a turn is one chunk, unless the plan says otherwise */
    /* SIMT only. */
    long long lines;
    GpuopsAxis together; /* how many lines take turns; the last group may be short */
    GpuopsLookahead ahead;
} GpuopsMapSchedule;

/* Several small maps in one launch. Each part's parameters lie `offset` bytes from the start of
 * the bundle: its schedule, its geometry, and at the next multiple of 16 its scalars. */
typedef struct {
    short kind, offset;
    int end_block; /* the parts' blocks are numbered in a row */
} GpuopsPart;

enum { GPUOPS_BUNDLE_PARTS = 16 };
typedef struct {
    long long count;
    long long in_order; /* one block runs the parts in turn, so each sees the writes before it */
    GpuopsPart part[GPUOPS_BUNDLE_PARTS];
} GpuopsBundle;

/* Square tiles of axes 0 and 1. */
typedef struct {
    long long tiles, tiles_per_block;
    GpuopsAxis tiles_across, tiles_down;
} GpuopsTileSchedule;

enum { GPUOPS_EARLY_OPERANDS = 8, GPUOPS_LINE_BYTES = 128 };

/* An item is one output, or a run of lanes of them when lanes run along the kept axes. A tile is
 * the items that a block works on together, and its reduction is shared among `splits` blocks. */
typedef struct {
    long long reduced, kept;
    long long tiles, items_per_tile;
    long long team;            /* SIMT: the threads that share an item */
    long long tiles_per_block; /* vector */
    /* SIMT: how much of each operand is fetched into the cache, if the plan fetches early. */
    int early_lines[GPUOPS_EARLY_OPERANDS];
    GpuopsAxis splits;
    void *partials;     /* splits x kept accumulators */
    unsigned *counters; /* for each tile, the splits that are done */
} GpuopsReduceSchedule;

/* A line is the elements that are scanned together. */
typedef struct {
    long long length, lines, exclusive;
    long long lines_per_block;
    /* SIMT only. */
    long long team, tiles; /* for each line */
    long long lead;        /* how far along its line a thread fetches ahead; or 0 */
    GpuopsAxis by_lines;
    unsigned long long *states; /* zeroed: a ticket, then what each tile has published */
} GpuopsScanSchedule;

/* A `raw` parameter that is not contiguous. Axes run from the last to the first. */
enum { GPUOPS_RAW_DIMS = 16 };
typedef struct {
    char *data;
    long long size, ndim;
    long long extents[GPUOPS_RAW_DIMS], strides[GPUOPS_RAW_DIMS];
} GpuopsRawLayout;

/* Accumulators are folded into a total after this many steps, so that no sum is a long chain. */
enum { GPUOPS_RUN_STEPS = 16 };

/* The most items in a tile of a vector reduction. */
enum { GPUOPS_VECTOR_TILE_ITEMS = 8 };

#endif
