#include "kernel/cache.h"

#include "kernel/table.h"

#include <string.h>

static Table kernels = {.value_bytes = sizeof(Kernel)};

typedef struct {
    size_t length;
    char bytes[sizeof(uint16_t[4]) + sizeof(PlanForm) +
               (MAX_OPERANDS + MAX_INSTRUCTIONS) * sizeof(uint32_t[2]) +
               MAX_ARGUMENTS * sizeof(Ref)];
} Key;

static void key_add(Key *key, const void *bytes, size_t length) {
    assert(key->length + length <= sizeof key->bytes);
    memcpy(key->bytes + key->length, bytes, length);
    key->length += length;
}

/* Everything that source_print reads. The scalars' types follow from the ops that take them. */
static void make_key(const Device *device, const Program *program, const PlanForm *form, Key *key) {
    key->length = 0;
    uint16_t head[] = {(uint16_t)device->index, (uint16_t)program->operand_count,
                       (uint16_t)program->instruction_count, (uint16_t)program->scalar_count};
    key_add(key, head, sizeof head);
    key_add(key, form, offsetof(PlanForm, access) + (size_t)program->operand_count);
    if (form->has_windows)
        key_add(key, form->window, (size_t)program->operand_count * sizeof *form->window);
    for (int k = 0; k < program->operand_count; k++) {
        const Operand *operand = &program->operands[k];
        uint32_t words[] = {operand->dtype->id,
                            (uint32_t)operand->role << 25 | (uint32_t)operand->in_loop << 24 |
                                (uint32_t)operand->walk << 16 | operand->source};
        key_add(key, words, sizeof words);
    }
    for (int index = 0; index < program->instruction_count; index++) {
        const Instruction *instruction = &program->instructions[index];
        uint32_t words[] = {instruction->op ? instruction->op->id : 0,
                            (uint32_t)instruction->kind << 25 |
                                (uint32_t)instruction->has_first_values << 24 |
                                (uint32_t)instruction->element_count << 16 |
                                (uint32_t)instruction->fold_lanes << 8 | instruction->fold_team};
        key_add(key, words, sizeof words);
    }
    key_add(key, program->arguments, (size_t)program->argument_count * sizeof(Ref));
}

static Status find(const Key *key, Kernel **kernel) {
    void *entry = NULL;
    TRY(table_intern(&kernels, key->bytes, key->length, NULL, &entry));
    *kernel = entry;
    return STATUS_OK;
}

Status cache_find(const Device *device, const Program *program, const PlanForm *form,
                  Kernel **kernel) {
    Key key;
    make_key(device, program, form, &key);
    return find(&key, kernel);
}

Status cache_find_bundle(Kernel *const *kinds, int count, size_t parameter_bytes, Kernel **kernel) {
    Key key;
    key.length = 0;
    /* A program's key begins with a device's index, which is never this. */
    uint16_t head[] = {MAX_DEVICES, (uint16_t)parameter_bytes};
    key_add(&key, head, sizeof head);
    key_add(&key, kinds, (size_t)count * sizeof(Kernel *));
    return find(&key, kernel);
}
