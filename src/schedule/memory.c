/* Gives a step's results their memory.
 *
 * A result takes over the block of a value that nothing needs after this step, provided that the
 * step reads no element of it after writing there. For a write, that is what running in place
 * means. Where it cannot, a write either first copies the few elements that are in its way, or goes
 * to a new block that is given the rest of the old value. If the host or a capture knows the
 * block's address, it is the old value that moves instead. */
#include "schedule/run.h"

#include "graph/collection.h"

#include <string.h>

enum { MOST_SNAPSHOTS = 8 };

static Memory memory_of(Slot *slot) {
    return (Memory){.slot = slot, .base = slot->address, .block = slot->block};
}

/* Every replay of a capture reads its constants again. */
static bool is_last_use(const Slot *slot, const Step *step) {
    return slot->other_refs == 0 && slot->last_use == step->rank && !slot->is_taken_over &&
           !(step->schedule->context->capture && slot->block && slot->block->is_constant);
}

static bool is_pinned(const Run *run, const Slot *slot) {
    return slot->block && block_is_pinned(run->schedule->context, slot->block);
}

static bool is_shared(const Slot *slot) {
    return slot && slot->block && slot->block->shared;
}

static bool is_pointer(const Input *input) {
    return input->kind == INPUT_POINTER || input->kind == INPUT_ADDRESS;
}

/* What is in a write's way --------------------------------------------------------------------- */

/* The readers of a program are its operands, and then its whole arrays. */
static int count_readers(const Lowered *lowered) {
    return lowered->program.operand_count + lowered->whole_count;
}

static Memory *reader_memory(Lowered *lowered, int reader) {
    int operands = lowered->program.operand_count;
    return reader < operands ? &lowered->memories[reader]
                             : &lowered->wholes[reader - operands].memory;
}

static Region operand_region(const Program *program, int index, const char *base) {
    const Operand *operand = &program->operands[index];
    return (Region){&program->shape, operand->strides, operand->address + (intptr_t)base,
                    operand->dtype->itemsize};
}

static Region whole_region(const Input *input, const char *base) {
    return (Region){&input->layout->shape, input->layout->strides, input->offset + (intptr_t)base,
                    input->dtype->itemsize};
}

/* Whether each element is read only by the thread that then writes it. A scan reads ahead, and a
 * kernel that goes over its rows again may read after a total is written. */
static bool is_read_in_step(const Program *program, const Region *read, const Region *written,
                            int write) {
    bool writes_early = !program->operands[write].in_loop && program->has_last_pass;
    return !program->scans && !writes_early && read->offset == written->offset &&
           read->itemsize == written->itemsize &&
           memcmp(read->strides, written->strides, (size_t)program->shape.ndim * sizeof(int64_t)) ==
               0;
}

/* Whether making `result` in the block of `old` could change what a reader gets. Pointers alias as
 * they do in C. */
static bool is_in_the_way(Lowered *lowered, int reader, const Slot *result, const Slot *old) {
    const Program *program = &lowered->program;
    const Memory *memory = reader_memory(lowered, reader);
    const Input *whole = reader < program->operand_count
                             ? NULL
                             : lowered->wholes[reader - program->operand_count].input;
    if (memory->is_written || (whole && is_pointer(whole)) ||
        (memory->slot != old && !(is_shared(memory->slot) && is_shared(old))))
        return false;
    if (!whole && program->operands[reader].role == ROLE_ADDRESS)
        return true;
    const char *base = memory->slot->address;
    Region read = whole ? whole_region(whole, base) : operand_region(program, reader, base);
    for (int write = 0; write < program->operand_count; write++) {
        if (lowered->memories[write].slot != result)
            continue;
        Region written = operand_region(program, write, old->address);
        if ((whole || !is_read_in_step(program, &read, &written, write)) &&
            regions_may_overlap(&written, &read))
            return true;
    }
    for (const WholeArray *other = lowered->wholes; other < lowered->wholes + lowered->whole_count;
         other++) {
        Region written = whole_region(other->input, old->address);
        if (other->memory.is_written && other->memory.slot == old &&
            regions_may_overlap(&written, &read))
            return true;
    }
    return false;
}

static bool is_strided_operand(const Lowered *lowered, int reader) {
    return reader < lowered->program.operand_count &&
           lowered->program.operands[reader].role == ROLE_READ;
}

static size_t snapshot_bytes(Lowered *lowered, int reader) {
    if (!is_strided_operand(lowered, reader))
        return reader_memory(lowered, reader)->slot->value->bytes;
    Region region = operand_region(&lowered->program, reader, NULL);
    return compact_bytes(&region);
}

