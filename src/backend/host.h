/* The part of a back end that works in host memory, where everything is done on return. */
#ifndef GPUOPS_BACKEND_HOST_H
#define GPUOPS_BACKEND_HOST_H

#include "backend/backend.h"

/* The least of physical memory, the control group's limit, and that on the address space. */
size_t host_memory_bytes(void);

/* Fails if that many bytes are more than all of that. `what` is the subject of the message. */
Status host_check_room(const char *what, size_t bytes);

Status host_allocate(Device *device, size_t bytes, void **address);
void host_release(Device *device, void *address, size_t bytes);
Status host_allocate_mapped(Device *device, size_t bytes, void **address);
Status host_copy(Device *device, StreamHandle stream, void *to, const void *from, size_t bytes);
Status host_zero(Device *device, StreamHandle stream, void *to, size_t bytes);
Status host_create_handle(Device *device, void **handle);
void host_destroy_handle(Device *device, void *handle);
Status host_synchronize(Device *device, StreamHandle stream);
Status host_query_event(Device *device, EventHandle event, bool *is_done);
Status host_order(Device *device, void *later, void *earlier);

extern const Algebra host_algebra;

/* Initialisers for a Backend. */
#define HOST_MEMORY_AND_STREAMS                                                                    \
    .allocate = host_allocate, .release = host_release, .allocate_mapped = host_allocate_mapped,   \
    .upload = host_copy, .download = host_copy, .copy = host_copy, .zero = host_zero,              \
    .stream_create = host_create_handle, .stream_synchronize = host_synchronize,                   \
    .stream_wait = host_order, .event_create = host_create_handle, .event_record = host_order,     \
    .event_synchronize = host_synchronize, .event_destroy = host_destroy_handle,                   \
    .event_query = host_query_event, .algebra = &host_algebra

#endif
