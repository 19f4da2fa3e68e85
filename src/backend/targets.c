#include "backend/targets.h"

#include "backend/cpu/compiler.h"
#include "backend/cuda/nvrtc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char own_code[] = "sm_", ptx[] = "compute_", vector_math[] = "+mvec";

TargetName target_for_gpu(int capability, bool as_ptx) {
    TargetName name = {0};
    snprintf(name.text, sizeof name.text, "%s%d", as_ptx ? ptx : own_code, capability);
    return name;
}

TargetName target_for_host(bool is_baseline) {
    HostLevel level = is_baseline ? (HostLevel){1, false} : host_level();
    TargetName name = {0};
    snprintf(name.text, sizeof name.text, "x86-64-v%d%s", level.number,
             level.has_vector_math ? vector_math : "");
    return name;
}

/* 0 for a CPU's. */
static int capability_of(const char *target) {
    bool is_gpus = string_starts_with(target, own_code) || string_starts_with(target, ptx);
    return is_gpus ? (int)(strtoul(strchr(target, '_') + 1, NULL, 10) % 1000) : 0;
}

static HostLevel level_of(const char *target) {
    const char *number = strstr(target, "-v");
    return (HostLevel){number ? (int)(strtoul(number + 2, NULL, 10) % 10) : 0,
                       strstr(target, vector_math) != NULL};
}

/* A GPU runs the code of earlier ones of its own generation, and the PTX of any earlier one. */
static int rank_on_gpu(const char *target, int own) {
    enum { OWN_CODE_BONUS = 1000 };
    int capability = capability_of(target);
    if (capability == 0 || capability > own)
        return 0;
    if (string_starts_with(target, ptx))
        return capability;
    return capability / 10 == own / 10 ? OWN_CODE_BONUS + capability : 0;
}

int target_rank(const char *target, const Device *device) {
    if (device->limits.capability > 0)
        return rank_on_gpu(target, device->limits.capability);
    HostLevel needed = level_of(target), own = host_level();
    bool runs = needed.number <= own.number && needed.has_vector_math <= own.has_vector_math;
    return runs ? 2 * needed.number + needed.has_vector_math : 0;
}

static Status find_nvrtc(const char *name, Target *target) {
    int capability = capability_of(name);
    TRY(compilers_choose_target(capability, NVRTC_NEWEST_MAJOR, target));
    if (target->as_ptx && string_starts_with(name, own_code))
        return FAIL("NVRTC %d.%d does not know sm_%d; the nearest before it is sm_%d",
                    target->compiler->major, target->compiler->minor, capability,
                    target->capability);
    target->as_ptx = string_starts_with(name, ptx);
    return STATUS_OK;
}

Status target_identify_compiler(const char *target, Text *out) {
    Target nvrtc;
    if (capability_of(target) == 0)
        return host_compiler_identify_for(level_of(target), out);
    TRY(find_nvrtc(target, &nvrtc));
    return nvrtc_identify(nvrtc, out);
}

Status target_compile(const char *target, const Source *source, Text *binary, Text *log) {
    Target nvrtc;
    if (capability_of(target) == 0)
        return host_compile_for(level_of(target), source, binary, log);
    TRY(find_nvrtc(target, &nvrtc));
    return nvrtc_compile(nvrtc, source, binary, log);
}
