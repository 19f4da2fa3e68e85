/* Attention and convolution by cuDNN.
 *
 * cuDNN is told what to compute by a graph of descriptors, each of which is a list of attributes.
 * lua/gpuops/nn/cudnn/graph.lua writes those lists as bytes, so this file knows no operation. It
 * builds the graph, takes the first of cuDNN's suggestions that is exact enough, and keeps that
 * plan. */
#include "backend/cuda/cudnn_api.h"
#include "backend/cuda/driver.h"
#include "backend/cuda/libraries.h"
#include "backend/cuda/toolkit.h"
#include "base/files.h"
#include "kernel/table.h"

#include <assert.h>

enum { MOST_DESCRIPTORS = 128, MOST_SCALARS = 6, MOST_SUGGESTIONS = 32, MOST_NOTES = 16 };
enum { MOST_WORK_BYTES = 1 << 30 };

/* Before it, the gradient of attention needs its sums cleared by the caller. */
enum { OLDEST_VERSION = 90600 };

typedef cudnnBackendDescriptor_t Descriptor;

/* A description is this, and then each descriptor: a DescriptorHead, and each of its attributes.
 * The last is the graph. Tensors are numbered from 1: the arrays, and then the scalars. */
typedef struct {
    int32_t refused_notes; /* a bit for each of cuDNN's numerical notes that rules an engine out */
    int32_t array_count, scalar_count, descriptor_count;
    uint32_t scalars[MOST_SCALARS];
} DescriptionHead;

typedef struct {
    uint32_t type, attribute_count;
} DescriptorHead;

/* Its values follow. Those that are descriptors are given as int32 positions among the earlier
 * ones. */
typedef struct {
    uint32_t name, type, count, bytes;
} AttributeHead;

struct NetworkPlan {
    bool was_tried;
    DescriptionHead head;
    Descriptor execution; /* NULL if there is no way */
    int64_t work_bytes;
};

static struct { CUDNN_FUNCTIONS(LIBRARY_MEMBER) } cudnn;

/* Opening -------------------------------------------------------------------------------------- */

static Status load(void **library) {
    const char *setting = environment_value("GPUOPS_CUDNN");
    if (setting && strcmp(setting, "0") == 0)
        return FAIL("GPUOPS_CUDNN is 0");
    LibrarySearch search = {"libcudnn", 9, 9, .advice = "it is optional, and makes gpu.nn faster"};
    return toolkit_open_library(&search, library);
}

static Status cudnn_open(void);
LIBRARY_DEFINE_OPENER(cudnn_open, cudnn, "libcudnn", load(&library), CUDNN_FUNCTIONS(LIBRARY_BIND))

/* A cuDNN of a later CUDA than the driver's loads, but cannot run. */
static Status open_usable(void) {
    TRY(cudnn_open());
    if (cudnn.cudnnGetVersion() < OLDEST_VERSION)
        return FAIL("the one that was found is older than 9.6");
    size_t major = cudnn.cudnnGetCudartVersion() / 1000;
    return major <= (size_t)driver.major ? STATUS_OK
                                         : FAIL("the one that was found needs CUDA %zu", major);
}

void cudnn_describe(Text *out) {
    if (open_usable() != STATUS_OK) {
        text_printf(out, "attention and convolution: without cuDNN (%s)\n", status_message());
        return;
    }
    size_t version = cudnn.cudnnGetVersion();
    text_printf(out, "attention and convolution: cuDNN %zu.%zu\n", version / 10000,
                version / 100 % 100);
}

static Status check(cudnnStatus_t result) {
    return result ? FAIL("cuDNN failed: %s; GPUOPS_CUDNN=0 does without it",
                         cudnn.cudnnGetErrorString(result))
                  : STATUS_OK;
}

static Status make_ready(const AlgebraCall *call, Handles *handles) {
    if (!handles->networks) {
        cudnnHandle_t made;
        TRY(check(cudnn.cudnnCreate(&made)));
        handles->networks = made;
    }
    return check(cudnn.cudnnSetStream(handles->networks, call->stream));
}

/* Descriptors ---------------------------------------------------------------------------------- */

