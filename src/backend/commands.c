#include "backend/commands.h"

#include <assert.h>
#include <limits.h>
#include <stdlib.h>

static size_t aligned(size_t bytes) {
    return (bytes + 15) & ~(size_t)15;
}

Status commands_add(Commands *commands, StreamWork *work, uint64_t identity, const void *arguments,
                    size_t bytes) {
    assert(bytes > 0 && bytes < INT_MAX / 2);
    Command command = {work, identity, commands->arguments.count, (int)aligned(bytes)};
    if (!LIST_RESERVE(&commands->arguments, command.bytes) ||
        !LIST_APPEND(&commands->list, command))
        return FAIL_HOST_MEMORY();
    char *room = memset(commands->arguments.at + command.offset, 0, (size_t)command.bytes);
    if (arguments)
        memcpy(room, arguments, bytes);
    commands->arguments.count += command.bytes;
    return STATUS_OK;
}

Status commands_add_launch(Commands *commands, FunctionHandle function, const Launch *launch) {
    TRY(commands_add(commands, packed_launch_run, packed_launch_identity(function, launch), NULL,
                     packed_launch_offset(launch, launch->parameter_count)));
    packed_launch_write(commands_arguments(commands, commands->list.count - 1), function, launch);
    return STATUS_OK;
}

Status commands_append(Commands *to, const Commands *from) {
    if (from->list.count == 0)
        return STATUS_OK;
    if (!LIST_RESERVE(&to->list, from->list.count) ||
        !LIST_RESERVE(&to->arguments, from->arguments.count))
        return FAIL_HOST_MEMORY();
    for (int k = 0; k < from->list.count; k++) {
        to->list.at[to->list.count] = from->list.at[k];
        to->list.at[to->list.count++].offset += to->arguments.count;
    }
    memcpy(to->arguments.at + to->arguments.count, from->arguments.at,
           (size_t)from->arguments.count);
    to->arguments.count += from->arguments.count;
    return STATUS_OK;
}

Status commands_run(const Commands *commands, Device *device, StreamHandle stream) {
    for (int k = 0; k < commands->list.count; k++)
        TRY(commands->list.at[k].work(device, stream, commands_arguments(commands, k)));
    return STATUS_OK;
}

void commands_free(Commands *commands) {
    free(commands->list.at);
    free(commands->arguments.at);
    *commands = (Commands){0};
}

/* Packed launches ------------------------------------------------------------------------------ */

/* The parameters' values follow it. */
typedef struct {
    FunctionHandle function;
    Launch launch; /* with no parameters and no sizes */
    size_t sizes[];
} PackedLaunch;

static size_t first_offset(const Launch *launch) {
    return aligned(sizeof(PackedLaunch) + (size_t)launch->parameter_count * sizeof(size_t));
}

size_t packed_launch_offset(const Launch *launch, int parameter) {
    size_t offset = first_offset(launch);
    for (int k = 0; k < parameter; k++)
        offset += aligned(launch->parameter_sizes[k]);
    return offset;
}

/* Field by field, so that the padding stays zero. */
void packed_launch_write(void *room, FunctionHandle function, const Launch *launch) {
    assert(launch->parameter_count <= MOST_LAUNCH_PARAMETERS);
    PackedLaunch *packed = room;
    packed->function = function;
    memcpy(packed->launch.grid, launch->grid, sizeof launch->grid);
    memcpy(packed->launch.block, launch->block, sizeof launch->block);
    packed->launch.shared_bytes = launch->shared_bytes;
    packed->launch.parameter_count = launch->parameter_count;
    packed->launch.awaits_predecessor = launch->awaits_predecessor;
    packed->launch.is_raw = launch->is_raw;
    packed->launch.is_cooperative = launch->is_cooperative;
    packed->launch.label = launch->label;
    char *value = (char *)room + first_offset(launch);
    for (int k = 0; k < launch->parameter_count; value += aligned(packed->sizes[k++])) {
        packed->sizes[k] = launch->parameter_sizes[k];
        memcpy(value, launch->parameters[k], packed->sizes[k]);
    }
}

FunctionHandle packed_launch_read(const void *packed, Launch *launch,
                                  void *parameters[MOST_LAUNCH_PARAMETERS]) {
    const PackedLaunch *head = packed;
    *launch = head->launch;
    launch->parameters = parameters;
    launch->parameter_sizes = head->sizes;
    char *value = (char *)packed + first_offset(launch);
    for (int k = 0; k < launch->parameter_count; value += aligned(head->sizes[k++]))
        parameters[k] = value;
    return head->function;
}

Status packed_launch_run(Device *device, StreamHandle stream, const void *arguments) {
    Launch launch;
    void *parameters[MOST_LAUNCH_PARAMETERS];
    FunctionHandle function = packed_launch_read(arguments, &launch, parameters);
    return device->backend->launch(device, stream, function, &launch);
}
