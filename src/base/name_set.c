#include "base/name_set.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *first, const void *second) {
    return strcmp(first, second);
}

bool name_set_has(const NameSet *set, const char *name) {
    return tfind(name, &set->root, compare);
}

bool name_set_add(NameSet *set, const char *name) {
    if (name_set_has(set, name))
        return false;
    char *copy = strdup(name);
    if (copy && tsearch(copy, &set->root, compare))
        return true; /* NOLINT(clang-analyzer-unix.Malloc): the tree has adopted the copy */
    free(copy);
    set->failed = true;
    return false;
}

void name_set_free(NameSet *set) {
    tdestroy(set->root, free);
    *set = (NameSet){0};
}
