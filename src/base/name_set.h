/* A set of strings, with copies of its own. Start from {0}. */
#ifndef GPUOPS_BASE_NAME_SET_H
#define GPUOPS_BASE_NAME_SET_H

#include <stdbool.h>

typedef struct {
    void *root;
    bool failed; /* memory ran out */
} NameSet;

/* False if the name is there already, or cannot be kept. */
bool name_set_add(NameSet *set, const char *name);

bool name_set_has(const NameSet *set, const char *name);
void name_set_free(NameSet *set);

#endif
