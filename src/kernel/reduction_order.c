#include "kernel/reduction_order.h"

#include "kernel/planner.h"
#include "runtime/stream.h"

enum {
    /* The most steps that one accumulator takes, in runs of GPUOPS_RUN_STEPS. */
    LONGEST_SHARE = 1024,
    /* With fewer steps than this, a thread has too few loads in flight. */
    SHORTEST_SHARE = 4,
    /* Three devices' worth of blocks end together, whether 3, 4, 6 or 8 fit a multiprocessor. */
    WAVES = 3,
    /* The last block alone combines the splits' totals, while the device idles. */
    MOST_PARTIALS_EACH = 66,
    FEW_PARTIALS_EACH = 8,
    /* Reading more takes so long that the combining hardly counts. */
    BRIEFLY_READ_BYTES = 512 << 20,
    /* Where short rows start in the middle of a cache line, neighbouring tiles read some lines
     * twice. Narrow tiles then stop paying at a smaller size. */
    SHORT_ROW_BYTES = 1024,
    BRIEFLY_READ_RAGGED_BYTES = 160 << 20,
    /* Memory is best read in whole lines, but so little is likely in the cache, where sectors do.
     */
    CACHED_BYTES = 4 << 20,
    SECTOR_BYTES = 32,
    MOST_ACCUMULATOR_BYTES_PER_THREAD = 64,
    /* Rows up to this long are read well enough by one thread each, even without wide loads. */
    LONGEST_ROW_FOR_ONE_THREAD = 8,
    /* One block reads so much in about the time of a launch. */
    SMALL_TILE_BYTES = 128 << 10,
};

static int64_t step_count(const ReductionOrder *order, const ReductionLayout *layout) {
    return order->along ? divide_up(layout->reduced.size, order->lanes) : layout->reduced.size;
}

static bool is_short(const ReductionLayout *layout) {
    return layout->reduced.size <= LONGEST_SHORT_REDUCTION;
}

static int choose_simt_lanes(const ReductionLayout *layout, bool along) {
    const AxisGroup *reduced = &layout->reduced, *kept = &layout->kept;
    int64_t lanes = layout->itemsize > 0 ? lanes_in_wide_access(layout->itemsize) : 1;
    if (!along)
        lanes = least(lanes, power_of_two_below(MOST_ACCUMULATOR_BYTES_PER_THREAD /
                                                (int64_t)layout->accumulator_bytes));
    /* Rows that the lanes do not divide start unaligned, and fewer lanes coalesce better. */
    const AxisGroup *group = along ? reduced : kept;
    bool one_row = along && kept->size == 1 && reduced->row == reduced->size && !is_short(layout);
    return (int)(one_row ? lanes : least(lanes, group->row & -group->row));
}

/* How many threads of a block take neighbouring columns; the others share the steps down them.
 * Where the columns are few, wide tiles would each be split among so many blocks that combining
 * their totals took longer than reading them. */
static int64_t choose_tile_width(const ReductionOrder *order, const ReductionLayout *layout,
                                 int64_t device_threads) {
    double bytes =
        (double)layout->kept.size * (double)layout->reduced.size * (double)layout->itemsize;
    int64_t width = least(power_of_two_above(layout->kept.row / order->lanes), WARP_THREADS);
    int64_t items = greatest(layout->kept.size / order->lanes, 1);
    bool is_cached = bytes <= CACHED_BYTES;
    int64_t narrowest = (is_cached ? SECTOR_BYTES : GPUOPS_LINE_BYTES) /
                        greatest(order->lanes * (int64_t)layout->itemsize, 1);
    int64_t row_bytes = layout->kept.row * (int64_t)layout->itemsize;
    bool is_ragged = row_bytes < SHORT_ROW_BYTES && row_bytes % GPUOPS_LINE_BYTES != 0;
    if (bytes > (is_ragged ? BRIEFLY_READ_RAGGED_BYTES : BRIEFLY_READ_BYTES))
        return width;
    for (; width > greatest(narrowest, 1); width /= 2) {
        int64_t team = order->threads / width;
        int64_t splits =
            least(device_threads / items, layout->reduced.size / SHORTEST_SHARE) / team;
        if (splits <= (is_cached ? 1 : FEW_PARTIALS_EACH * team))
            break;
    }
    return width;
}

static int64_t choose_simt_team(const ReductionOrder *order, const ReductionLayout *layout,
                                int64_t device_threads) {
    int64_t steps = step_count(order, layout);
    if (!order->along)
        return is_short(layout)
                   ? 1
                   : least(order->threads / choose_tile_width(order, layout, device_threads),
                           power_of_two_below(steps / SHORTEST_SHARE));
    int64_t to_coalesce = least(power_of_two_below(steps), order->lanes == 1 ? 8 : 4);
    if (is_short(layout))
        return to_coalesce;
    int64_t to_fill_device =
        least(power_of_two_above(steps),
              power_of_two_below(device_threads / greatest(layout->kept.size, 1)));
    /* With many rows, a thread does better to have three loads in flight than to fill the device.
     */
    if (layout->kept.size >= device_threads / order->threads / 2)
        to_fill_device =
            least(to_fill_device, greatest(power_of_two_below(steps / 3), WARP_THREADS));
    /* A thread that holds its share of a row widens 16-bit floats, so it has room for half as many.
     */
    int64_t share = layout->itemsize == 2 && order->lanes > 4 ? USUAL_SHARE / 2 : USUAL_SHARE;
    int64_t team =
        greatest(power_of_two_above(steps / share), greatest(to_coalesce, to_fill_device));
    return least(team, order->threads);
}

