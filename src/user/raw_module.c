#include "user/raw_module.h"

#include "base/name_set.h"
#include "kernel/table.h"
#include "user/outline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

static const Token no_parameters = {"", 0};

static void keep_name(void *value, const char *key, unsigned number, const void *argument) {
    (void)number, (void)argument;
    *(const char **)value = key;
}

static Table names = {.value_bytes = sizeof(const char *), .initialise = keep_name};

/* Adding a binary ------------------------------------------------------------------------------ */

/* The copy of a variable that supply is the one in the oldest binary that has it. */
static const Variable *original_of(const RawInstance *instance, const char *symbol) {
    const Variable *found = NULL;
    for (const RawPart *part = instance->parts; part && !found; part = part->next)
        found = raw_binary_variable(part->binary, symbol);
    return found;
}

static void free_parts(RawPart *parts, const Stream *last_user) {
    for (RawPart *part = parts, *next; part; part = next) {
        next = part->next;
        for (Mirror *mirror = part->mirrors, *later; mirror; mirror = later) {
            later = mirror->next;
            free(mirror);
        }
        raw_binary_release(part->binary, last_user);
        free(part);
    }
}

typedef struct {
    Block block;    /* first, so that a pointer to it is one to the whole */
    RawPart *parts; /* once the module has gone */
} State;

static void free_state(Block *block) {
    free_parts(((State *)block)->parts, block->stream);
    free(block);
}

static Status need_state(RawInstance *instance) {
    if (instance->state)
        return STATUS_OK;
    State *state = malloc(sizeof *state);
    if (!state)
        return FAIL_HOST_MEMORY();
    *state = (State){.block = {.holders = 1, .dispose = free_state, .device = instance->device}};
    instance->state = &state->block;
    return STATUS_OK;
}

static Status add_mirrors(RawInstance *instance, RawPart *part) {
    for (const RawVariable *own = part->binary->variables; own; own = own->next) {
        if (!raw_variable_is_state(&own->is))
            continue;
        TRY(need_state(instance));
        const Variable *original = original_of(instance, own->symbol);
        if (original == &own->is || !original->is_mutable || original->bytes != own->is.bytes)
            continue;
        Mirror *mirror = malloc(sizeof *mirror);
        if (!mirror)
            return FAIL_HOST_MEMORY();
        *mirror = (Mirror){part->mirrors, original->address, own->is.address, own->is.bytes};
        part->mirrors = mirror;
    }
    return STATUS_OK;
}

static Status read_facts(Device *device, const RawBinary *binary, int index, GpuopsFacts *facts) {
    char symbol[32];
    (void)snprintf(symbol, sizeof symbol, "gpuops_facts_%d", index);
    const Variable *variable = raw_binary_variable(binary, symbol);
    if (!variable || variable->bytes != sizeof *facts)
        return FAIL("the compiled module lacks %s, which describes it", symbol);
    return device->backend->download(device, NULL, facts, variable->address, sizeof *facts);
}

static Status locate_kernel(const RawPart *part, const char *linked, RawSymbol *symbol) {
    Device *device = symbol->instance->device;
    const Image *image = &part->binary->image;
    TRY(device->backend->find_function(device, image->handle, linked, &symbol->function));
    symbol->needs = device->backend->inspector->needs_of(device, image, linked, symbol->function);
    symbol->mirrors = part->mirrors;
    return STATUS_OK;
}

static Status locate_variable(const GpuopsFacts *facts, const char *linked, RawSymbol *symbol) {
    const Variable *variable = original_of(symbol->instance, linked);
    if (!variable)
        return FAIL("the compiler kept no storage for \"%s\"", symbol->name);
    symbol->variable = *variable;
    symbol->shape.ndim = (int)facts->count;
    for (int axis = 0; axis < symbol->shape.ndim; axis++)
        symbol->shape.extent[axis] = facts->extents[axis];
    return STATUS_OK;
}

