#include "backend/devices.h"

#include "backend/cpu/cpu.h"
#include "backend/cuda/cuda.h"
#include "backend/stack.h"
#include "base/files.h"
#include "base/lock.h"

#include <assert.h>
#include <ctype.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CPU_INDEX, EMULATOR_INDEX, COMPILE_CHECK_INDEX, FIRST_GPU_INDEX };
enum { MAX_GPUS = MAX_DEVICES - FIRST_GPU_INDEX };

static const Backend *const host_backends[FIRST_GPU_INDEX] = {
    [CPU_INDEX] = &cpu_backend,
    [EMULATOR_INDEX] = &emulator_backend,
    [COMPILE_CHECK_INDEX] = &compile_check_backend,
};

static Device devices[MAX_DEVICES];
static atomic_bool is_open[MAX_DEVICES];
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static Status open_backend(void *device) {
    return ((Device *)device)->backend->open(device);
}

/* `architecture` is 0 for all but a device such as "nvrtc:sm_75". */
static Status start_device(int index, int architecture) {
    Device *device = &devices[index];
    if (architecture > 0) {
        *device = (Device){&compile_check_backend, index, .ordinal = architecture};
        snprintf(device->name, sizeof device->name, "nvrtc:sm_%d", (unsigned short)architecture);
    } else if (index >= FIRST_GPU_INDEX) {
        *device = (Device){&cuda_backend, index, .ordinal = index - FIRST_GPU_INDEX};
        snprintf(device->name, sizeof device->name, "cuda:%d", (unsigned char)device->ordinal);
    } else {
        *device = (Device){host_backends[index], .index = index};
        snprintf(device->name, sizeof device->name, "%s", device->backend->name);
    }
    TRY(stack_call_with_room(open_backend, device));
    is_open[index] = true;
    return STATUS_OK;
}

static void lock_opening(void) {
    fork_defer();
    pthread_mutex_lock(&opening);
}

static void unlock_opening(void) {
    pthread_mutex_unlock(&opening);
    fork_allow();
}

static bool holds_architecture(int index) {
    return index >= FIRST_GPU_INDEX && is_open[index] &&
           devices[index].backend == &compile_check_backend;
}

static Status open_index(int index, Device **device) {
    assert(index >= 0 && index < MAX_DEVICES);
    if (!is_open[index]) {
        lock_opening();
        Status status = is_open[index] ? STATUS_OK : start_device(index, 0);
        unlock_opening();
        TRY(status);
    }
    if (holds_architecture(index))
        return FAIL("its place among the %d devices is taken by %s", MAX_DEVICES,
                    devices[index].name);
    *device = &devices[index];
    return STATUS_OK;
}

/* These devices borrow the places of the highest-numbered GPUs, which few machines have. */
static Status open_architecture(int architecture, Device **device) {
    lock_opening();
    int index = MAX_DEVICES - 1;
    while (index > FIRST_GPU_INDEX && is_open[index] &&
           !(holds_architecture(index) && devices[index].ordinal == architecture))
        index--;
    Status status = STATUS_OK;
    if (index == FIRST_GPU_INDEX)
        status = FAIL("a process can open at most %d devices", MAX_DEVICES);
    else if (!is_open[index])
        status = start_device(index, architecture);
    unlock_opening();
    *device = &devices[index];
    return status;
}

/* The number that follows the prefix and ends the name, if it is below `bound`; else -1. */
static int number_after(const char *prefix, const char *name, int bound) {
    if (!string_starts_with(name, prefix) || !isdigit((unsigned char)name[strlen(prefix)]))
        return -1;
    char *end;
    long number = strtol(name + strlen(prefix), &end, 10);
    return *end || number >= bound ? -1 : (int)number;
}

/* -1 for a name that no device has. */
static int index_of(const char *name) {
    for (int index = 0; index < FIRST_GPU_INDEX; index++)
        if (strcmp(name, host_backends[index]->name) == 0)
            return index;
    if (strcmp(name, cuda_backend.name) == 0)
        return FIRST_GPU_INDEX;
    int ordinal = number_after("cuda:", name, MAX_GPUS);
    return ordinal < 0 ? -1 : FIRST_GPU_INDEX + ordinal;
}

Status device_open(const char *name, Device **device) {
    int index = index_of(name), architecture = number_after("nvrtc:sm_", name, 1000);
    if (index < 0 && architecture <= 0)
        return FAIL("unknown device \"%s\": the names are \"cpu\", \"emulator\", \"cuda\", and "
                    "\"cuda:0\" to \"cuda:%d\"",
                    name, MAX_GPUS - 1);
    Device *opened;
    Status status =
        index < 0 ? open_architecture(architecture, &opened) : open_index(index, &opened);
    if (status != STATUS_OK)
        return FAIL("device \"%s\" is not available: %s", name, status_message());
    *device = opened;
    return STATUS_OK;
}

static Status start_and_count(void *count) {
    return cuda_count_devices(count);
}

/* When there are none, the status message says why. */
static int count_gpus(void) {
    int count = 0;
    fork_defer();
    Status status = stack_call_with_room(start_and_count, &count);
    fork_allow();
    if (status != STATUS_OK)
        return 0;
    return count < MAX_GPUS ? count : MAX_GPUS;
}

Status device_check_compiler(Device *device) {
    Text compiler = {0};
    Status status = device->backend->identify_compiler(device, &compiler);
    text_free(&compiler);
    return status;
}

Status device_open_default(bool has_pack, Device **device) {
    static atomic_bool warned;
    const char *chosen = environment_value("GPUOPS_DEVICE");
    if (chosen)
        return device_open(chosen, device) == STATUS_OK
                   ? STATUS_OK
                   : FAIL("%s (asked for by GPUOPS_DEVICE)", status_message());
    if (is_open[FIRST_GPU_INDEX] || count_gpus() > 0) {
        if (open_index(FIRST_GPU_INDEX, device) == STATUS_OK &&
            (has_pack || device_check_compiler(*device) == STATUS_OK))
            return STATUS_OK;
        if (!atomic_exchange(&warned, true))
            fprintf(stderr, "gpuops: warning: using the CPU, not the GPU: %s\n", status_message());
    }
    return open_index(CPU_INDEX, device);
}

void device_list(bool has_pack, Text *out) {
    Device *device;
    for (int ordinal = 0, count = count_gpus(); ordinal < count; ordinal++)
        if (open_index(FIRST_GPU_INDEX + ordinal, &device) == STATUS_OK &&
            (has_pack || device_check_compiler(device) == STATUS_OK))
            text_printf(out, "%s\n", device->name);
    for (int index = CPU_INDEX; index <= EMULATOR_INDEX; index++)
        if (open_index(index, &device) == STATUS_OK)
            text_printf(out, "%s\n", device->name);
}

static void report_device(int index, Text *out) {
    Device *device;
    Text facts = {0};
    if (open_index(index, &device) == STATUS_OK)
        device->backend->describe(device, &facts);
    else
        text_printf(&facts, "not available: %s\n", status_message());
    text_printf(out, "%s\n", devices[index].name);
    for (const char *line = text_string(&facts); *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        text_printf(out, "  %.*s\n", length, line);
        line += length;
    }
    text_free(&facts);
}

void device_report(Text *out) {
    int count = count_gpus();
    if (count == 0)
        text_printf(out, "cuda\n  not available: %s\n", status_message());
    for (int ordinal = 0; ordinal < count; ordinal++)
        report_device(FIRST_GPU_INDEX + ordinal, out);
    report_device(CPU_INDEX, out);
    report_device(EMULATOR_INDEX, out);
}
