#include "user/raw_binary.h"

#include "base/lock.h"
#include "kernel/module.h"
#include "kernel/table.h"
#include "user/outline.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* Devices never unload code, so a script that makes the same module in a loop must not load it each
 * time. */
typedef struct Copies {
    RawBinary *shared; /* the only one needed, if it has no state */
    RawBinary *idle;   /* else those that no module is using */
} Copies;

static Table sources = {.value_bytes = sizeof(Copies)};

bool raw_variable_is_state(const Variable *variable) {
    static const char *const own[] = {"gpuops_facts_", "gpuops_address_"};
    for (size_t k = 0; k < sizeof own / sizeof own[0]; k++)
        if (string_starts_with(variable->symbol, own[k]))
            return false;
    return variable->is_mutable;
}

static int compare_symbols(const void *first, const void *second) {
    return strcmp(((const Variable *)first)->symbol, ((const Variable *)second)->symbol);
}

const Variable *raw_binary_variable(const RawBinary *binary, const char *symbol) {
    const Variable *const *found =
        tfind(&(Variable){.symbol = symbol}, &binary->by_symbol, compare_symbols);
    return found ? *found : NULL;
}

static void keep_variable(void *variable) {
    (void)variable;
}

static void free_binary(RawBinary *binary) {
    tdestroy(binary->by_symbol, keep_variable);
    for (RawVariable *variable = binary->variables, *next; variable; variable = next) {
        next = variable->next;
        free(variable);
    }
    first_values_free(binary->first_values);
    text_free(&binary->image.binary);
    text_free(&binary->image.index);
    text_free(&binary->log);
    free(binary);
}

void raw_binary_release(RawBinary *binary, const Stream *last_user) {
    if (!binary->copies) {
        free_binary(binary);
    } else if (binary->first_values) {
        binary->last_user = last_user;
        lock_acquire(LOCK_RAW_COPIES);
        LL_PREPEND(binary->copies->idle, binary);
        lock_release(LOCK_RAW_COPIES);
    }
}

static Status add_variable(void *context, const Variable *variable) {
    RawBinary *binary = context;
    size_t symbol_bytes = strlen(variable->symbol) + 1;
    RawVariable *copy = malloc(sizeof *copy + symbol_bytes);
    if (!copy)
        return FAIL_HOST_MEMORY();
    copy->is = *variable;
    copy->is.symbol = memcpy(copy->symbol, variable->symbol, symbol_bytes);
    LL_PREPEND(binary->variables, copy);
    return tsearch(&copy->is, &binary->by_symbol, compare_symbols) ? STATUS_OK : FAIL_HOST_MEMORY();
}

/* A CUBIN gives every constexpr value storage, and does not mark it. */
static Status mark_constants(RawBinary *binary, const char *text) {
    OutlineNames names = {0};
    Status status = outline_sort_names(text, &names);
    for (RawVariable *variable = binary->variables; variable; variable = variable->next)
        if (outline_is_constant(&names, variable->symbol))
            variable->is.is_mutable = false;
    outline_names_free(&names);
    return status;
}

static Status inspect(const RawBuild *build, RawBinary *binary) {
    const Inspector *inspector = build->device->backend->inspector;
    if (inspector->make_index)
        TRY(inspector->make_index(&binary->image));
    TRY(inspector->visit_variables(build->device, &binary->image, add_variable, binary));
    return mark_constants(binary, build->source->own.data);
}

static Status load(const RawBuild *build, const ModuleRequest *request, RawBinary **result) {
    RawBinary *binary = calloc(1, sizeof *binary);
    if (!binary)
        return FAIL_HOST_MEMORY();
    Module module;
    Status status = module_build(build->device, request, build->supply, &module);
    binary->image = (Image){.handle = module.handle, .binary = module.binary};
    binary->log = module.log;
    build->supply->counts->compiles += module.origin == MODULE_COMPILED;
    build->supply->counts->disk_hits += module.origin == MODULE_FROM_DISK;
    bool loaded = status == STATUS_OK && module.origin != MODULE_ABSENT;
    if (loaded)
        status = inspect(build, binary);
    if (!loaded || status != STATUS_OK) {
        free_binary(binary);
        return status;
    }
    *result = binary;
    return STATUS_OK;
}

