#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 64 << 10, KEPT_CHUNKS = 16 };

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    size_t bytes;
    int64_t records[];
} ArenaChunk;

static void enter(Arena *arena, ArenaChunk *chunk) {
    arena->current = chunk;
    arena->next = (char *)chunk->records;
    arena->end = arena->next + chunk->bytes;
}

void arena_grow(Arena *arena, size_t bytes) {
    ArenaChunk **link = arena->current ? &arena->current->next : &arena->first;
    if (!*link || (*link)->bytes < bytes) {
        bytes = bytes > CHUNK_BYTES ? bytes : CHUNK_BYTES;
        ArenaChunk *chunk = malloc(sizeof *chunk + bytes);
        if (!chunk)
            longjmp(*arena->on_failure, 1);
        *chunk = (ArenaChunk){.next = *link, .bytes = bytes};
        *link = chunk;
    }
    enter(arena, *link);
}

static void free_from(ArenaChunk **link) {
    while (*link) {
        ArenaChunk *chunk = *link;
        *link = chunk->next;
        free(chunk);
    }
}

void arena_reset(Arena *arena) {
    if (!arena->first)
        return;
    if (arena->current != arena->first) {
        ArenaChunk **link = &arena->first->next;
        for (int kept = 1; *link && kept < KEPT_CHUNKS && (*link)->bytes == CHUNK_BYTES; kept++)
            link = &(*link)->next;
        free_from(link);
    }
    enter(arena, arena->first);
}

void arena_free(Arena *arena) {
    free_from(&arena->first);
    *arena = (Arena){0};
}