static int64_t choose_simt_splits(const ReductionOrder *order, const ReductionLayout *layout,
                                  const Limits *limits) {
    int64_t device_blocks = (int64_t)limits->processors * RESIDENT_BLOCKS;
    int64_t tiles = greatest(reduction_tiles(order, layout, limits), 1);
    int64_t share = divide_up(step_count(order, layout), order->team);
    int64_t to_fill_device = least(device_blocks / tiles, share / SHORTEST_SHARE);
    /* Several wide totals for each thread, as argmax has down columns, take so many registers that
     * half as many blocks fit, and so long to combine that one wave of those is quickest. */
    if (!order->along && order->lanes > 2 && layout->accumulator_bytes >= WIDE_ACCESS_BYTES)
        to_fill_device = least(device_blocks / 2 / tiles, share / SHORTEST_SHARE);
    else if (to_fill_device > 0 && share / (WAVES * to_fill_device) >= 2 * (int64_t)USUAL_SHARE)
        to_fill_device *= WAVES;
    int64_t to_end_soon =
        greatest((int64_t)MOST_PARTIALS_EACH * order->team, device_blocks / 2 / tiles);
    return greatest(least(to_fill_device, to_end_soon), divide_up(share, LONGEST_SHARE));
}

/* Work that goes over long rows again finds them in the cache only if few are in hand at a time.
 * Narrow loads take longest over a row, so they gain most by a larger team. */
static bool wants_largest_team(const ReductionOrder *order, const ReductionLayout *layout,
                               const Limits *limits) {
    int64_t rows_in_hand = (int64_t)limits->processors * RESIDENT_BLOCKS;
    double bytes_in_hand =
        (double)rows_in_hand * (double)layout->reduced.size * (double)layout->itemsize;
    return order->along && order->lanes == 1 && layout->kept.size >= rows_in_hand &&
           layout->accumulator_bytes <= sizeof(double) &&
           bytes_in_hand > (double)limits->cache_bytes;
}

static ReductionOrder simt_order(const ReductionLayout *layout, const Limits *limits) {
    ReductionOrder order = {.threads = BLOCK_THREADS, .splits = 1};
    order.along = layout->kept.size <= 1 ||
                  (layout->reduced.rank < layout->kept.rank && !layout->prefers_across);
    order.lanes = choose_simt_lanes(layout, order.along);
    if (order.along && order.lanes == 1 && layout->reduced.size <= LONGEST_ROW_FOR_ONE_THREAD)
        order.along = false;
    if (layout->accumulator_bytes > LARGEST_ACCUMULATOR_IN_SHARED_MEMORY)
        order.threads = WARP_THREADS;
    int64_t device_threads = (int64_t)limits->processors * RESIDENT_BLOCKS * order.threads;
    if (wants_largest_team(&order, layout, limits))
        order.threads = LARGEST_BLOCK_THREADS;
    order.team = (int)greatest(choose_simt_team(&order, layout, device_threads), 1);
    if (!is_short(layout))
        order.splits = choose_simt_splits(&order, layout, limits);
    return order;
}

static ReductionOrder vector_order(const ReductionLayout *layout) {
    ReductionOrder order = {.threads = 1, .team = 1};
    order.along = !is_short(layout) && vector_lanes_run_along(&layout->reduced, &layout->kept);
    order.lanes = vector_lanes(layout->accumulator_bytes);
    order.splits = divide_up(step_count(&order, layout), LONGEST_SHARE);
    return order;
}

ReductionOrder reduction_order(const ReductionLayout *layout, const Limits *limits) {
    ReductionOrder order =
        limits->skeletons == SKELETONS_SIMT ? simt_order(layout, limits) : vector_order(layout);
    if (order.splits < 1 ||
        (order.splits > 1 && reduction_tiles(&order, layout, limits) > STREAM_COUNTERS))
        order.splits = 1;
    return order;
}

int64_t reduction_items_per_tile(const ReductionOrder *order, const ReductionLayout *layout,
                                 const Limits *limits) {
    if (limits->skeletons == SKELETONS_SIMT)
        return greatest(order->threads / order->team, 1);
    return order->along && layout->reduced.rank < layout->kept.rank ? 1 : GPUOPS_VECTOR_TILE_ITEMS;
}

int64_t reduction_tiles(const ReductionOrder *order, const ReductionLayout *layout,
                        const Limits *limits) {
    return divide_up(layout->kept.size, reduction_items_per_tile(order, layout, limits) *
                                            (order->along ? 1 : order->lanes));
}

bool reduction_suits_one_block(const ReductionOrder *order, const ReductionLayout *layout,
                               const Limits *limits) {
    if (order->splits == 1 || limits->skeletons != SKELETONS_SIMT)
        return order->splits == 1;
    int64_t tiles = reduction_tiles(order, layout, limits);
    double bytes =
        (double)layout->reduced.size * (double)layout->kept.size * (double)layout->itemsize;
    return tiles >= 2 * (int64_t)limits->processors || bytes <= (double)tiles * SMALL_TILE_BYTES;
}
