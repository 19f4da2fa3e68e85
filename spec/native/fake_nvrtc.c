/* Stands in for NVRTC 12, which knows the GPUs from 5.0 to 9.0. What it compiles is empty, so it
 * serves only fake_driver.c. FAKE_NVRTC_MINOR is its minor version (4). */
#include "backend/cuda/api.h"

#include <stdlib.h>
#include <string.h>

static const int architectures[] = {50, 60, 70, 75, 80, 86, 90};
static const char code[] = "nothing";

#define DECLARE(result, name, symbol, parameters) result symbol parameters;
NVRTC_FUNCTIONS(DECLARE)

#define SUCCEEDS(symbol, parameters, ...)                                                          \
    nvrtcResult symbol parameters {                                                                \
        __VA_ARGS__;                                                                               \
        return NVRTC_SUCCESS;                                                                      \
    }

static int minor_version(void) {
    const char *minor = getenv("FAKE_NVRTC_MINOR");
    return minor ? (int)strtol(minor, NULL, 10) : 4;
}

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
const char *nvrtcGetErrorString(nvrtcResult result) {
    return "a stand-in's error";
}

/* clang-format off */
SUCCEEDS(nvrtcVersion, (int *major, int *minor), *major = 12; *minor = minor_version())
SUCCEEDS(nvrtcGetNumSupportedArchs, (int *count), *count = sizeof architectures / sizeof(int))
SUCCEEDS(nvrtcGetSupportedArchs, (int *list), memcpy(list, architectures, sizeof architectures))
SUCCEEDS(nvrtcCreateProgram, (nvrtcProgram *program, const char *text, const char *name, int count,
                              const char *const *headers, const char *const *names), *program = NULL)
SUCCEEDS(nvrtcDestroyProgram, (nvrtcProgram *program), )
SUCCEEDS(nvrtcAddNameExpression, (nvrtcProgram program, const char *name), )
SUCCEEDS(nvrtcGetLoweredName, (nvrtcProgram program, const char *name, const char **symbol),
         *symbol = name)
SUCCEEDS(nvrtcCompileProgram, (nvrtcProgram program, int count, const char *const *flags), )
SUCCEEDS(nvrtcGetProgramLogSize, (nvrtcProgram program, size_t *size), *size = 0)
SUCCEEDS(nvrtcGetProgramLog, (nvrtcProgram program, char *log), )
SUCCEEDS(nvrtcGetCUBINSize, (nvrtcProgram program, size_t *size), *size = 0)
SUCCEEDS(nvrtcGetCUBIN, (nvrtcProgram program, char *bytes), )
SUCCEEDS(nvrtcGetPTXSize, (nvrtcProgram program, size_t *size), *size = sizeof code)
SUCCEEDS(nvrtcGetPTX, (nvrtcProgram program, char *bytes), memcpy(bytes, code, sizeof code))
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */
