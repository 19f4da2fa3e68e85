#include "backend/cuda/suspects.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void suspects_note(Suspects *suspects, CUstream stream, const char *name, bool indexes_by_hand) {
    atomic_store_explicit(&suspects->last_launched, name, memory_order_release);
    const char *newest = name;
    for (int k = 0; indexes_by_hand && k < MOST_SUSPECTS; k++) {
        const char *older = suspects->by_hand[k].name;
        CUstream its_stream = suspects->by_hand[k].stream;
        atomic_store_explicit(&suspects->by_hand[k].name, name, memory_order_release);
        atomic_store_explicit(&suspects->by_hand[k].stream, stream, memory_order_release);
        if (!older || older == newest)
            return;
        name = older, stream = its_stream;
    }
}

void suspects_clear(Suspects *suspects, CUstream stream) {
    for (int k = 0; k < MOST_SUSPECTS; k++)
        if (suspects->by_hand[k].name && suspects->by_hand[k].stream == stream)
            suspects->by_hand[k].name = NULL;
}

bool suspects_are_certain(void) {
    const char *setting = getenv("CUDA_LAUNCH_BLOCKING");
    return setting && strcmp(setting, "1") == 0;
}

void suspects_describe(const Suspects *suspects, char *text, size_t room) {
    static const char checker[] = "compute-sanitizer, with GPUOPS_POOL=0, shows the access";
    const char *last = suspects->last_launched;
    if (!last) {
        snprintf(text, room, "gpuops had launched no kernel, so the host's own is at fault");
        return;
    }
    if (suspects_are_certain()) {
        snprintf(text, room, "The kernel at fault is %.60s; %s", last, checker);
        return;
    }
    char names[MOST_SUSPECTS * 80] = "";
    for (int k = 0; k < MOST_SUSPECTS; k++) {
        const char *name = suspects->by_hand[k].name;
        size_t used = strlen(names);
        if (name)
            snprintf(names + used, sizeof names - used, "%s%.60s", used ? ", or else " : "", name);
    }
    snprintf(text, room,
             "The likely kernel is %s. To find it for certain, run again with "
             "CUDA_LAUNCH_BLOCKING=1; %s",
             names[0] ? names : last, checker);
}
