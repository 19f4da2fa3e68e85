#include "backend/host.h"

#include "backend/workers.h"
#include "base/files.h"
#include "base/rounding.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20, SLICE_BYTES = 1 << 20 };

/* The system grants more than it has and kills the process later, so the count is kept here. */
static atomic_size_t allocated_bytes;

static size_t lower_to_limit(size_t bytes, const char *limit_file) {
    Text contents = {0};
    size_t limit =
        file_read(limit_file, &contents) ? strtoull(text_string(&contents), NULL, 10) : 0;
    text_free(&contents);
    return limit > 0 && limit < bytes ? limit : bytes;
}

size_t host_memory_bytes(void) {
    size_t bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur < bytes)
        bytes = address_space.rlim_cur;
    bytes = lower_to_limit(bytes, "/sys/fs/cgroup/memory/memory.limit_in_bytes");
    Text groups = {0};
    file_read("/proc/self/cgroup", &groups);
    const char *line = strstr(text_string(&groups), "0::/");
    const char *group = line ? line + strlen("0::") : "/";
    int length = (int)strcspn(group, "\n");
    for (int end = 0; end <= length; end++) {
        Path file;
        if (end == length || group[end] == '/')
            bytes = lower_to_limit(bytes,
                                   path_format(&file, "/sys/fs/cgroup%.*s/memory.max", end, group));
    }
    text_free(&groups);
    return bytes;
}

Status host_check_room(const char *what, size_t bytes) {
    enum { ALWAYS_FITS = 16 << 20 }; /* so that small work is spared the reading of files */
    size_t limit = bytes > ALWAYS_FITS ? host_memory_bytes() : ALWAYS_FITS;
    if (bytes > limit)
        return FAIL("%s would take %zu bytes, over the limit of %zu that the host's memory sets",
                    what, bytes, limit);
    return STATUS_OK;
}

static void *map_pages(size_t bytes) {
    void *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

/* Huge pages need an aligned address, so this maps one too many and cuts off both ends. */
static void *map_huge_pages(size_t bytes) {
    size_t length = round_up(bytes, HUGE_PAGE_BYTES);
    char *mapped = map_pages(length + HUGE_PAGE_BYTES);
    if (!mapped)
        return NULL;
    size_t head = round_up((uintptr_t)mapped, HUGE_PAGE_BYTES) - (uintptr_t)mapped;
    if (head > 0)
        munmap(mapped, head);
    munmap(mapped + head + length, HUGE_PAGE_BYTES - head);
    madvise(mapped + head, bytes, MADV_HUGEPAGE);
    return mapped + head;
}

static void *allocate_aligned(size_t bytes) {
    if (bytes >= HUGE_PAGE_BYTES)
        return map_huge_pages(bytes);
    return aligned_alloc(DEVICE_ALIGNMENT, round_up(bytes ? bytes : 1, DEVICE_ALIGNMENT));
}

Status host_allocate(Device *device, size_t bytes, void **address) {
    *address = NULL;
    if (bytes > device->limits.memory_bytes)
        return STATUS_OK;
    if (atomic_fetch_add(&allocated_bytes, bytes) + bytes <= device->limits.memory_bytes)
        *address = allocate_aligned(bytes);
    if (!*address)
        atomic_fetch_sub(&allocated_bytes, bytes);
    return STATUS_OK;
}

void host_release(Device *device, void *address, size_t bytes) {
    assert(address && allocated_bytes >= bytes);
    (void)device;
    if (bytes >= HUGE_PAGE_BYTES)
        munmap(address, round_up(bytes, HUGE_PAGE_BYTES));
    else
        free(address);
    atomic_fetch_sub(&allocated_bytes, bytes);
}

Status host_allocate_mapped(Device *device, size_t bytes, void **address) {
    (void)device;
    *address = map_pages(bytes);
    return *address ? STATUS_OK : FAIL_HOST_MEMORY();
}

typedef struct {
    char *to;
    const char *from; /* NULL writes zeros */
    size_t bytes;
} Transfer;

static void transfer_slices(void **parameters, int64_t first, int64_t last) {
    const Transfer *transfer = parameters[0];
    size_t start = (size_t)first * SLICE_BYTES, end = (size_t)last * SLICE_BYTES;
    size_t bytes = (end < transfer->bytes ? end : transfer->bytes) - start;
    if (transfer->from)
        memcpy(transfer->to + start, transfer->from + start, bytes);
    else
        memset(transfer->to + start, 0, bytes);
}

Status host_copy(Device *device, StreamHandle stream, void *to, const void *from, size_t bytes) {
    (void)device, (void)stream;
    Transfer transfer = {to, from, bytes};
    int64_t slices = (int64_t)(round_up(bytes, SLICE_BYTES) / SLICE_BYTES);
    workers_run(transfer_slices, (void *[]){&transfer}, slices);
    return STATUS_OK;
}

Status host_zero(Device *device, StreamHandle stream, void *to, size_t bytes) {
    return host_copy(device, stream, to, NULL, bytes);
}

Status host_create_handle(Device *device, void **handle) {
    (void)device;
    *handle = NULL;
    return STATUS_OK;
}

void host_destroy_handle(Device *device, void *handle) {
    (void)device, (void)handle;
}

Status host_synchronize(Device *device, StreamHandle stream) {
    (void)device, (void)stream;
    return STATUS_OK;
}

Status host_query_event(Device *device, EventHandle event, bool *is_done) {
    (void)device, (void)event;
    *is_done = true;
    return STATUS_OK;
}

Status host_order(Device *device, void *later, void *earlier) {
    (void)device, (void)later, (void)earlier;
    return STATUS_OK;
}
