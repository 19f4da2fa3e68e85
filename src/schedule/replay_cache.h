/* Keeps the replays that were used most recently, in bounded memory. */
#ifndef GPUOPS_SCHEDULE_REPLAY_CACHE_H
#define GPUOPS_SCHEDULE_REPLAY_CACHE_H

#include "schedule/replay.h"

enum { REPLAY_BUCKETS = 256 };

/* Start from {0}. */
typedef struct {
    Replay *recent; /* all of them, the most recently used first */
    Replay *buckets[REPLAY_BUCKETS];
    struct {
        uint64_t hash, number;
    } missed[REPLAY_BUCKETS]; /* the latest structure of each bucket to have had no replay */
    uint64_t misses;
    size_t bytes;
} ReplayCache;

/* Gives NULL if there is none, and then says whether it was asked for lately too. */
Replay *replay_cache_find(ReplayCache *cache, const Structure *structure, bool *was_missed);

/* Takes over the replay, which lasts at least until the next is added. */
Status replay_cache_add(ReplayCache *cache, const Structure *structure, Replay *replay);

void replay_cache_free(ReplayCache *cache);

#endif
