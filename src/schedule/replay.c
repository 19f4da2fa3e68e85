#include "schedule/replay.h"

#include "graph/collection.h"
#include "kernel/launch.h"
#include "runtime/profile.h"
#include "schedule/structure.h"

#include <stdlib.h>
#include <string.h>

enum { REPLAYS = 256, MOST_RESULTS = 8, MOST_PATCHES = 96, NO_DONOR = -1 };

/* A result is written to the host, takes over its donor's block, or gets a new one. */
typedef struct {
    int8_t value, donor;
} Result;

/* Values, nodes and inputs are named by their places in the structure. */
typedef struct {
    char *field; /* among the parameters */
    int value;
    int64_t offset;
} AddressPatch;

typedef struct {
    char *field;
    uint8_t node, input;
    uint16_t bytes;
} ScalarPatch;

typedef struct {
    FunctionHandle function;
    Launch launch;
    void *parameters[KERNEL_PARAMETERS];
    size_t sizes[KERNEL_PARAMETERS];
    uint64_t computed; /* bit k: the kernel computes node k */
    int result_count, address_count, scalar_count, word_count;
    Result results[MOST_RESULTS];
    AddressPatch addresses[MOST_PATCHES];
    ScalarPatch scalars[MOST_PATCHES];
    _Alignas(16) uint64_t words[]; /* the structure's, and then the parameters */
} Replay;

/* A structure has one place in the table, which it takes from any other. */
typedef struct Replays {
    Structure structure; /* of the work at hand */
    bool is_worth_remembering;
    uint64_t last_hashes[REPLAYS];
    Replay *table[REPLAYS];
} Replays;

void replays_free(Replays *replays) {
    for (int k = 0; replays && k < REPLAYS; k++)
        free(replays->table[k]);
    free(replays);
}

/* Remembering ---------------------------------------------------------------------------------- */

static size_t padded(size_t bytes) {
    return (bytes + 15) & ~(size_t)15;
}

static Replay *new_replay(const Structure *structure, const Lowered *lowered) {
    const Program *program = &lowered->program;
    size_t key_bytes = (size_t)structure->word_count * sizeof(uint64_t);
    size_t padding = (KERNEL_PARAMETERS + 1) * padded(1);
    Replay *replay = malloc(sizeof *replay + key_bytes +
                            launch_parameter_bytes(program, &lowered->plan) + padding);
    if (!replay)
        return NULL;
    replay->word_count = structure->word_count;
    memcpy(replay->words, structure->words, key_bytes);
    launch_describe(program, &lowered->plan, replay->sizes, &replay->launch);
    replay->launch.parameters = replay->parameters;
    char *room = (char *)replay->words + padded(key_bytes);
    for (int k = 0; k < KERNEL_PARAMETERS; room += padded(replay->sizes[k++]))
        replay->parameters[k] = room;
    memcpy(replay->parameters[PARAMETER_SCHEDULE], &lowered->plan.schedule,
           replay->sizes[PARAMETER_SCHEDULE]);
    launch_pack_geometry(program, &lowered->plan, replay->parameters[PARAMETER_GEOMETRY]);
    memcpy(replay->parameters[PARAMETER_SCALARS], program->scalars,
           replay->sizes[PARAMETER_SCALARS]);
    return replay;
}

static int place_of_node(const Structure *structure, const Node *node) {
    int place = 0;
    while (structure->nodes[place] != node)
        place++;
    return place;
}

static void note_patches(Replay *replay, const Structure *structure, const Lowered *lowered) {
    const Program *program = &lowered->program;
    char *scalars = replay->parameters[PARAMETER_SCALARS];
    int64_t *addresses = (int64_t *)replay->parameters[PARAMETER_GEOMETRY] +
                         launch_first_address_word(&lowered->plan);
    AddressPatch *patch = replay->addresses;
    for (int k = 0; k < program->operand_count; k++) {
        const Memory *memory = &lowered->memories[k];
        if (memory->slot)
            *patch++ = (AddressPatch){(char *)&addresses[k], memory->slot->value->place,
                                      program->operands[k].address - (intptr_t)memory->base};
    }
    /* An array that is written by hand has its successor's block, which is its own. */
    for (const WholeArray *whole = lowered->wholes; whole < lowered->wholes + lowered->whole_count;
         whole++)
        *patch++ = (AddressPatch){scalars + (whole->address_field - program->scalars),
                                  whole->input->value->place, whole->input->offset};
    replay->address_count = (int)(patch - replay->addresses);
    replay->scalar_count = lowered->placed_count;
    for (int k = 0; k < lowered->placed_count; k++) {
        const PlacedScalar *placed = &lowered->placed[k];
        const Node *node = placed->input->reader;
        replay->scalars[k] =
            (ScalarPatch){scalars + placed->offset, (uint8_t)place_of_node(structure, node),
                          (uint8_t)(placed->input - node->inputs), placed->bytes};
    }
}

static void note_results(Replay *replay, const Structure *structure, const Step *step) {
    replay->result_count = 0;
    for (const Slot *slot = step->finished; slot; slot = slot->next_finished)
        replay->results[replay->result_count++] =
            (Result){(int8_t)slot->value->place,
                     (int8_t)(slot->donor ? slot->donor->value->place : NO_DONOR)};
    replay->computed = 0;
    for (const Instance *instance = step->instances; instance; instance = instance->next)
        replay->computed |= UINT64_C(1) << place_of_node(structure, instance->node);
}

/* Scratch memory, and the addresses that a large map fetches ahead, are not patched. Such kernels
 * take far longer than planning them does. */
