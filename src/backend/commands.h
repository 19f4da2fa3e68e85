/* Work for a stream that is written down, to be run later and more than once. A command's arguments
 * hold no pointer to themselves, so commands can be copied and compared as bytes. */
#ifndef GPUOPS_BACKEND_COMMANDS_H
#define GPUOPS_BACKEND_COMMANDS_H

#include "backend/backend.h"
#include "base/list.h"

typedef struct {
    StreamWork *work;
    /* In a graph, a command can be patched into any other with the same work, identity and size. */
    uint64_t identity;
    int offset, bytes; /* of its arguments */
} Command;

/* Start from {0}. */
struct Commands {
    LIST_OF(Command) list;
    LIST_OF(char) arguments;
};

static inline char *commands_arguments(const Commands *commands, int index) {
    return commands->arguments.at + commands->list.at[index].offset;
}

/* Copies the arguments; for NULL they are zeros. */
Status commands_add(Commands *commands, StreamWork *work, uint64_t identity, const void *arguments,
                    size_t bytes);

Status commands_add_launch(Commands *commands, FunctionHandle function, const Launch *launch);

/* Adds all of them, or none. */
Status commands_append(Commands *to, const Commands *from);

Status commands_run(const Commands *commands, Device *device, StreamHandle stream);

/* Leaves them empty and usable. */
void commands_free(Commands *commands);

/* A packed launch is a kernel's launch as a command's arguments ------------------------------- */

enum { MOST_LAUNCH_PARAMETERS = 128 };

/* The work of such a command. */
StreamWork packed_launch_run;

/* Patching a graph's node cannot change whether it is cooperative. */
static inline uint64_t packed_launch_identity(FunctionHandle function, const Launch *launch) {
    return (uintptr_t)function ^ (uint64_t)launch->is_cooperative << 63;
}

/* Where the value of a parameter starts. For `parameter_count`, this is the size of the whole. */
size_t packed_launch_offset(const Launch *launch, int parameter);

/* `room` is zeroed, and aligned to 16 bytes. */
void packed_launch_write(void *room, FunctionHandle function, const Launch *launch);

/* The launch points into `packed`, by way of `parameters`. */
FunctionHandle packed_launch_read(const void *packed, Launch *launch,
                                  void *parameters[MOST_LAUNCH_PARAMETERS]);

#endif
