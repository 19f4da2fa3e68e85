#include "runtime/graph_cache.h"

#include <stdlib.h>
#include <utlist.h>

enum { MOST_GRAPHS = 64, MOST_COMMANDS = 1 << 16, LONGEST_WAIT = 1024 };

typedef struct CachedGraph {
    struct CachedGraph *prev, *next;
    Commands commands; /* as they were last time */
    GraphHandle graph; /* or NULL */
    /* A graph that cannot be made or patched is tried again after a wait, which doubles. */
    int wait, waited;
    bool has_changed[]; /* for each command, ever */
} CachedGraph;

static void drop_graph(CachedGraph *cached, Device *device) {
    if (cached->graph)
        device->backend->graph_destroy(device, cached->graph);
    cached->graph = NULL;
}

static void forget(GraphCache *cache, Device *device, CachedGraph *cached) {
    DL_DELETE(cache->graphs, cached);
    drop_graph(cached, device);
    commands_free(&cached->commands);
    free(cached);
}

void graph_cache_free(GraphCache *cache, Device *device) {
    while (cache->graphs)
        forget(cache, device, cache->graphs);
}

/* Running short of memory loses only time. */
static void remember(GraphCache *cache, Device *device, const Commands *commands) {
    CachedGraph *added = calloc(1, sizeof *added + (size_t)commands->list.count * sizeof(bool));
    if (!added)
        return;
    DL_PREPEND(cache->graphs, added);
    if (commands_append(&added->commands, commands) != STATUS_OK) {
        forget(cache, device, added);
        return;
    }
    int graph_count = 0, command_count = 0;
    for (CachedGraph *cached = added->next, *next; cached; cached = next) {
        next = cached->next;
        command_count += cached->commands.list.count;
        if (++graph_count >= MOST_GRAPHS || command_count > MOST_COMMANDS)
            forget(cache, device, cached);
    }
}

static bool differ_only_in_arguments(const Commands *a, const Commands *b) {
    return a->list.count == b->list.count &&
           memcmp(a->list.at, b->list.at, (size_t)a->list.count * sizeof(Command)) == 0;
}

static void put_off(CachedGraph *cached) {
    cached->waited = 0;
    if (cached->wait < LONGEST_WAIT)
        cached->wait = 2 * cached->wait + 1;
}

static void take_arguments(CachedGraph *cached, Device *device, const Commands *commands) {
    for (int k = 0; k < commands->list.count; k++) {
        char *own = commands_arguments(&cached->commands, k);
        size_t bytes = (size_t)commands->list.at[k].bytes;
        if (memcmp(own, commands_arguments(commands, k), bytes) == 0)
            continue;
        memcpy(own, commands_arguments(commands, k), bytes);
        cached->has_changed[k] = true;
        if (cached->graph &&
            device->backend->graph_patch(device, cached->graph, commands, k) != STATUS_OK) {
            drop_graph(cached, device);
            put_off(cached);
        }
    }
}

GraphHandle graph_cache_find(GraphCache *cache, Device *device, const Commands *commands) {
    if (!device->backend->graph_create || commands->list.count < 2)
        return NULL;
    CachedGraph *cached = cache->graphs;
    while (cached && !differ_only_in_arguments(&cached->commands, commands))
        cached = cached->next;
    if (!cached) {
        remember(cache, device, commands);
        return NULL;
    }
    DL_DELETE(cache->graphs, cached);
    DL_PREPEND(cache->graphs, cached);
    take_arguments(cached, device, commands);
    if (!cached->graph && ++cached->waited >= cached->wait &&
        device->backend->graph_create(device, commands, cached->has_changed, &cached->graph) !=
            STATUS_OK)
        put_off(cached);
    return cached->graph;
}
