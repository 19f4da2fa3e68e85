#include "schedule/draft.h"

#include <assert.h>
#include <stdlib.h>

/* Memory number k lies in the middle of the (k + 1)th stretch of addresses. The counters are number
 * 0, and the values of the structure come next, whether or not they are stored. */
enum { STRETCH_BITS = 42, MOST_MEMORIES = (1 << (62 - STRETCH_BITS)) - 1, FIRST_VALUE = 1 };
enum { NO_AREA = -1 };

static intptr_t start_of(int memory) {
    return (2 * (intptr_t)memory + 3) << (STRETCH_BITS - 1);
}

static int memory_at(intptr_t address) {
    return (int)(address >> STRETCH_BITS) - 1;
}

static char *made_up_address(int memory, const char *real) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a plan looks at addresses, never through them */
    return (char *)(start_of(memory) + (intptr_t)real % DEVICE_ALIGNMENT);
}

static Status add_memory(Draft *draft, size_t bytes) {
    if (draft->memories.count == MOST_MEMORIES || bytes >> (STRETCH_BITS - 2))
        return FAIL("the work is too large for one schedule");
    return LIST_APPEND(&draft->memories, (Lifetime){bytes, .first = -1}) ? STATUS_OK
                                                                         : FAIL_HOST_MEMORY();
}

Status draft_begin(Draft *draft, const Structure *structure) {
    assert(!draft->replay);
    if (!(draft->replay = calloc(1, sizeof(Replay))))
        return FAIL_HOST_MEMORY();
    draft->structure = structure;
    draft->memories.count = draft->fields.count = 0;
    TRY(add_memory(draft, 0));
    for (int place = 0; place < structure->values.count; place++) {
        Slot *slot = structure->values.at[place]->slot;
        bool has_memory = slot->block || slot->address;
        if (has_memory)
            slot->address = made_up_address(FIRST_VALUE + place, slot->address);
        /* A value that is never stored may be far larger than any memory. */
        TRY(add_memory(draft, has_memory ? slot->value->bytes : 0));
    }
    return STATUS_OK;
}

Status draft_allocate(Draft *draft, size_t bytes, char **address) {
    *address = made_up_address(draft->memories.count, NULL);
    return add_memory(draft, bytes);
}

uint32_t *draft_counters(void) {
    return (uint32_t *)(void *)made_up_address(0, NULL);
}

/* Commands ------------------------------------------------------------------------------------- */

static Status note_address(Draft *draft, size_t offset) {
    return LIST_APPEND(&draft->fields, (DraftField){.offset = (int)offset}) ? STATUS_OK
                                                                            : FAIL_HOST_MEMORY();
}

Status draft_note_program(Draft *draft, const Lowered *lowered,
                          const size_t starts[KERNEL_PARAMETERS]) {
    const Program *program = &lowered->program;
    size_t offsets[MOST_SCHEDULE_ADDRESSES];
    int count = launch_find_schedule_addresses(&lowered->plan, offsets);
    for (int k = 0; k < count; k++)
        TRY(note_address(draft, starts[PARAMETER_SCHEDULE] + offsets[k]));
    for (int k = 0; k < program->operand_count; k++)
        if (program->operands[k].role != ROLE_POSITION)
            TRY(note_address(draft, starts[PARAMETER_GEOMETRY] +
                                        launch_operand_address(&lowered->plan, k)));
    for (int k = 0; k < lowered->whole_count; k++)
        TRY(note_address(draft, starts[PARAMETER_SCALARS] +
                                    (size_t)(lowered->wholes[k].address_field - program->scalars)));
    for (int k = 0; k < lowered->placed_count; k++) {
        const PlacedScalar *placed = &lowered->placed[k];
        DraftField field = {(int)starts[PARAMETER_SCALARS] + placed->offset, placed->bytes,
                            placed->input};
        if (!LIST_APPEND(&draft->fields, field))
            return FAIL_HOST_MEMORY();
    }
    return STATUS_OK;
}

/* Until the draft is finished, a patch's `area` is the number of a memory. */
static bool add_address_patch(Draft *draft, int field) {
    Replay *replay = draft->replay;
    intptr_t address = 0;
    memcpy(&address, replay->commands.arguments.at + field, sizeof address);
    int memory = memory_at(address);
    assert(memory >= 0 && memory < draft->memories.count);
    Lifetime *lifetime = &draft->memories.at[memory];
    lifetime->last = replay->commands.list.count - 1;
    lifetime->first = lifetime->first < 0 ? lifetime->last : lifetime->first;
    return LIST_APPEND(&replay->addresses,
                       (AddressPatch){field, memory, address - start_of(memory)});
}

