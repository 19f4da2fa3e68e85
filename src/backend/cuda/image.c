#include "backend/cuda/image.h"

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

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The compiler numbers its own strings and tables anew in each binary. It also gives storage to the
 * constants of templates, of which the prelude and the toolkit's libraries have many. */
static bool is_from_source(const char *symbol) {
    static const char *const others[] = {"$",          ".",
                                         "__unnamed",  "__cudart",
                                         "__nv",       "_ZN26__nv_atomic",
                                         "_ZN6gpuops", "_ZN14numeric_limits",
                                         "_ZN4cuda",   "_ZN3cub",
                                         "_ZN6thrust"};
    for (size_t k = 0; k < sizeof others / sizeof others[0]; k++)
        if (starts_with(symbol, others[k]))
            return false;
    return true;
}

bool image_is_variable(const ElfSymbol *symbol) {
    return symbol->bytes > 0 && is_from_source(symbol->name) &&
           (starts_with(symbol->section, ".nv.global") ||
            strcmp(symbol->section, ".nv.constant3") == 0);
}

/* As in ".visible .global .align 4 .b8 table[64] = {". */
static void add_ptx_variable(const char *line, Text *symbols) {
    bool in_memory = false;
    for (; *line == '.' || (*line >= '0' && *line <= '9'); line += strspn(line, " ")) {
        in_memory |= starts_with(line, ".global ") || starts_with(line, ".const ");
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
