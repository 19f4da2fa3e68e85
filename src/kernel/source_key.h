/* The keys under which compiled code is kept. */
#ifndef GPUOPS_KERNEL_SOURCE_KEY_H
#define GPUOPS_KERNEL_SOURCE_KEY_H

#include "backend/backend.h"
#include "kernel/disk_cache.h"

/* Begins a line of generated text that only tells apart versions of the files which it includes. */
#define SOURCE_INCLUDES_LINE "// included files: "

/* For a pack: of the text and its options alone, since the machine that uses a pack has neither the
 * compiler nor the included files. */
CacheKey source_key(const Source *source);

/* For the disk cache: of all that decides the code. `compiler` may be empty. */
CacheKey source_key_with(const Source *source, const Text *compiler, uint64_t includes_digest);

/* Of the embedded files that kernels include. */
uint64_t source_headers_digest(void);

#endif
