/* A graph is made by running its commands on a stream that is being captured. That gives a kernel
 * one node, whose parameters can be set again. A library's call gives nodes that only the library
 * understands, so one that will change is captured apart, as a child graph, and is patched by
 * capturing it again. */
#include "backend/cuda/graph.h"

#include "backend/commands.h"
#include "backend/cuda/driver.h"
#include "backend/cuda/launch.h"

#include <stdlib.h>

typedef struct {
    CUgraph graph; /* kept, since its nodes name those of the executable */
    CUgraphExec executable;
    struct {
        CUgraphNode node; /* NULL for a command that cannot be patched */
        CUgraph child;    /* only while the graph is being made */
    } parts[];
} Graph;

static const char creating[] = "cannot make a CUDA graph";
static const char patching[] = "cannot patch a CUDA graph";

static Status begin_capture(Gpu *gpu) {
    if (!gpu->capture_stream)
        TRY(driver_check(driver_create_stream(&gpu->capture_stream), creating));
    /* Relaxed, so that the host's other threads may go on allocating. */
    return driver_check(
        driver.cuStreamBeginCapture(gpu->capture_stream, CU_STREAM_CAPTURE_MODE_RELAXED), creating);
}

/* `status` is that of the captured work. The caller destroys any graph, even after a failure. */
static Status end_capture(const Gpu *gpu, Status status, CUgraph *graph) {
    CUresult result = driver_null_on_failure(driver.cuStreamEndCapture(gpu->capture_stream, graph),
                                             (void **)graph);
    return status == STATUS_OK ? driver_check(result, creating) : status;
}

static Status capture_command(Device *device, const Commands *commands, int index) {
    const Gpu *gpu = device->state;
    return commands->list.at[index].work(device, gpu->capture_stream,
                                         commands_arguments(commands, index));
}

static Status capture_child(Device *device, const Commands *commands, int index, CUgraph *child) {
    TRY(begin_capture(device->state));
    return end_capture(device->state, capture_command(device, commands, index), child);
}

/* The graph that is being captured, and the nodes that further work will follow. */
typedef struct {
    CUgraph graph;
    const CUgraphNode *nodes;
    size_t count;
} Frontier;

static Status find_frontier(const Gpu *gpu, Frontier *frontier) {
    CUstreamCaptureStatus state = 0;
    return driver_check(driver.cuStreamGetCaptureInfo(gpu->capture_stream, &state, NULL,
                                                      &frontier->graph, &frontier->nodes,
                                                      &frontier->count),
                        creating);
}

static Status add_child(const Gpu *gpu, CUgraph child, CUgraphNode *node) {
    Frontier frontier = {0};
    TRY(find_frontier(gpu, &frontier));
    TRY(driver_check(driver.cuGraphAddChildGraphNode(node, frontier.graph, frontier.nodes,
                                                     frontier.count, child),
                     creating));
    return driver_check(driver.cuStreamUpdateCaptureDependencies(
                            gpu->capture_stream, node, 1, CU_STREAM_SET_CAPTURE_DEPENDENCIES),
                        creating);
}

static bool is_kernel(const Commands *commands, int index) {
    return commands->list.at[index].work == packed_launch_run;
}

static Status capture_parts(Device *device, const Commands *commands, Graph *graph) {
    for (int k = 0; k < commands->list.count; k++) {
        if (graph->parts[k].child) {
            TRY(add_child(device->state, graph->parts[k].child, &graph->parts[k].node));
            continue;
        }
        TRY(capture_command(device, commands, k));
        Frontier frontier = {0};
        if (is_kernel(commands, k))
            TRY(find_frontier(device->state, &frontier));
        if (frontier.count == 1)
            graph->parts[k].node = frontier.nodes[0];
    }
    return STATUS_OK;
}

