#include "cli/allocator.h"

#include "base/recycler.h"

#include <stdbool.h>

enum { LARGEST_KEPT = 512 };

/* By exact size, since the state's first blocks came from elsewhere. */
static void *idle[LARGEST_KEPT + 1];
static size_t idle_bytes;

static bool is_kept(size_t bytes) {
    return bytes >= sizeof(void *) && bytes <= LARGEST_KEPT;
}

static void *allocate(void *unused, void *block, size_t old_bytes, size_t bytes) {
    (void)unused;
    if (!block && is_kept(bytes) && idle[bytes]) {
        block = idle[bytes];
        idle[bytes] = *(void **)block;
        idle_bytes -= bytes;
        return block;
    }
    if (bytes > 0)
        return realloc(block, bytes);
    if (block && is_kept(old_bytes) && idle_bytes + old_bytes <= RECYCLER_MOST_BYTES) {
        *(void **)block = idle[old_bytes];
        idle[old_bytes] = block;
        idle_bytes += old_bytes;
    } else {
        free(block);
    }
    return NULL;
}

void allocator_install(lua_State *L) {
    lua_setallocf(L, allocate, NULL);
}