typedef struct {
    uint32_t name, type;
    int64_t count;
    const void *values;
} Attribute;

/* Gives NULL if cuDNN refuses. */
static Descriptor make_descriptor(uint32_t type, const Attribute *attributes, int count) {
    Descriptor made = NULL;
    if (cudnn.cudnnBackendCreateDescriptor(type, &made))
        return NULL;
    bool is_refused = false;
    for (const Attribute *each = attributes; each < attributes + count && !is_refused; each++)
        is_refused =
            cudnn.cudnnBackendSetAttribute(made, each->name, each->type, each->count, each->values);
    if (!is_refused && !cudnn.cudnnBackendFinalize(made))
        return made;
    cudnn.cudnnBackendDestroyDescriptor(made);
    return NULL;
}

/* Gives how many values there were. */
static int64_t read_attribute(Descriptor descriptor, uint32_t name, uint32_t type, int64_t room,
                              void *values) {
    int64_t count = 0;
    if (cudnn.cudnnBackendGetAttribute(descriptor, name, type, room, &count, values))
        return 0;
    return count < room ? count : room;
}

static void destroy_all(const Descriptor *descriptors, int count) {
    while (count-- > 0)
        if (descriptors[count])
            cudnn.cudnnBackendDestroyDescriptor(descriptors[count]);
}

/* Planning ------------------------------------------------------------------------------------- */

typedef struct {
    const char *next; /* in the description, whose parts all start at multiples of 8 bytes */
    NetworkPlan *plan;
    cudnnHandle_t handle;
    Descriptor descriptors[MOST_DESCRIPTORS];
} Planning;

static const void *take(Planning *planning, size_t bytes) {
    planning->next += bytes;
    return planning->next - bytes;
}

static Descriptor build_next(Planning *planning) {
    enum { MOST_ATTRIBUTES = 12 };
    const DescriptorHead *head = take(planning, sizeof *head);
    Attribute attributes[MOST_ATTRIBUTES];
    Descriptor references[MOST_DESCRIPTORS], *reference = references;
    assert(head->attribute_count <= MOST_ATTRIBUTES);
    for (uint32_t k = 0; k < head->attribute_count; k++) {
        const AttributeHead *given = take(planning, sizeof *given);
        const int32_t *values = take(planning, given->bytes);
        attributes[k] = (Attribute){given->name, given->type, given->count, values};
        if (given->type == CUDNN_TYPE_HANDLE)
            attributes[k].values = &planning->handle;
        if (given->type != CUDNN_TYPE_BACKEND_DESCRIPTOR)
            continue;
        attributes[k].values = reference;
        for (uint32_t item = 0; item < given->count; item++)
            *reference++ = planning->descriptors[values[item]];
    }
    return make_descriptor(head->type, attributes, (int)head->attribute_count);
}

static bool is_exact_enough(Descriptor suggestion, int32_t refused_notes) {
    Descriptor engine = NULL;
    uint32_t notes[MOST_NOTES];
    if (cudnn.cudnnBackendCreateDescriptor(CUDNN_BACKEND_ENGINE_DESCRIPTOR, &engine))
        return false;
    bool suits = read_attribute(suggestion, CUDNN_ATTR_ENGINECFG_ENGINE,
                                CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &engine) == 1;
    int64_t count = suits ? read_attribute(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                           CUDNN_TYPE_NUMERICAL_NOTE, MOST_NOTES, notes)
                          : 0;
    while (count-- > 0)
        suits = suits && !(notes[count] < 31 && refused_notes >> notes[count] & 1);
    cudnn.cudnnBackendDestroyDescriptor(engine);
    return suits;
}

static void try_suggestion(Planning *planning, Descriptor suggestion) {
    NetworkPlan *plan = planning->plan;
    const Attribute attributes[] = {
        {CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, 1, &planning->handle},
        {CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &suggestion},
    };
    Descriptor execution = make_descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, attributes, 2);
    if (execution &&
        read_attribute(execution, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1,
                       &plan->work_bytes) &&
        plan->work_bytes <= MOST_WORK_BYTES)
        plan->execution = execution;
    else
        destroy_all(&execution, 1);
}