/* Has the reader read from a copy. */
static Status take_snapshot(Run *run, Lowered *lowered, int reader) {
    Memory *memory = reader_memory(lowered, reader), original = memory_of(memory->slot), copy = {0};
    size_t bytes = snapshot_bytes(lowered, reader);
    TRY(run_allocate_scratch(run, bytes, &copy));
    *memory = copy;
    if (!is_strided_operand(lowered, reader))
        return copy_whole(run, &copy, &original, bytes);
    Operand *operand = &lowered->program.operands[reader];
    Region region = operand_region(&lowered->program, reader, NULL);
    operand->address = 0;
    operand->array = lowered;
    return copy_compactly(run, &copy, &original, &region, operand->dtype, lowered->strides[reader]);
}

/* Giving a result a block ---------------------------------------------------------------------- */

static void take_over(Slot *result, Slot *donor) {
    result->address = donor->address;
    result->block = result->own_block = donor->block;
    result->donor = donor;
    donor->is_taken_over = true;
}

static Status give_new_block(Run *run, Slot *result) {
    Memory memory;
    TRY(run_allocate(run, result->value->bytes, &memory));
    result->address = memory.base;
    result->block = result->own_block = memory.block;
    return STATUS_OK;
}

static Status write_to_new_block(Run *run, const Overwrite *overwrite) {
    size_t bytes = overwrite->old->value->bytes;
    TRY(give_new_block(run, overwrite->successor));
    if (overwrite->covered_bytes == bytes)
        return STATUS_OK;
    Memory to = memory_of(overwrite->successor), from = memory_of(overwrite->old);
    const Write *write = overwrite->only_write;
    if (!write)
        return copy_whole(run, &to, &from, bytes);
    Shape shape = node_output_shape(write->node);
    Region region = {&shape, write->target->strides, write->target->offset,
                     write->target->dtype->itemsize};
    to.part_of = overwrite->successor;
    return copy_around(run, &to, &from, bytes, &region);
}

static Status move_old_value(Run *run, const Overwrite *overwrite) {
    Slot *old = overwrite->old;
    Memory pinned = memory_of(old), copy = {0};
    TRY(run_allocate(run, old->value->bytes, &copy));
    take_over(overwrite->successor, old);
    overwrite->successor->donors_copy = copy.block;
    old->address = copy.base;
    old->block = copy.block;
    old->is_taken_over = false;
    return copy_whole(run, &copy, &pinned, old->value->bytes);
}

static bool are_snapshots_cheaper(const Run *run, Lowered *lowered, const Overwrite *overwrite) {
    const Schedule *schedule = run->schedule;
    double launch = launch_cost(schedule->limits), snapshots = 0;
    size_t bytes = overwrite->old->value->bytes, all_snapshots = 0;
    int count = 0;
    for (int reader = 0; reader < count_readers(lowered); reader++)
        if (reader_memory(lowered, reader)->slot == overwrite->old &&
            is_in_the_way(lowered, reader, overwrite->successor, overwrite->old)) {
            all_snapshots += snapshot_bytes(lowered, reader);
            count++;
        }
    if (count == 0 || count > MOST_SNAPSHOTS || all_snapshots >= bytes)
        return count == 0;
    snapshots = (run->may_bundle ? 1 : count) * launch + 2 * (double)all_snapshots;
    double copied =
        (double)(is_pinned(run, overwrite->old) ? bytes : bytes - overwrite->covered_bytes);
    /* The copies around a region can share the write's own launch. */
    bool shares_launch =
        run->may_bundle && overwrite->only_write && !is_pinned(run, overwrite->old);
    return snapshots < 2 * copied + (copied > 0 && !shares_launch ? launch : 0) ||
           !memory_is_ample(schedule->state, bytes);
}

static Status place_overwrite(Run *run, const Step *step, Lowered *lowered,
                              const Overwrite *overwrite) {
    Slot *old = overwrite->old, *successor = overwrite->successor;
    bool in_place = is_last_use(old, step) && are_snapshots_cheaper(run, lowered, overwrite);
    if (!in_place && !is_pinned(run, old))
        return write_to_new_block(run, overwrite);
    /* Other values that the host shares may lie in the same memory, and cannot be moved. */
    for (int reader = 0; reader < count_readers(lowered); reader++)
        if ((in_place || reader_memory(lowered, reader)->slot != old) &&
            is_in_the_way(lowered, reader, successor, old))
            TRY(take_snapshot(run, lowered, reader));
    if (!in_place)
        return move_old_value(run, overwrite);
    take_over(successor, old);
    return STATUS_OK;
}

static bool is_operand(const Lowered *lowered, const Slot *slot) {
    for (int k = 0; k < lowered->program.operand_count; k++)
        if (lowered->memories[k].slot == slot)
            return true;
    return false;
}

/* An op that writes an array by hand does so even if nothing wants the new contents. It may spoil a
 * value that is about to go; of any other it is given a copy. */
