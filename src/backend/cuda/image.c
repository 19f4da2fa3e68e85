#include "backend/cuda/image.h"

#include <stdlib.h>
#include <string.h>

Status image_symbol_of(const Image *image, int index, const char **symbol) {
    const char *start = image->binary.data;
    const char *end = image->binary.length > 0 ? start + image->binary.length - 1 : NULL;
    for (int passed = 0; passed <= index && end; passed++)
        end = memrchr(start, '\0', (size_t)(end - start));
    if (!end)
        return FAIL("the compiler gave it no symbol");
    *symbol = end + 1;
    return STATUS_OK;
}

/* The mangled name from its outermost namespace on, or NULL. What has internal linkage is put in a
 * further namespace, whose name starts with _INTERNAL. */
static const char *outermost_namespace(const char *symbol) {
    if (!string_starts_with(symbol, "_ZN"))
        return NULL;
    char *name = NULL;
    size_t length = strtoul(symbol + 3, &name, 10);
    return string_starts_with(name, "_INTERNAL") ? name + strnlen(name, length) : symbol + 3;
}

/* The compiler numbers its own strings and tables anew in each binary. It also gives storage to
 * constants, of which our headers and the toolkit's libraries have many. */
static bool is_from_source(const char *symbol) {
    static const char *const names[] = {"$", ".", "__unnamed", "__cudart", "__nv", NULL};
    static const char *const namespaces[] = {
        "26__nv_atomic", "6gpuops", "14numeric_limits", "4cuda", "3cub", "6thrust", NULL};
    const char *scope = outermost_namespace(symbol);
    for (const char *const *other = scope ? namespaces : names; *other; other++)
        if (string_starts_with(scope ? scope : symbol, *other))
            return false;
    return true;
}

bool image_is_variable(const ElfSymbol *symbol) {
    return symbol->bytes > 0 && is_from_source(symbol->name) &&
           (string_starts_with(symbol->section, ".nv.global") ||
            strcmp(symbol->section, ".nv.constant3") == 0);
}

/* As in ".visible .global .align 4 .b8 table[64] = {". */
static void add_ptx_variable(const char *line, Text *symbols) {
    bool in_memory = false;
    for (; *line == '.' || (*line >= '0' && *line <= '9'); line += strspn(line, " ")) {
        in_memory |= string_starts_with(line, ".global ") || string_starts_with(line, ".const ");
        line += strcspn(line, " \n");
    }
    if (in_memory && is_from_source(line))
        text_printf(symbols, "%.*s%c", (int)strcspn(line, " [=;\n"), line, '\0');
}

void image_list_variables(const Text *binary, Text *symbols) {
    ElfSymbol symbol;
    for (size_t k = 0; elf_symbol(binary, k, &symbol); k++)
        if (image_is_variable(&symbol))
            text_printf(symbols, "%s%c", symbol.name, '\0');
    for (const char *line = binary->data; !elf_is(binary) && (line = strchr(line, '\n'));)
        add_ptx_variable(++line, symbols);
}
