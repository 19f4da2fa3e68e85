#include "kernel/table.h"

#include "base/lock.h"

#include <assert.h>
#include <stdlib.h>
#include <xxhash.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

typedef struct TableEntry {
    UT_hash_handle hh;
    _Alignas(max_align_t) char value_then_key[];
} TableEntry;

static TableEntry *find(const Table *table, const void *key, size_t key_bytes, unsigned hash) {
    TableEntry *entry = NULL;
    HASH_FIND_BYHASHVALUE(hh, table->entries, key, key_bytes, hash, entry);
    return entry;
}

static TableEntry *add(Table *table, const void *key, size_t key_bytes, unsigned hash) {
    TableEntry *entry = calloc(1, sizeof *entry + table->value_bytes + key_bytes);
    if (!entry)
        return NULL;
    char *own_key = memcpy(entry->value_then_key + table->value_bytes, key, key_bytes);
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, table->entries, own_key, key_bytes, hash, entry);
    if (entry->hh.tbl)
        return entry;
    free(entry);
    return NULL;
}

Status table_intern(Table *table, const void *key, size_t key_bytes, const void *argument,
                    void **value) {
    assert(key_bytes > 0 && table->value_bytes > 0);
    unsigned hash = (unsigned)XXH3_64bits(key, key_bytes);
    lock_acquire(LOCK_TABLES);
    TableEntry *entry = find(table, key, key_bytes, hash);
    if (!entry) {
        entry = add(table, key, key_bytes, hash);
        if (entry && table->initialise)
            table->initialise(entry->value_then_key, entry->hh.key, HASH_COUNT(table->entries),
                              argument);
    }
    lock_release(LOCK_TABLES);
    if (!entry)
        return FAIL_HOST_MEMORY();
    *value = entry->value_then_key;
    return STATUS_OK;
}
