#include "base/list.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool list_grow(void *items, int *capacity, size_t count, size_t item_bytes) {
    size_t room = count + count / 2 + 8;
    void *memory = NULL;
    memcpy(&memory, items, sizeof memory);
    if (room > INT_MAX || !(memory = reallocarray(memory, room, item_bytes)))
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = (int)room;
    return true;
}
