#include "backend/cpu/grid.h"

#include "backend/cpu/block.h"
#include "backend/launch_shape.h"
#include "backend/workers.h"

#include <stdio.h>

enum { FAILURE_BYTES = 256 };

static void run_blocks(void **parameters, int64_t first, int64_t last) {
    Grid *grid = parameters[0];
    char *failure = parameters[1];
    for (int64_t number = first; number < last && !grid->failed; number++)
        if (block_run(grid, number) != STATUS_OK && !atomic_exchange(&grid->failed, true))
            snprintf(failure, FAILURE_BYTES, "in block %lld, %s", (long long)number,
                     status_message());
}

Status grid_run(FunctionHandle function, const Launch *launch, bool unruly) {
    TRY(launch_check_shape(launch));
    Grid grid = {.kernel = (ThreadKernel *)function, .launch = launch, .unruly = unruly};
    char failure[FAILURE_BYTES];
    int64_t blocks = (int64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    TRY(workers_run_until_deadline(run_blocks, (void *[]){&grid, failure}, blocks));
    return grid.failed ? FAIL("%s", failure) : STATUS_OK;
}