static Status add_symbol(const RawModule *module, RawInstance *instance, const RawPart *part,
                         const char *name, int index) {
    GpuopsFacts facts;
    const char *linked = NULL;
    void *kept_name = NULL;
    TRY(read_facts(instance->device, part->binary, index, &facts));
    TRY(instance->device->backend->inspector->symbol_of(&part->binary->image, index, &linked));
    TRY(table_intern(&names, name, strlen(name) + 1, NULL, &kept_name));
    int type_count = facts.is_kernel ? (int)facts.count : 1;
    RawSymbol *symbol = calloc(1, sizeof *symbol + (size_t)type_count * sizeof(RawType));
    if (!symbol)
        return FAIL_HOST_MEMORY();
    symbol->instance = instance;
    symbol->name = *(const char **)kept_name;
    symbol->is_outlined = part == instance->parts;
    symbol->type_count = type_count;
    for (int k = 0; k < type_count; k++)
        symbol->types[k] = raw_type_of(facts.types[k], module->source.records);
    Status status = facts.is_kernel ? locate_kernel(part, linked, symbol)
                                    : locate_variable(&facts, linked, symbol);
    if (status == STATUS_OK)
        LL_PREPEND(instance->symbols, symbol);
    else
        free(symbol);
    return status;
}

/* As raw_binary_build. A later part is for the first name that it exports. */
static Status add_part(const RawModule *module, RawInstance *instance, const KernelSupply *supply,
                       RawExports *exports, int count, int blamed) {
    RawPart *part = calloc(1, sizeof *part);
    if (!part)
        return FAIL_HOST_MEMORY();
    RawBuild build = {instance->device, &module->source, module->kept_name, supply};
    int chosen;
    if (raw_binary_build(&build, exports, count, blamed, &part->binary, &chosen) != STATUS_OK) {
        free(part);
        return STATUS_ERROR;
    }
    LL_APPEND(instance->parts, part);
    TRY(add_mirrors(instance, part));
    const WordList *described = &exports[chosen].names;
    if (part != instance->parts)
        return add_symbol(module, instance, part, described->words[0], 0);
    /* A name that cannot be placed is an error only for a script that asks for it. */
    for (int index = 0; index < described->count; index++)
        (void)add_symbol(module, instance, part, described->words[index], index);
    return STATUS_OK;
}

/* The first binary ----------------------------------------------------------------------------- */

static void free_instance(RawInstance *instance) {
    for (RawSymbol *symbol = instance->symbols, *next; symbol; symbol = next) {
        next = symbol->next;
        free(symbol);
    }
    if (instance->state) {
        ((State *)instance->state)->parts = instance->parts;
        pool_release(instance->state);
    } else {
        free_parts(instance->parts, NULL);
    }
    free(instance);
}

/* If the outline has guessed wrong, the text is compiled bare. */
static Status add_first_part(const RawModule *module, RawInstance *instance,
                             const KernelSupply *supply) {
    RawExports exports[2] = {0};
    NameSet seen = {0};
    Declaration found;
    for (Outline outline = {.cursor = module->source.own.data}; outline_next(&outline, &found);)
        if ((found.kind == DECLARES_KERNEL || found.kind == DECLARES_VARIABLE) &&
            name_set_add(&seen, found.name))
            raw_exports_add(&exports[0], found.name, found.kind == DECLARES_KERNEL, no_parameters);
    exports[0].descriptions.failed |= seen.failed;
    name_set_free(&seen);
    int count = exports[0].names.count > 0 ? 2 : 1;
    Status status = add_part(module, instance, supply, exports, count, count - 1);
    raw_exports_free(&exports[0]);
    raw_exports_free(&exports[1]);
    return status;
}

Status raw_module_instance(RawModule *module, Device *device, const KernelSupply *supply,
                           RawInstance **instance) {
    *instance = module->instances[device->index];
    if (*instance)
        return STATUS_OK;
    RawInstance *made = calloc(1, sizeof *made);
    if (!made)
        return FAIL_HOST_MEMORY();
    made->device = device;
    if (add_first_part(module, made, supply) != STATUS_OK) {
        free_instance(made);
        return STATUS_ERROR;
    }
    *instance = module->instances[device->index] = made;
    return STATUS_OK;
}

void raw_module_free(RawModule *module) {
    for (int index = 0; index < MAX_DEVICES; index++)
        if (module->instances[index])
            free_instance(module->instances[index]);
    raw_source_free(&module->source);
}

/* Names that the first binary lacks ------------------------------------------------------------ */

static bool is_of_kind(const Declaration *declaration, bool is_kernel) {
    return is_kernel ? declaration->kind == DECLARES_KERNEL ||
                           declaration->kind == DECLARES_KERNEL_TEMPLATE
                     : declaration->kind == DECLARES_VARIABLE;
}