static Status place_unwanted_write(Run *run, const Step *step, Lowered *lowered, Slot *old) {
    if (is_last_use(old, step) && !is_pinned(run, old) && !is_operand(lowered, old)) {
        if (run->draft)
            run->draft->replay->writes_in_place |= old->block != NULL;
        return STATUS_OK;
    }
    Memory original = memory_of(old), copy = {0};
    TRY(run_allocate_scratch(run, old->value->bytes, &copy));
    for (WholeArray *whole = lowered->wholes; whole < lowered->wholes + lowered->whole_count;
         whole++)
        if (whole->memory.slot == old && (whole->memory.is_written || is_pointer(whole->input)))
            whole->memory = (Memory){.base = copy.base, .block = copy.block, .is_written = true};
    return copy_whole(run, &copy, &original, old->value->bytes);
}

static bool is_read_only_in_step(Lowered *lowered, const Slot *result, const Slot *donor) {
    for (int reader = 0; reader < count_readers(lowered); reader++)
        if (reader_memory(lowered, reader)->slot == donor &&
            (reader >= lowered->program.operand_count ||
             is_in_the_way(lowered, reader, result, donor)))
            return false;
    return true;
}

static Slot *find_donor(const Run *run, const Step *step, Lowered *lowered, const Slot *result) {
    /* A join is written by several steps, which could not all be undone. */
    if (result->value->node->primitive->method == METHOD_JOIN)
        return NULL;
    for (int k = 0; k < lowered->program.operand_count; k++) {
        Slot *slot = lowered->memories[k].slot;
        if (slot && !lowered->memories[k].is_written && is_last_use(slot, step) &&
            slot->value->bytes == result->value->bytes && !slot->overwrite &&
            !is_pinned(run, slot) && is_read_only_in_step(lowered, result, slot))
            return slot;
    }
    return NULL;
}

static Status place_result(Run *run, const Step *step, Lowered *lowered, Slot *result) {
    Slot *donor = find_donor(run, step, lowered, result);
    if (!donor)
        return give_new_block(run, result);
    take_over(result, donor);
    return STATUS_OK;
}

static void set_memory(Memory *memory, const Slot *slot) {
    memory->base = slot->address;
    memory->block = slot->block;
}

static void set_memories(const Step *step, Lowered *lowered) {
    for (int k = 0; k < lowered->program.operand_count; k++) {
        Memory *memory = &lowered->memories[k];
        if (!memory->slot)
            continue;
        set_memory(memory, memory->slot);
        lowered->program.operands[k].is_spent =
            !memory->is_written && is_last_use(memory->slot, step);
    }
    for (WholeArray *whole = lowered->wholes; whole < lowered->wholes + lowered->whole_count;
         whole++) {
        const Slot *slot = whole->memory.slot;
        if (!slot)
            continue;
        bool sees_writes = whole->memory.is_written || is_pointer(whole->input);
        bool is_overwritten = slot->overwrite && slot->overwrite->step == step;
        set_memory(&whole->memory,
                   sees_writes && is_overwritten ? slot->overwrite->successor : slot);
    }
}

/* A survey of roots alone meets inputs that are still pending. */
static Status imagine_inputs(Run *run, const Step *step, Lowered *lowered) {
    for (int reader = 0; reader < count_readers(lowered); reader++) {
        const Memory *memory = reader_memory(lowered, reader);
        bool is_result = reader < lowered->program.operand_count && memory->is_written;
        if (memory->slot && !memory->slot->address && !is_result)
            TRY(give_new_block(run, memory->slot));
    }
    for (const Overwrite *overwrite = step->overwrites; overwrite; overwrite = overwrite->next)
        if (!overwrite->old->address)
            TRY(give_new_block(run, overwrite->old));
    return STATUS_OK;
}

Status place_results(Run *run, Step *step, Lowered *lowered) {
    if (run->schedule->mode == SCHEDULE_ROOTS_ALONE)
        TRY(imagine_inputs(run, step, lowered));
    for (const Overwrite *overwrite = step->overwrites; overwrite; overwrite = overwrite->next)
        TRY(place_overwrite(run, step, lowered, overwrite));
    for (const WholeArray *whole = lowered->wholes; whole < lowered->wholes + lowered->whole_count;
         whole++)
        if (whole->memory.slot && whole->memory.is_written && !input_successor(whole->input))
            TRY(place_unwanted_write(run, step, lowered, whole->memory.slot));
    for (const Write *write = step->writes; write; write = write->next)
        if (!write->slot->address && !write->target)
            TRY(place_result(run, step, lowered, write->slot));
    const Task *task = step->first_root->task;
    if (task && !task->work)
        TRY(give_new_block(run, step->finished));
    set_memories(step, lowered);
    return STATUS_OK;
}