static bool add_scalar_patch(Draft *draft, int field, const DraftField *noted) {
    const Node *node = noted->scalar->reader;
    return LIST_APPEND(&draft->replay->scalars, (ScalarPatch){field, noted->bytes, node->place,
                                                              (int)(noted->scalar - node->inputs)});
}

static int last_command_offset(const Draft *draft) {
    const Commands *commands = &draft->replay->commands;
    return commands->list.at[commands->list.count - 1].offset;
}

/* Turns what has been noted into patches of the last command. */
static Status add_patches(Draft *draft, size_t start) {
    int first = last_command_offset(draft) + (int)start;
    for (int k = 0; k < draft->fields.count; k++) {
        const DraftField *noted = &draft->fields.at[k];
        if (!(noted->scalar ? add_scalar_patch(draft, first + noted->offset, noted)
                            : add_address_patch(draft, first + noted->offset)))
            return FAIL_HOST_MEMORY();
    }
    draft->fields.count = 0;
    return STATUS_OK;
}

Status draft_add_launch(Draft *draft, FunctionHandle function, const Launch *launch, size_t start) {
    TRY(commands_add_launch(&draft->replay->commands, function, launch));
    draft->replay->launches++;
    return add_patches(draft, start);
}

Status draft_add_copy(Draft *draft, const StreamCopy *copy) {
    assert(draft->fields.count == 0);
    TRY(commands_add(&draft->replay->commands, stream_run_copy, 0, copy, sizeof *copy));
    TRY(note_address(draft, offsetof(StreamCopy, to)));
    if (copy->from)
        TRY(note_address(draft, offsetof(StreamCopy, from)));
    return add_patches(draft, 0);
}

Status draft_add_task(Draft *draft, const Node *node, const void *arguments) {
    const Task *task = node->task;
    Replay *replay = draft->replay;
    assert(draft->fields.count == 0);
    TRY(commands_add(&replay->commands, task->work, task->identity, arguments, task->bytes));
    replay->launches++;
    ScalarPatch whole = {last_command_offset(draft), (int)task->bytes, node->place, TASK_ARGUMENTS};
    if (!LIST_APPEND(&replay->scalars, whole))
        return FAIL_HOST_MEMORY();
    for (int k = 0; k < node->input_count; k++)
        TRY(note_address(draft, (size_t)node->inputs[k].field));
    for (int k = 0; k < task->work_area_count; k++)
        TRY(note_address(draft, task->work_areas[k].field));
    return add_patches(draft, 0);
}

/* Finishing ------------------------------------------------------------------------------------ */

typedef struct {
    int owner; /* the value that has it afterwards */
    int area;
} Fate;

/* Whether something still needs the value after the last step. */
static bool outlasts_schedule(const Slot *slot) {
    return slot->is_root || slot->other_refs > 0 || slot->last_use == AFTER_THE_LAST;
}

static Status add_area(Replay *replay, Area area) {
    replay->new_bytes += area.bytes;
    return LIST_APPEND(&replay->areas, area) ? STATUS_OK : FAIL_HOST_MEMORY();
}

/* A stored value keeps its block, unless it has moved or a value that lasts has taken that over. */
static Status find_owners(Draft *draft, const Schedule *schedule, Fate *fates) {
    const Structure *structure = draft->structure;
    for (int memory = 0; memory < draft->memories.count; memory++)
        fates[memory] = (Fate){NO_VALUE, NO_AREA};
    for (int place = 0; place < structure->values.count; place++) {
        const Slot *slot = structure->values.at[place]->slot;
        int memory = slot->address ? memory_at((intptr_t)slot->address) : 0;
        if (!slot->value->node && (memory == FIRST_VALUE + place || outlasts_schedule(slot)))
            fates[memory].owner = place;
    }
    for (const Step *step = schedule->steps; step; step = step->next)
        for (const Slot *slot = step->finished; slot; slot = slot->next_finished) {
            int place = slot->value->place;
            draft->replay->writes_in_place |= slot->block != NULL;
            if (outlasts_schedule(slot) && slot->address)
                fates[memory_at((intptr_t)slot->address)].owner = place;
            else if (outlasts_schedule(slot))
                TRY(add_area(draft->replay, (Area){AREA_TOKEN, NO_VALUE, .owner = place}));
        }
    return STATUS_OK;
}

