/* Room on the stack for code that is not ours to trim. A compiler recurses as deeply as its input,
 * a kernel keeps whole tiles in its frame, and OpenBLAS's LU factorization takes over 4 MB. A
 * host's thread may have far less, so such work then moves to a spare stack, on the same thread. */
#ifndef GPUOPS_BACKEND_STACK_H
#define GPUOPS_BACKEND_STACK_H

#include "base/status.h"

/* Returns what `work` returns, which must not leave by longjmp. */
Status stack_call_with_room(Status (*work)(void *), void *argument);

#endif
