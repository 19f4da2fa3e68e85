/* A host library's kernels and variables, by way of what device/raw.cuh exports. */
#include "backend/cpu/cpu.h"

#include "backend/elf.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char entry_prefix[] = "gpuops_entry_", own_prefix[] = "gpuops_";

/* An image's index is a list of these, in the order of their places. */
typedef struct {
    size_t place;
    size_t symbol;
    bool is_use; /* of shared memory, by code; else a kernel or a variable lies here */
} Mark;

static uintptr_t base_of(const Image *image) {
    struct link_map *library = NULL;
    dlinfo(image->handle, RTLD_DI_LINKMAP, &library);
    return library->l_addr;
}

static bool is_variable(const ElfSymbol *symbol) {
    return symbol->type == STT_OBJECT && symbol->bytes > 0;
}

static int compare_places(const void *first, const void *second) {
    const Mark *a = first, *b = second;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return a->is_use - b->is_use;
}

/* Shared memory is thread-local. */
static Status host_make_index(Image *image) {
    ElfSymbol symbol;
    for (size_t k = 0; elf_symbol(&image->binary, k, &symbol); k++)
        if (is_variable(&symbol) || string_starts_with(symbol.name, entry_prefix))
            text_append_bytes(&image->index, &(Mark){symbol.value, k, false}, sizeof(Mark));
    Mark use = {.is_use = true};
    for (size_t k = 0; elf_reference(&image->binary, k, &use.place, &use.symbol); k++)
        if (elf_symbol(&image->binary, use.symbol, &symbol) && symbol.type == STT_TLS &&
            !string_starts_with(symbol.name, own_prefix))
            text_append_bytes(&image->index, &use, sizeof use);
    if (image->index.data)
        qsort(image->index.data, image->index.length / sizeof use, sizeof use, compare_places);
    return text_status(&image->index);
}

/* The mark of the kernel or the variable at an address, or NULL. */
static const Mark *find_at(const Image *image, const void *address, ElfSymbol *symbol) {
    if (!address || !image->index.data)
        return NULL;
    Mark wanted = {.place = (uintptr_t)address - base_of(image)};
    const Mark *mark = bsearch(&wanted, image->index.data, image->index.length / sizeof wanted,
                               sizeof wanted, compare_places);
    return mark && elf_symbol(&image->binary, mark->symbol, symbol) ? mark : NULL;
}

static Status host_symbol_of(const Image *image, int index, const char **name) {
    char entry[32], pointer[32];
    (void)snprintf(entry, sizeof entry, "%s%d", entry_prefix, index);
    (void)snprintf(pointer, sizeof pointer, "gpuops_address_%d", index);
    void *const *variable = dlsym(image->handle, pointer);
    ElfSymbol symbol;
    if (!find_at(image, variable ? *variable : dlsym(image->handle, entry), &symbol))
        return FAIL("it is neither a kernel nor a variable in global memory");
    *name = symbol.name;
    return STATUS_OK;
}

static Status host_visit_variables(Device *device, const Image *image, VariableVisitor *visit,
                                   void *context) {
    (void)device;
    ElfSymbol symbol;
    for (size_t k = 0; elf_symbol(&image->binary, k, &symbol); k++) {
        bool is_mutable =
            strcmp(symbol.section, ".data") == 0 || strcmp(symbol.section, ".bss") == 0;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader's addresses are integers */
        void *address = (void *)(base_of(image) + symbol.value);
        if (is_variable(&symbol))
            TRY(visit(context, &(Variable){symbol.name, address, symbol.bytes, is_mutable}));
    }
    return STATUS_OK;
}

static bool is_first_use(const Mark *entry, const Mark *use) {
    const Mark *earlier = use - 1;
    while (earlier > entry && earlier->symbol != use->symbol)
        earlier--;
    return earlier == entry;
}

/* Everything that a kernel calls is inlined into its entry. */
static KernelNeeds host_needs_of(Device *device, const Image *image, const char *name,
                                 FunctionHandle function) {
    (void)device, (void)function;
    KernelNeeds needs = {.max_shared_bytes = IMITATED_SHARED_BYTES};
    ElfSymbol code, shared;
    const Mark *entry = find_at(image, dlsym(image->handle, name), &code);
    if (!entry)
        return needs;
    const Mark *end = (const Mark *)(image->index.data + image->index.length);
    for (const Mark *use = entry + 1; use < end && use->place - code.value < code.bytes; use++)
        if (use->is_use && is_first_use(entry, use) &&
            elf_symbol(&image->binary, use->symbol, &shared))
            needs.shared_bytes += shared.bytes;
    return needs;
}

const Inspector host_inspector = {host_symbol_of, host_visit_variables, host_needs_of,
                                  host_make_index};
