#include "kernel/bundle.h"

#include "base/rounding.h"
#include "runtime/profile.h"

#include <stdio.h>
#include <string.h>

enum {
    ALIGNMENT = 16,
    /* A larger map lasts so long that its own launch costs nothing to speak of. */
    MOST_PART_ELEMENTS = 1 << 22,
    MOST_PART_INSTRUCTIONS = 48,
    /* One block does so many blocks' work in about the time of a launch. */
    MOST_TINY_BLOCKS = 4,
    /* Parameters take time to send, so a bundle of few parts has a kernel that takes fewer. */
    SMALL_BUNDLE_BYTES = 1536,
};

static size_t aligned(size_t bytes) {
    return align_up(bytes, ALIGNMENT);
}

void bundle_clear(Bundle *bundle) {
    bundle->kind_count = 0;
    bundle->all_are_tiny = true;
    bundle->used = aligned(sizeof(GpuopsBundle));
    bundle->bytes_moved = 0;
    memset(bundle->parameters.bytes, 0, bundle->used);
}

bool bundle_suits(const Program *program, const Plan *plan, const Limits *limits) {
    return limits->skeletons == SKELETONS_SIMT && plan->form.skeleton == SKELETON_MAP &&
           !program->has_effects && !program->indexes_by_hand &&
           program->instruction_count <= MOST_PART_INSTRUCTIONS &&
           program->scalar_alignment <= ALIGNMENT &&
           shape_size(&program->shape) <= MOST_PART_ELEMENTS;
}

bool bundle_add(Bundle *bundle, Kernel *kind, const Program *program, const Plan *plan,
                bool follows) {
    GpuopsBundle *header = &bundle->parameters.header;
    int number = 0;
    while (number < bundle->kind_count && bundle->kinds[number] != kind)
        number++;
    size_t scalars_at = aligned(sizeof plan->schedule.map + launch_geometry_bytes(program, plan));
    size_t bytes = aligned(scalars_at + launch_scalar_bytes(program));
    bool all_are_tiny = bundle->all_are_tiny && plan->blocks <= MOST_TINY_BLOCKS;
    if (number == BUNDLE_KINDS || header->count == GPUOPS_BUNDLE_PARTS ||
        bundle->used + bytes > BUNDLE_BYTES || ((follows || header->in_order) && !all_are_tiny))
        return false;
    if (number == bundle->kind_count) {
        bundle->kinds[bundle->kind_count++] = kind;
        bundle->programs[number] = program;
        bundle->forms[number] = &plan->form;
    }
    size_t *starts = bundle->starts;
    starts[PARAMETER_SCHEDULE] = bundle->used;
    starts[PARAMETER_GEOMETRY] = bundle->used + sizeof plan->schedule.map;
    starts[PARAMETER_SCALARS] = bundle->used + scalars_at;
    char *all = bundle->parameters.bytes;
    memset(all + bundle->used, 0, bytes);
    memcpy(all + starts[PARAMETER_SCHEDULE], &plan->schedule.map, sizeof plan->schedule.map);
    launch_pack_geometry(program, plan, (int64_t *)(void *)(all + starts[PARAMETER_GEOMETRY]));
    memcpy(all + starts[PARAMETER_SCALARS], program->scalars, program->scalar_bytes);
    int first_block = header->count > 0 ? header->part[header->count - 1].end_block : 0;
    header->part[header->count++] =
        (GpuopsPart){(short)number, (short)bundle->used, first_block + (int)plan->blocks};
    header->in_order |= follows;
    bundle->all_are_tiny = all_are_tiny;
    bundle->used += bytes;
    if (profile_enabled)
        bundle->bytes_moved += launch_bytes_moved(program);
    return true;
}

static size_t parameter_bytes(const Bundle *bundle) {
    return bundle->used <= SMALL_BUNDLE_BYTES ? SMALL_BUNDLE_BYTES : BUNDLE_BYTES;
}

Status bundle_find_kernel(const Bundle *bundle, Kernel **kernel) {
    return cache_find_bundle(bundle->kinds, bundle->kind_count, parameter_bytes(bundle), kernel);
}

void bundle_describe(const Bundle *bundle, Build *build) {
    source_print_bundle(bundle->programs, bundle->forms, bundle->kind_count,
                        parameter_bytes(bundle), &build->source);
    snprintf(build->name.text, sizeof build->name.text, SOURCE_BUNDLE_NAME);
}

/* What is not used is cleared, so that two launches of the same work compare equal. */
Launch bundle_prepare(Bundle *bundle) {
    const GpuopsBundle *header = &bundle->parameters.header;
    uint32_t blocks = header->in_order ? 1 : (uint32_t)header->part[header->count - 1].end_block;
    bundle->parameter = &bundle->parameters;
    bundle->parameter_bytes = parameter_bytes(bundle);
    memset(bundle->parameters.bytes + bundle->used, 0, bundle->parameter_bytes - bundle->used);
    return (Launch){.grid = {blocks, 1, 1},
                    .block = {bundle->forms[0]->threads, 1, 1},
                    .parameters = &bundle->parameter,
                    .parameter_sizes = &bundle->parameter_bytes,
                    .parameter_count = 1,
                    .awaits_predecessor = true};
}

Status bundle_launch(Bundle *bundle, Stream *stream, FunctionHandle function) {
    Launch launch = bundle_prepare(bundle);
    if (profile_enabled)
        return profile_launch(stream, function, &launch, "small maps together",
                              bundle->bytes_moved);
    return stream_launch(stream, function, &launch);
}
