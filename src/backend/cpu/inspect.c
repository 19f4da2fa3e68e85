/* A host library's kernels and variables, by way of what device/raw.cuh exports. */
#include "backend/cpu/cpu.h"

#include "backend/elf.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static char *address_of(const Image *image, const ElfSymbol *symbol) {
    struct link_map *library = NULL;
    dlinfo(image->handle, RTLD_DI_LINKMAP, &library);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader's addresses are integers */
    return (char *)(library->l_addr + symbol->value);
}

static bool is_variable(const ElfSymbol *symbol) {
    return symbol->type == STT_OBJECT && symbol->bytes > 0;
}

static Status host_symbol_of(const Image *image, int index, const char **name) {
    char exported[32];
    ElfSymbol symbol;
    (void)snprintf(exported, sizeof exported, "gpuops_entry_%d", index);
    bool found = elf_find(&image->binary, exported, &symbol);
    (void)snprintf(exported, sizeof exported, "gpuops_address_%d", index);
    char **address = found ? NULL : dlsym(image->handle, exported);
    for (size_t k = 0; address && !found && elf_symbol(&image->binary, k, &symbol); k++)
        found = is_variable(&symbol) && address_of(image, &symbol) == *address;
    if (!found)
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
        if (is_variable(&symbol))
            TRY(visit(context, &(Variable){symbol.name, address_of(image, &symbol), symbol.bytes,
                                           is_mutable}));
    }
    return STATUS_OK;
}

/* Everything that a kernel calls is inlined into its entry, and shared memory is thread-local. */
static KernelNeeds host_needs_of(Device *device, const Image *image, const char *name,
                                 FunctionHandle function) {
    (void)device, (void)function;
    static const char own_prefix[] = "gpuops_";
    KernelNeeds needs = {.max_shared_bytes = IMITATED_SHARED_BYTES};
    ElfSymbol entry, symbol;
    bool found = elf_find(&image->binary, name, &entry);
    for (size_t k = 0; found && elf_symbol(&image->binary, k, &symbol); k++)
        if (symbol.type == STT_TLS && strncmp(symbol.name, own_prefix, strlen(own_prefix)) != 0 &&
            elf_refers_to(&image->binary, &entry, k))
            needs.shared_bytes += symbol.bytes;
    return needs;
}

const Inspector host_inspector = {host_symbol_of, host_visit_variables, host_needs_of};