static Status instantiate(Device *device, const Commands *commands, const bool *will_change,
                          Graph *graph) {
    for (int k = 0; will_change && k < commands->list.count; k++)
        if (will_change[k] && !is_kernel(commands, k))
            TRY(capture_child(device, commands, k, &graph->parts[k].child));
    TRY(begin_capture(device->state));
    TRY(end_capture(device->state, capture_parts(device, commands, graph), &graph->graph));
    CUresult result = driver.cuGraphInstantiateWithFlags(&graph->executable, graph->graph, 0);
    return driver_check(driver_null_on_failure(result, (void **)&graph->executable), creating);
}

Status cuda_graph_create(Device *device, const Commands *commands, const bool *will_change,
                         GraphHandle *graph) {
    Gpu *gpu = device->state;
    HostThread host;
    *graph = NULL;
    TRY(gpu_enter(device, &host));
    Graph *made = calloc(1, sizeof *made + (size_t)commands->list.count * sizeof *made->parts);
    pthread_mutex_lock(&gpu->capturing);
    Status status = made ? instantiate(device, commands, will_change, made) : FAIL_HOST_MEMORY();
    pthread_mutex_unlock(&gpu->capturing);
    for (int k = 0; made && k < commands->list.count; k++)
        if (made->parts[k].child)
            driver.cuGraphDestroy(made->parts[k].child);
    gpu_leave(device, host, CUDA_SUCCESS, creating);
    if (status == STATUS_OK)
        *graph = made;
    else if (made)
        cuda_graph_destroy(device, made);
    return status;
}

static CUresult patch_kernel(Device *device, const Graph *graph, CUgraphNode node,
                             const void *packed) {
    Launch launch;
    void *parameters[MOST_LAUNCH_PARAMETERS];
    FunctionHandle function = packed_launch_read(packed, &launch, parameters);
    return cuda_set_kernel_node(device, graph->executable, node, function, &launch);
}

static Status patch_child(Device *device, const Graph *graph, const Commands *commands, int index) {
    Gpu *gpu = device->state;
    CUgraph child = NULL;
    pthread_mutex_lock(&gpu->capturing);
    Status status = capture_child(device, commands, index, &child);
    pthread_mutex_unlock(&gpu->capturing);
    if (status == STATUS_OK)
        status = driver_check(driver.cuGraphExecChildGraphNodeSetParams(
                                  graph->executable, graph->parts[index].node, child),
                              patching);
    if (child)
        driver.cuGraphDestroy(child);
    return status;
}

Status cuda_graph_patch(Device *device, GraphHandle graph, const Commands *commands, int index) {
    const Graph *own = graph;
    CUgraphNode node = own->parts[index].node;
    HostThread host;
    if (!node)
        return FAIL("%s: the command was not expected to change", patching);
    if (is_kernel(commands, index)) {
        TRY(gpu_enter_to_launch(device, &host));
        return gpu_leave(device, host,
                         patch_kernel(device, own, node, commands_arguments(commands, index)),
                         patching);
    }
    TRY(gpu_enter(device, &host));
    Status status = patch_child(device, own, commands, index);
    gpu_leave(device, host, CUDA_SUCCESS, patching);
    return status;
}

Status cuda_graph_launch(Device *device, StreamHandle stream, GraphHandle graph) {
    Gpu *gpu = device->state;
    const Graph *own = graph;
    recent_launches_note(&gpu->recent, stream, "one in a capture or a compiled function", true);
    RETURN_IN_CONTEXT(device, driver.cuGraphLaunch(own->executable, stream),
                      "cannot launch the graph");
}

void cuda_graph_destroy(Device *device, GraphHandle graph) {
    Graph *own = graph;
    HostThread host;
    if (gpu_enter(device, &host) == STATUS_OK) {
        CUresult result =
            own->executable ? driver.cuGraphExecDestroy(own->executable) : CUDA_SUCCESS;
        if (own->graph)
            driver.cuGraphDestroy(own->graph);
        gpu_leave(device, host, result, "cannot destroy a graph");
    }
    free(own);
}
