#include "backend/cuda/recent_launches.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void recent_launches_note(RecentLaunches *recent, CUstream stream, const char *name,
                          bool indexes_by_hand) {
    atomic_store_explicit(&recent->last_launched, name, memory_order_release);
    const char *newest = name;
    for (int k = 0; indexes_by_hand && k < MOST_RECENT; k++) {
        const char *older = recent->by_hand[k].name;
        CUstream its_stream = recent->by_hand[k].stream;
        atomic_store_explicit(&recent->by_hand[k].name, name, memory_order_release);
        atomic_store_explicit(&recent->by_hand[k].stream, stream, memory_order_release);
        if (!older || older == newest)
            return;
        name = older, stream = its_stream;
    }
}

void recent_launches_clear(RecentLaunches *recent, CUstream stream) {
    for (int k = 0; k < MOST_RECENT; k++)
        if (recent->by_hand[k].name && recent->by_hand[k].stream == stream)
            recent->by_hand[k].name = NULL;
}

bool launches_are_synchronous(void) {
    const char *setting = getenv("CUDA_LAUNCH_BLOCKING");
    return setting && strcmp(setting, "1") == 0;
}

void recent_launches_describe(const RecentLaunches *recent, char *text, size_t room) {
    static const char checker[] = "compute-sanitizer, with GPUOPS_POOL=0, shows the access";
    const char *last = recent->last_launched;
    if (!last) {
        snprintf(text, room, "gpuops had launched no kernel, so the host's own is at fault");
        return;
    }
    if (launches_are_synchronous()) {
        snprintf(text, room, "The kernel at fault is %.60s; %s", last, checker);
        return;
    }
    char names[MOST_RECENT * 80] = "";
    for (int k = 0; k < MOST_RECENT; k++) {
        const char *name = recent->by_hand[k].name;
        size_t used = strlen(names);
        if (name)
            snprintf(names + used, sizeof names - used, "%s%.60s", used ? ", or else " : "", name);
    }
    snprintf(text, room,
             "The likely kernel is %s. To find it for certain, run again with "
             "CUDA_LAUNCH_BLOCKING=1; %s",
             names[0] ? names : last, checker);
}
