#include "graph/sites.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint32_t site_names_add(SiteNames *names, const char *name) {
    if (names->latest && strcmp(names->names.at[names->latest - 1], name) == 0)
        return names->latest;
    for (int k = 0; k < names->names.count; k++)
        if (strcmp(names->names.at[k], name) == 0)
            return names->latest = (uint32_t)k + 1;
    char *copy = names->names.count < MOST_SITE_NAMES ? strdup(name) : NULL;
    if (copy && LIST_APPEND(&names->names, copy))
        return names->latest = (uint32_t)names->names.count;
    free(copy);
    return 0;
}

const char *site_names_get(const SiteNames *names, uint32_t number) {
    return number > 0 && number <= (uint32_t)names->names.count ? names->names.at[number - 1] : "?";
}

void site_names_free(SiteNames *names) {
    for (int k = 0; k < names->names.count; k++)
        free(names->names.at[k]);
    free(names->names.at);
    *names = (SiteNames){0};
}

SiteText site_text(const SiteNames *names, Site site) {
    SiteText text;
    snprintf(text.text, sizeof text.text, "%s:%u", site_names_get(names, site.script), site.line);
    return text;
}
