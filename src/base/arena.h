/* Memory for many small records that are all dropped at once. Start from {0}. */
#ifndef GPUOPS_BASE_ARENA_H
#define GPUOPS_BASE_ARENA_H

#include <setjmp.h>
#include <stddef.h>

typedef struct {
    struct ArenaChunk *first, *current;
    char *next, *end;
    /* Where arena_take jumps when memory runs out. That spares its callers a test for each record,
     * and suits work that owns nothing but the arena's memory. */
    jmp_buf *on_failure;
} Arena;

void arena_grow(Arena *arena, size_t bytes);

/* Aligned for a pointer or an int64_t, and not cleared. */
static inline void *arena_take(Arena *arena, size_t bytes) {
    bytes = (bytes + 7) & ~(size_t)7;
    if ((size_t)(arena->end - arena->next) < bytes)
        arena_grow(arena, bytes);
    void *record = arena->next;
    arena->next += bytes;
    return record;
}

/* Drops every record, and keeps some of the memory for the next ones. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

#endif