/* How many times the text declares the name, apart from its template arguments. Gives the last
 * declaration of the wanted kind, or else one of another. */
static int find_declaration(const RawModule *module, const char *name, bool is_kernel,
                            Declaration *result) {
    size_t length = strcspn(name, "< ");
    int count = 0;
    Declaration found;
    for (Outline outline = {.cursor = module->source.own.data}; outline_next(&outline, &found);)
        if (strlen(found.name) == length && strncmp(found.name, name, length) == 0 &&
            (count++ == 0 || is_of_kind(&found, is_kernel)))
            *result = found;
    return count;
}

static Status fail_unknown(const RawModule *module, const char *name, bool is_kernel) {
    NameSet seen = {0};
    Text list = {0};
    Declaration found;
    for (Outline outline = {.cursor = module->source.own.data}; outline_next(&outline, &found);)
        if (is_of_kind(&found, is_kernel) && name_set_add(&seen, found.name))
            text_printf(&list, "%s%s%s", list.length ? ", " : "; it has ", found.name,
                        found.kind == DECLARES_KERNEL_TEMPLATE ? "<...>" : "");
    status_describe("the module has no %s named \"%s\"%s",
                    is_kernel ? "__global__ function" : "__device__ or __constant__ variable", name,
                    text_string(&list));
    name_set_free(&seen);
    text_free(&list);
    return STATUS_ERROR;
}

/* Anything else would be more than a name in the generated text. */
static bool is_plain_name(const char *name) {
    const char *rest = name + strspn(name, ": ");
    return token_is_name(token_next(&rest)) && !name[strcspn(name, "\n\r;{}#\"\\/")];
}

/* The compiler would fold a static variable that nothing seems to write into its first value. */
static void export_with_variables(const RawInstance *instance, const char *name, bool is_kernel,
                                  Token parameters, RawExports *exports) {
    raw_exports_add(exports, name, is_kernel, parameters);
    for (const RawSymbol *symbol = instance->symbols; symbol; symbol = symbol->next)
        if (!symbol->function && symbol->is_outlined)
            raw_exports_add(exports, symbol->name, false, no_parameters);
}

static Status add_late_part(RawModule *module, RawInstance *instance, const char *name,
                            bool is_kernel, const KernelSupply *supply) {
    Declaration declared = {0};
    int declarations = find_declaration(module, name, is_kernel, &declared);
    if (!is_plain_name(name) || (declarations > 0 && !is_of_kind(&declared, is_kernel)))
        return fail_unknown(module, name, is_kernel);
    bool is_template = declarations > 0 && declared.kind == DECLARES_KERNEL_TEMPLATE;
    if (is_template && declarations == 1 && !strchr(name, '<'))
        return FAIL("\"%s\" is a template: give its arguments, as in \"%s<float>\"", name, name);
    /* A kernel may share its name with functions of the prelude, as `norm` does. */
    RawExports exports[2] = {0};
    int count = declarations == 1 && declared.kind == DECLARES_KERNEL ? 2 : 1;
    for (int k = 0; k < count; k++)
        export_with_variables(instance, name, is_kernel, k ? declared.parameters : no_parameters,
                              &exports[k]);
    Status status = add_part(module, instance, supply, exports, count, 0);
    raw_exports_free(&exports[0]);
    raw_exports_free(&exports[1]);
    if (status == STATUS_OK)
        return STATUS_OK;
    if (declarations > 1 && declared.kind == DECLARES_KERNEL)
        return FAIL("\"%s\" is overloaded: give each kernel a name of its own", name);
    if (declarations > 0 ||
        (strchr(name, '<') && text_mentions(module->source.own.data, "include")))
        return FAIL("with \"%s\", %s", name, status_message());
    return fail_unknown(module, name, is_kernel);
}

Status raw_module_find(RawModule *module, Device *device, const char *name, bool is_kernel,
                       const KernelSupply *supply, const RawSymbol **symbol) {
    RawInstance *instance = NULL;
    TRY(raw_module_instance(module, device, supply, &instance));
    for (*symbol = instance->symbols; *symbol; *symbol = (*symbol)->next)
        if (strcmp((*symbol)->name, name) == 0 && ((*symbol)->function != NULL) == is_kernel)
            return STATUS_OK;
    TRY(add_late_part(module, instance, name, is_kernel, supply));
    *symbol = instance->symbols;
    return STATUS_OK;
}
