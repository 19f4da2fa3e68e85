#include "backend/launch_shape.h"

enum { MAX_BLOCK_DEPTH = 64, MAX_GRID_HEIGHT = 65535 };

Status launch_check_shape(const Launch *launch) {
    const uint32_t *grid = launch->grid, *block = launch->block;
    if (launch_block_threads(launch) < 1 || launch_block_threads(launch) > MAX_BLOCK_THREADS ||
        block[2] > MAX_BLOCK_DEPTH)
        return FAIL("a block of (%u, %u, %u) threads is out of range: it holds 1 to %d in all, and "
                    "at most %d along z",
                    block[0], block[1], block[2], MAX_BLOCK_THREADS, MAX_BLOCK_DEPTH);
    if (!grid[0] || !grid[1] || !grid[2] || grid[0] > INT32_MAX || grid[1] > MAX_GRID_HEIGHT ||
        grid[2] > MAX_GRID_HEIGHT)
        return FAIL("a grid of (%u, %u, %u) blocks is out of range: it runs from (1, 1, 1) to "
                    "(%d, %d, %d)",
                    grid[0], grid[1], grid[2], INT32_MAX, MAX_GRID_HEIGHT, MAX_GRID_HEIGHT);
    return STATUS_OK;
}

Status launch_check_threads(const Launch *launch, int registers, int most_threads) {
    if (launch_block_threads(launch) > most_threads)
        return FAIL("a block of %.0f threads is too large for this kernel, which uses %d registers "
                    "a thread and allows at most %d",
                    launch_block_threads(launch), registers, most_threads);
    return STATUS_OK;
}
