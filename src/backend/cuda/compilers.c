#include "backend/cuda/compilers.h"

#include "backend/cuda/toolkit.h"
#include "backend/launch_shape.h"

#include <stdlib.h>

/* Two threads may add the same library. Either entry will do. */
static _Atomic(Nvrtc *) opened;

static bool adopt_headers(Nvrtc *nvrtc, const char *toolkit, const char *folder) {
    Path path;
    return toolkit && realpath(path_format(&path, "%s/%s", toolkit, folder), nvrtc->headers.text);
}

/* NVRTC asks the loader for its builtins by name, which finds them only on the loader's path or
 * if they are open already. */
static void find_companions(Nvrtc *nvrtc) {
    Dl_info origin;
    Path folder, builtins;
    if (dladdr((void *)nvrtc->nvrtcVersion, &origin))
        path_format(&nvrtc->file, "%s", origin.dli_fname);
    path_folder(&folder, nvrtc->file.text);
    path_format(&builtins, "%s/libnvrtc-builtins.so.%d.%d", folder.text, nvrtc->major,
                nvrtc->minor);
    dlopen(builtins.text, RTLD_LAZY | RTLD_LOCAL);
    if (!adopt_headers(nvrtc, folder.text, "../include") &&
        !adopt_headers(nvrtc, environment_value("CUDA_HOME"), "include"))
        nvrtc->headers.text[0] = '\0';
}

static Status find_or_add(void *library, const Nvrtc **nvrtc) {
    for (*nvrtc = opened; *nvrtc; *nvrtc = (*nvrtc)->next)
        if ((*nvrtc)->library == library)
            return STATUS_OK;
    Nvrtc *table = calloc(1, sizeof *table);
    if (!table)
        return FAIL_HOST_MEMORY();
    const char *missing = NULL;
    NVRTC_FUNCTIONS(LIBRARY_BIND)
    if (missing) {
        free(table);
        return FAIL("the NVRTC that was found lacks %s", missing);
    }
    table->library = library;
    table->nvrtcVersion(&table->major, &table->minor);
    find_companions(table);
    while (!atomic_compare_exchange_weak(&opened, &table->next, table))
        continue;
    *nvrtc = table;
    return STATUS_OK;
}

/* The newest architecture that it knows and that such a GPU runs, or 0. */
static int nearest_architecture(const Nvrtc *nvrtc, int capability) {
    enum { MOST_ARCHITECTURES = 256 };
    int known[MOST_ARCHITECTURES], count = 0, best = 0;
    if (nvrtc->nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count > MOST_ARCHITECTURES ||
        nvrtc->nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        return 0;
    for (int k = 0; k < count; k++)
        if (known[k] <= capability && known[k] > best)
            best = known[k];
    return best;
}

typedef struct {
    int capability;
    Status status;
    Target target; /* of the last NVRTC that was tried */
} Choice;

/* A library that is no NVRTC ends the search too, since the user should hear of it. */
static bool consider(void *library, void *context) {
    Choice *choice = context;
    Target *target = &choice->target;
    choice->status = find_or_add(library, &target->compiler);
    if (choice->status != STATUS_OK)
        return true;
    target->capability = nearest_architecture(target->compiler, choice->capability);
    target->as_ptx = target->capability != choice->capability;
    return target->capability > 0;
}

static Status search_up_to(int newest_major, Choice *choice) {
    LibrarySearch search = {
        .name = "libnvrtc",
        .newest = newest_major,
        .oldest = NVRTC_OLDEST_MAJOR,
        .advice = "install NVRTC 12 or 13, or set CUDA_HOME to its toolkit",
        .accept = consider,
        .context = choice,
    };
    void *library;
    TRY(toolkit_open_library(&search, &library));
    return choice->status;
}

Status compilers_choose_target(int capability, int driver_major, Target *target) {
    Choice choice = {.capability = capability};
    bool driver_is_older = driver_major < NVRTC_NEWEST_MAJOR;
    Status status = search_up_to(driver_is_older ? driver_major : NVRTC_NEWEST_MAJOR, &choice);
    /* One that is too new is no use, but the caller's error can then name it. */
    if (status != STATUS_OK && driver_is_older && choice.status == STATUS_OK &&
        !choice.target.compiler)
        status = search_up_to(NVRTC_NEWEST_MAJOR, &choice);
    const Nvrtc *last = choice.target.compiler;
    if (status != STATUS_OK && last)
        return FAIL("a GPU of compute capability %d.%d is too old for NVRTC %d.%d (%s): install an "
                    "older NVRTC, or set CUDA_HOME to its toolkit",
                    capability / 10, capability % 10, last->major, last->minor, last->file.text);
    *target = choice.target;
    return status;
}

/* CUDA 12.1 raised the limit, for GPUs of compute capability 7.0 and later. */
size_t target_parameter_bytes(Target target) {
    const Nvrtc *nvrtc = target.compiler;
    bool is_raised = target.capability >= 70 && (nvrtc->major > 12 || nvrtc->minor >= 1);
    return is_raised ? MAX_PARAMETER_BYTES : OLD_PARAMETER_BYTES;
}