static bool can_be_replayed(const Step *step, const Lowered *lowered) {
    const Plan *plan = &lowered->plan;
    int results = 0;
    for (const Slot *slot = step->finished; slot; slot = slot->next_finished, results++)
        if (!slot->address)
            return false;
    for (const Overwrite *overwrite = step->overwrites; overwrite; overwrite = overwrite->next)
        if (lowered->whole_count > 0 && overwrite->successor->donor != overwrite->old)
            return false;
    bool fetches_ahead = plan->form.skeleton == SKELETON_MAP && plan->form.threads > 1 &&
                         plan->schedule.map.ahead.blocks > 0;
    return results <= MOST_RESULTS && plan->scratch_bytes == 0 && !fetches_ahead &&
           lowered->program.operand_count + lowered->whole_count <= MOST_PATCHES &&
           lowered->placed_count <= MOST_PATCHES;
}

void replay_remember(Schedule *schedule, const Lowered *lowered, FunctionHandle function) {
    Replays *replays = schedule->replays;
    if (!replays || !replays->is_worth_remembering || !can_be_replayed(schedule->steps, lowered))
        return;
    const Structure *structure = &replays->structure;
    Replay *replay = new_replay(structure, lowered);
    if (!replay)
        return;
    replay->function = function;
    note_patches(replay, structure, lowered);
    note_results(replay, structure, schedule->steps);
    free(replays->table[structure->hash % REPLAYS]);
    replays->table[structure->hash % REPLAYS] = replay;
}

/* Replaying ------------------------------------------------------------------------------------ */

typedef struct {
    Context *context;
    DeviceState *state;
    const Structure *structure;
    const Replay *replay;
    Block *blocks[STRUCTURE_VALUES];
} Repeat;

static Status find_blocks(Repeat *repeat) {
    Value *const *values = repeat->structure->values;
    for (int k = 0; k < repeat->structure->value_count; k++)
        repeat->blocks[k] = values[k]->block;
    for (int k = 0; k < repeat->replay->result_count; k++) {
        Result result = repeat->replay->results[k];
        if (result.donor != NO_DONOR)
            repeat->blocks[result.value] = repeat->blocks[result.donor];
        else if (!values[result.value]->host)
            TRY(memory_allocate(repeat->context, repeat->state, values[result.value]->bytes,
                                &repeat->blocks[result.value]));
    }
    return STATUS_OK;
}

static void release_new_blocks(const Repeat *repeat) {
    for (int k = 0; k < repeat->replay->result_count; k++) {
        Result result = repeat->replay->results[k];
        if (result.donor == NO_DONOR && repeat->blocks[result.value])
            memory_release(repeat->state, repeat->blocks[result.value]);
    }
}

static Status patch_and_launch(const Repeat *repeat) {
    const Replay *replay = repeat->replay;
    for (const AddressPatch *patch = replay->addresses;
         patch < replay->addresses + replay->address_count; patch++) {
        Block *block = repeat->blocks[patch->value];
        if (block)
            TRY(block_use(block, repeat->state->stream));
        const char *base = block ? block->address : repeat->structure->values[patch->value]->host;
        intptr_t address = (intptr_t)base + patch->offset;
        memcpy(patch->field, &address, sizeof address);
    }
    for (const ScalarPatch *patch = replay->scalars; patch < replay->scalars + replay->scalar_count;
         patch++)
        memcpy(patch->field, repeat->structure->nodes[patch->node]->inputs[patch->input].scalar,
               patch->bytes);
    return stream_launch(repeat->state->stream, replay->function, &replay->launch);
}

/* As run.c commits a step. */
static void commit(const Repeat *repeat) {
    const Replay *replay = repeat->replay;
    Value *const *values = repeat->structure->values;
    for (int k = 0; k < repeat->structure->node_count; k++)
        repeat->structure->nodes[k]->computations += replay->computed >> k & 1;
    const Result *end = replay->results + replay->result_count;
    for (const Result *result = replay->results; result < end; result++) {
        values[result->value]->refs++;
        if (result->donor != NO_DONOR)
            values[result->donor]->block = NULL;
    }
    for (const Result *result = replay->results; result < end; result++)
        if (!values[result->value]->host)
            value_store(repeat->context, values[result->value], repeat->blocks[result->value]);
    for (const Result *result = replay->results; result < end; result++)
        value_release(repeat->context, values[result->value]);
    repeat->context->collector.done = COLLECT_NONE;
    repeat->context->counts.launches++;
}

static const Replay *find_replay(Replays *replays) {
    const Structure *structure = &replays->structure;
    size_t at = structure->hash % REPLAYS;
    const Replay *replay = replays->table[at];
    if (replay && replay->word_count == structure->word_count &&
        memcmp(replay->words, structure->words, (size_t)structure->word_count * sizeof(uint64_t)) ==
            0)
        return replay;
    replays->is_worth_remembering = replays->last_hashes[at] == structure->hash;
    replays->last_hashes[at] = structure->hash;
    return NULL;
}

Status replay_if_known(Schedule *schedule, Value *const *roots, int count, bool *replayed) {
    Context *context = schedule->context;
    *replayed = false;
    if (!schedule->replays && !(schedule->replays = calloc(1, sizeof(Replays))))
        return FAIL_HOST_MEMORY();
    schedule->replays->is_worth_remembering = false;
    if (context->capture || profile_enabled ||
        !structure_find(context, roots, count, &schedule->replays->structure))
        return STATUS_OK;
    Repeat repeat;
    repeat.context = context;
    repeat.state = roots[0]->state;
    repeat.structure = &schedule->replays->structure;
    if (!(repeat.replay = find_replay(schedule->replays)))
        return STATUS_OK;
    Status status = find_blocks(&repeat);
    if (status == STATUS_OK)
        status = patch_and_launch(&repeat);
    *replayed = status == STATUS_OK;
    (*replayed ? commit : release_new_blocks)(&repeat);
    return status;
}
