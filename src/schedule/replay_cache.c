#include "schedule/replay_cache.h"

#include <stdlib.h>
#include <utlist.h>
#include <xxhash.h>

enum { MOST_BYTES = 24 << 20, LEAST_BYTES_EACH = 16 << 10, RECENT_MISSES = 128 };

/* Small ones count for more, which keeps the buckets short. */
static size_t weigh(const Replay *replay) {
    size_t bytes = (size_t)replay->commands.arguments.capacity +
                   (size_t)replay->commands.list.capacity * sizeof(Command) +
                   (size_t)replay->areas.capacity * sizeof(Area) +
                   (size_t)replay->addresses.capacity * sizeof(AddressPatch) +
                   (size_t)replay->scalars.capacity * sizeof(ScalarPatch) +
                   (size_t)replay->word_count * sizeof(uint64_t);
    return bytes > LEAST_BYTES_EACH ? bytes : LEAST_BYTES_EACH;
}

static void forget(ReplayCache *cache, Replay *replay) {
    DL_DELETE(cache->recent, replay);
    LL_DELETE2(cache->buckets[replay->hash % REPLAY_BUCKETS], replay, next_in_bucket);
    cache->bytes -= weigh(replay);
    replay_free(replay);
}

void replay_cache_free(ReplayCache *cache) {
    while (cache->recent)
        forget(cache, cache->recent);
}

static size_t bytes_of_words(const Structure *structure) {
    return (size_t)structure->words.count * sizeof(uint64_t);
}

static uint64_t hash_of(const Structure *structure) {
    return XXH3_64bits(structure->words.at, bytes_of_words(structure));
}

static bool has_structure(const Replay *replay, const Structure *structure) {
    return replay->word_count == structure->words.count &&
           memcmp(replay->words, structure->words.at, bytes_of_words(structure)) == 0;
}

/* A loop mostly asks for what it asked for last, and that is found without hashing. */
static Replay *look_up(const ReplayCache *cache, const Structure *structure, uint64_t *hash) {
    if (cache->recent && has_structure(cache->recent, structure)) {
        *hash = cache->recent->hash;
        return cache->recent;
    }
    *hash = hash_of(structure);
    Replay *replay = cache->buckets[*hash % REPLAY_BUCKETS];
    while (replay && !(replay->hash == *hash && has_structure(replay, structure)))
        replay = replay->next_in_bucket;
    return replay;
}

Replay *replay_cache_find(ReplayCache *cache, const Structure *structure, bool *was_missed) {
    uint64_t hash;
    Replay *replay = look_up(cache, structure, &hash);
    if (replay && replay->has_stand_ins && replay->epoch != build_epoch()) {
        forget(cache, replay);
        replay = NULL;
    }
    if (!replay) {
        size_t bucket = hash % REPLAY_BUCKETS;
        *was_missed = cache->missed[bucket].hash == hash &&
                      cache->misses - cache->missed[bucket].number < RECENT_MISSES;
        cache->missed[bucket].hash = hash;
        cache->missed[bucket].number = cache->misses++;
    } else if (replay != cache->recent) {
        DL_DELETE(cache->recent, replay);
        DL_PREPEND(cache->recent, replay);
    }
    return replay;
}

Status replay_cache_add(ReplayCache *cache, const Structure *structure, Replay *replay) {
    size_t bytes = bytes_of_words(structure);
    if (!(replay->words = malloc(bytes))) {
        replay_free(replay);
        return FAIL_HOST_MEMORY();
    }
    memcpy(replay->words, structure->words.at, bytes);
    replay->word_count = structure->words.count;
    replay->hash = hash_of(structure);
    cache->bytes += weigh(replay);
    while (cache->recent && cache->bytes > MOST_BYTES)
        forget(cache, cache->recent->prev);
    DL_PREPEND(cache->recent, replay);
    LL_PREPEND2(cache->buckets[replay->hash % REPLAY_BUCKETS], replay, next_in_bucket);
    return STATUS_OK;
}
