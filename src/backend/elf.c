#include "backend/elf.h"

#include <string.h>

bool elf_is(const Text *file) {
    return file->length >= sizeof(Elf64_Ehdr) && memcmp(file->data, ELFMAG, SELFMAG) == 0;
}

/* NULL unless the file holds all of those bytes. */
static const char *bytes_at(const Text *file, size_t base, size_t offset, size_t count) {
    size_t length = file->length;
    bool inside = base <= length && offset <= length - base && count <= length - base - offset;
    return inside ? file->data + base + offset : NULL;
}

static bool read_item(const Text *file, size_t table, size_t index, void *item, size_t bytes) {
    const char *found = bytes_at(file, table, index * bytes, bytes);
    if (found)
        memcpy(item, found, bytes);
    return found;
}

static const Elf64_Ehdr *header_of(const Text *file) {
    return (const Elf64_Ehdr *)file->data;
}

/* One that is not there is empty, here and below. */
static Elf64_Shdr section_at(const Text *file, size_t index) {
    Elf64_Shdr section = {0};
    if (index < header_of(file)->e_shnum)
        read_item(file, header_of(file)->e_shoff, index, &section, sizeof section);
    return section;
}

/* The NUL after every Text ends any string in it. */
static const char *string_at(const Text *file, size_t table, size_t offset) {
    const char *string = bytes_at(file, section_at(file, table).sh_offset, offset, 0);
    return string ? string : "";
}

static const char *name_of(const Text *file, const Elf64_Shdr *section) {
    return section->sh_name ? string_at(file, header_of(file)->e_shstrndx, section->sh_name) : "";
}

static Elf64_Shdr section_named(const Text *file, const char *name) {
    size_t count = elf_is(file) ? header_of(file)->e_shnum : 0;
    Elf64_Shdr section;
    for (size_t index = 0; index < count; index++) {
        if (!read_item(file, header_of(file)->e_shoff, index, &section, sizeof section))
            break;
        if (strcmp(name_of(file, &section), name) == 0)
            return section;
    }
    return (Elf64_Shdr){0};
}

static bool read_entry(const Text *file, const Elf64_Shdr *table, size_t index, void *entry,
                       size_t bytes) {
    return index < table->sh_size / bytes && read_item(file, table->sh_offset, index, entry, bytes);
}

bool elf_symbol(const Text *file, size_t index, ElfSymbol *symbol) {
    Elf64_Shdr table = section_named(file, ".symtab");
    Elf64_Sym entry;
    if (!read_entry(file, &table, index, &entry, sizeof entry))
        return false;
    Elf64_Shdr home = section_at(file, entry.st_shndx);
    *symbol = (ElfSymbol){.name = string_at(file, table.sh_link, entry.st_name),
                          .section = name_of(file, &home),
                          .type = ELF64_ST_TYPE(entry.st_info),
                          .value = entry.st_value,
                          .bytes = entry.st_size};
    if (home.sh_type == SHT_PROGBITS && symbol->type != STT_TLS)
        symbol->contents =
            bytes_at(file, home.sh_offset, entry.st_value - home.sh_addr, entry.st_size);
    return true;
}

bool elf_reference(const Text *file, size_t index, size_t *place, size_t *symbol) {
    Elf64_Shdr table = section_named(file, ".rela.text");
    Elf64_Rela use;
    if (!read_entry(file, &table, index, &use, sizeof use))
        return false;
    *place = use.r_offset;
    *symbol = ELF64_R_SYM(use.r_info);
    return true;
}
