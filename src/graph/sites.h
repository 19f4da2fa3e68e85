/* Places in a script, for messages about work that runs long after the line that asked for it. */
#ifndef GPUOPS_GRAPH_SITES_H
#define GPUOPS_GRAPH_SITES_H

#include "base/list.h"

#include <stdint.h>

typedef struct {
    uint32_t script; /* the number of its name; 0 if the place is not known */
    uint32_t line;
} Site;

/* The names of scripts and functions, numbered from 1. Start from {0}. */
typedef struct {
    LIST_OF(char *) names;
    uint32_t latest;
} SiteNames;

enum { MOST_SITE_NAMES = 4095 };

/* Gives 0 if there is no room for another name. */
uint32_t site_names_add(SiteNames *names, const char *name);

/* "?" for 0. */
const char *site_names_get(const SiteNames *names, uint32_t number);

void site_names_free(SiteNames *names);

typedef struct {
    char text[96];
} SiteText;

/* As "script.lua:3". */
SiteText site_text(const SiteNames *names, Site site);

static inline bool sites_equal(Site a, Site b) {
    return a.script == b.script && a.line == b.line;
}

#endif