/* False for a temporary, and for memory that is neither used nor handed over. */
static bool describe_area(const Draft *draft, int memory, int owner, Area *area) {
    const Lifetime *lifetime = &draft->memories.at[memory];
    int place = memory - FIRST_VALUE;
    if (memory == 0) {
        *area = (Area){AREA_COUNTERS, NO_VALUE, .owner = NO_VALUE};
        return lifetime->first >= 0;
    }
    if (place >= draft->structure->values.count) {
        *area = (Area){AREA_RESULT, NO_VALUE, owner, .bytes = lifetime->bytes};
        return owner != NO_VALUE;
    }
    const Value *value = draft->structure->values.at[place];
    *area = (Area){value->host ? AREA_HOST : AREA_STORED, place, .owner = owner};
    return value->host || (!value->node && (lifetime->first >= 0 || owner != place));
}

/* What is left without an area is a temporary. Afterwards only those have lifetimes. */
static Status add_areas(Draft *draft, Fate *fates) {
    Replay *replay = draft->replay;
    for (int memory = 0; memory < draft->memories.count; memory++) {
        Area area;
        if (!describe_area(draft, memory, fates[memory].owner, &area))
            continue;
        fates[memory].area = replay->areas.count;
        draft->memories.at[memory].first = -1;
        TRY(add_area(replay, area));
    }
    size_t bytes = 0;
    TRY(pack_lifetimes(draft->memories.at, draft->memories.count, &bytes));
    return bytes > 0 ? add_area(replay, (Area){AREA_ARENA, NO_VALUE, NO_VALUE, .bytes = bytes})
                     : STATUS_OK;
}

static void aim_patches(const Draft *draft, const Fate *fates) {
    const Replay *replay = draft->replay;
    for (int k = 0; k < replay->addresses.count; k++) {
        AddressPatch *patch = &replay->addresses.at[k];
        int memory = patch->area, area = fates[memory].area;
        patch->area = area == NO_AREA ? replay->areas.count - 1 : area;
        if (area == NO_AREA) {
            patch->offset += (int64_t)draft->memories.at[memory].offset;
        } else if (replay->areas.at[area].source != NO_VALUE) {
            const Value *value = draft->structure->values.at[memory - FIRST_VALUE];
            patch->offset -=
                (intptr_t)(value->block ? value->block->address : value->host) % DEVICE_ALIGNMENT;
        }
    }
}

static Status list_recomputable(const Draft *draft, const Schedule *schedule) {
    for (const Step *step = schedule->steps; step; step = step->next) {
        uint64_t stamp = ++schedule->context->clock;
        for (const Instance *instance = step->instances; instance; instance = instance->next) {
            Node *node = instance->node;
            const Value *output = node->outputs[0];
            bool stays = output && !output->slot->address && outlasts_schedule(output->slot);
            if (node->stamp != stamp && (stays || !output) &&
                !LIST_APPEND(&draft->replay->recomputable, node->place))
                return FAIL_HOST_MEMORY();
            node->stamp = stamp;
        }
    }
    return STATUS_OK;
}

static Status settle_memory(Draft *draft, const Schedule *schedule, Fate *fates) {
    TRY(find_owners(draft, schedule, fates));
    TRY(add_areas(draft, fates));
    aim_patches(draft, fates);
    return list_recomputable(draft, schedule);
}

Status draft_finish(Draft *draft, const Schedule *schedule, Replay **replay) {
    Fate *fates = calloc((size_t)draft->memories.count, sizeof *fates);
    Status status = fates ? settle_memory(draft, schedule, fates) : FAIL_HOST_MEMORY();
    free(fates);
    TRY(status);
    *replay = draft->replay;
    draft->replay = NULL;
    return STATUS_OK;
}

void draft_abandon(Draft *draft) {
    if (draft->replay)
        replay_free(draft->replay);
    draft->replay = NULL;
}

void draft_free(Draft *draft) {
    free(draft->memories.at);
    free(draft->fields.at);
}