/* After a failure the binary is gone. */
static Status keep_among(Copies *copies, Device *device, RawBinary **result) {
    RawBinary *binary = *result;
    for (const RawVariable *variable = binary->variables; variable; variable = variable->next)
        if (raw_variable_is_state(&variable->is) &&
            first_values_add(&binary->first_values, device, &variable->is) != STATUS_OK) {
            free_binary(binary);
            *result = NULL;
            return STATUS_ERROR;
        }
    lock_acquire(LOCK_RAW_COPIES);
    if (binary->first_values || !copies->shared)
        binary->copies = copies;
    if (!binary->first_values && !copies->shared)
        copies->shared = binary;
    lock_release(LOCK_RAW_COPIES);
    return STATUS_OK;
}

/* Leaves *result NULL if there is none. */
static Status take_copy(Copies *copies, Device *device, RawBinary **result) {
    lock_acquire(LOCK_RAW_COPIES);
    RawBinary *idle = copies->idle;
    if (idle)
        copies->idle = idle->next;
    *result = copies->shared;
    lock_release(LOCK_RAW_COPIES);
    assert(!idle || idle->first_values);
    if (!idle)
        return STATUS_OK;
    if ((idle->last_user && stream_await(idle->last_user) != STATUS_OK) ||
        first_values_restore(idle->first_values, device) != STATUS_OK) {
        raw_binary_release(idle, idle->last_user);
        return STATUS_ERROR;
    }
    *result = idle;
    return STATUS_OK;
}

/* Leaves *binary NULL on a miss with disk_only. */
static Status find_or_load(const RawBuild *build, const ModuleRequest *request,
                           RawBinary **binary) {
    bool is_sure;
    CacheKey key = module_key(build->device, &request->source, &is_sure);
    uint64_t words[] = {key.high, key.low, (uint64_t)build->device->index};
    void *copies = NULL;
    TRY(table_intern(&sources, words, sizeof words, NULL, &copies));
    TRY(take_copy(copies, build->device, binary));
    if (*binary)
        return STATUS_OK;
    TRY(load(build, request, binary));
    return *binary && is_sure ? keep_among(copies, build->device, binary) : STATUS_OK;
}

static Status attempt(const RawBuild *build, RawExports *exports, bool disk_only, bool keeps,
                      RawBinary **binary) {
    TRY(text_status(&exports->descriptions));
    TRY(word_list_finish(&exports->names));
    TRY(word_list_finish(&exports->expressions));
    Text text = {0};
    text_printf(&text, "%s%s", build->source->whole.data, text_string(&exports->descriptions));
    const WordList *options = &build->source->options;
    ModuleRequest request = {.source = {.text = text.data,
                                        .options = (const char *const *)options->words,
                                        .option_count = options->count,
                                        .is_raw = true,
                                        .names = (const char *const *)exports->expressions.words,
                                        .name_count = exports->expressions.count},
                             .title = "the text",
                             .disk_only = disk_only};
    Status status = text_status(&text);
    if (status == STATUS_OK && keeps)
        status = module_keep_source(build->kept_name, text.data);
    if (status == STATUS_OK)
        status = find_or_load(build, &request, binary);
    text_free(&text);
    return status;
}

Status raw_binary_build(const RawBuild *build, RawExports *exports, int count, int blamed,
                        RawBinary **binary, int *chosen) {
    *binary = NULL;
    for (*chosen = 0; *chosen < count; ++*chosen) {
        TRY(attempt(build, &exports[*chosen], true, build->kept_name && *chosen == 0, binary));
        if (*binary)
            return STATUS_OK;
    }
    Text error = {0};
    for (*chosen = 0; *chosen < count; ++*chosen) {
        if (attempt(build, &exports[*chosen], false, false, binary) == STATUS_OK)
            break;
        if (*chosen == blamed)
            text_append(&error, status_message());
    }
    Status status = *binary ? STATUS_OK : FAIL("%s", error.data ? error.data : status_message());
    text_free(&error);
    return status;
}
