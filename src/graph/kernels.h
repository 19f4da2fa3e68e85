/* Gets the kernels that some work needs: from a pack, from the disk cache, or by compiling. Where
 * it may not or need not wait for a compiler, it finds a way to run the work with the kernels at
 * hand. */
#ifndef GPUOPS_GRAPH_KERNELS_H
#define GPUOPS_GRAPH_KERNELS_H

#include "schedule/schedule.h"

/* For work that has been found to lack a kernel. May change how it is to be scheduled. */
Status kernels_provide(Work *work);

/* Has the packer note the general kernels for the work. */
Status kernels_pack(const Work *work);

#endif