static void choose_engine(Planning *planning, Descriptor graph) {
    const uint32_t mode = CUDNN_HEUR_MODE_A;
    const Attribute attributes[] = {
        {CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &graph},
        {CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1, &mode},
    };
    Descriptor adviser = make_descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, attributes, 2);
    Descriptor suggestions[MOST_SUGGESTIONS] = {0};
    int room = 0;
    while (
        adviser && room < MOST_SUGGESTIONS &&
        !cudnn.cudnnBackendCreateDescriptor(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, &suggestions[room]))
        room++;
    int64_t count = room ? read_attribute(adviser, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                          CUDNN_TYPE_BACKEND_DESCRIPTOR, room, suggestions)
                         : 0;
    for (int k = 0; k < count && !planning->plan->execution; k++)
        if (is_exact_enough(suggestions[k], planning->plan->head.refused_notes))
            try_suggestion(planning, suggestions[k]);
    destroy_all(suggestions, room);
    destroy_all(&adviser, 1);
}

static Status plan_with(AlgebraCall *call, Handles *handles, void *problem) {
    Planning *planning = problem;
    NetworkPlan *plan = planning->plan;
    /* A cuDNN that cannot start on this GPU is as good as none. */
    if (plan->was_tried || make_ready(call, handles) != STATUS_OK)
        return STATUS_OK;
    planning->handle = handles->networks;
    plan->head = *(const DescriptionHead *)take(planning, sizeof plan->head);
    assert(plan->head.descriptor_count <= MOST_DESCRIPTORS);
    int built = 0;
    while (built < plan->head.descriptor_count &&
           (planning->descriptors[built] = build_next(planning)))
        built++;
    if (built == plan->head.descriptor_count)
        choose_engine(planning, planning->descriptors[built - 1]);
    destroy_all(planning->descriptors, built);
    plan->was_tried = true;
    return STATUS_OK;
}

Status cuda_plan_network(AlgebraCall *call, const char *description, size_t bytes,
                         const NetworkPlan **plan) {
    static Table plans = {.value_bytes = MAX_DEVICES * sizeof(NetworkPlan)};
    void *by_device = NULL;
    *plan = NULL;
    if (open_usable() != STATUS_OK)
        return STATUS_OK;
    TRY(table_intern(&plans, description, bytes, NULL, &by_device));
    Planning planning = {description, (NetworkPlan *)by_device + call->device->index, NULL, {0}};
    TRY(libraries_run(call, plan_with, &planning));
    *plan = planning.plan->execution ? planning.plan : NULL;
    return STATUS_OK;
}

/* Running -------------------------------------------------------------------------------------- */

typedef struct {
    const NetworkPlan *plan;
    void *const *arrays;
} Running;

static Status run_with(AlgebraCall *call, Handles *handles, void *problem) {
    const Running *running = problem;
    const DescriptionHead *head = &running->plan->head;
    void *work = NULL;
    TRY(call->reserve(call, (size_t)running->plan->work_bytes + NETWORK_ALIGNMENT, &work));
    if (call->is_dry_run)
        return STATUS_OK;
    TRY(make_ready(call, handles));
    int count = head->array_count + head->scalar_count;
    int64_t numbers[NETWORK_MOST_ARRAYS + MOST_SCALARS];
    const void *addresses[NETWORK_MOST_ARRAYS + MOST_SCALARS];
    for (int k = 0; k < count; k++) {
        numbers[k] = k + 1;
        addresses[k] = k < head->array_count ? running->arrays[k]
                                             : (const void *)&head->scalars[k - head->array_count];
    }
    const Attribute attributes[] = {
        {CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, count, numbers},
        {CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, count, addresses},
        {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1, &work},
    };
    Descriptor arguments = make_descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, attributes, 3);
    if (!arguments)
        return FAIL_HOST_MEMORY();
    cudnnStatus_t result =
        cudnn.cudnnBackendExecute(handles->networks, running->plan->execution, arguments);
    cudnn.cudnnBackendDestroyDescriptor(arguments);
    return check(result);
}

Status cuda_run_network(AlgebraCall *call, const NetworkPlan *plan, void *const *arrays) {
    return libraries_run(call, run_with, &(Running){plan, arrays});
}
