#include "backend/cuda/graph.h"

#include "backend/cuda/driver.h"

static const char creating[] = "cannot make a CUDA graph";

static CUresult begin_capture(Gpu *gpu) {
    CUresult result =
        gpu->capture_stream ? CUDA_SUCCESS : driver_create_stream(&gpu->capture_stream);
    if (result != CUDA_SUCCESS)
        return result;
    /* Relaxed, so that the host's other threads may go on allocating. */
    return driver.cuStreamBeginCapture(gpu->capture_stream, CU_STREAM_CAPTURE_MODE_RELAXED);
}

static Status capture(Device *device, StreamWork *work, const void *arguments, CUgraphExec *made) {
    Gpu *gpu = device->state;
    TRY(driver_check(begin_capture(gpu), creating));
    Status status = work(device, gpu->capture_stream, arguments);
    CUgraph graph = NULL;
    CUresult result = driver.cuStreamEndCapture(gpu->capture_stream, &graph);
    if (status == STATUS_OK && result == CUDA_SUCCESS)
        result = driver.cuGraphInstantiateWithFlags(made, graph, 0);
    if (graph)
        driver.cuGraphDestroy(graph);
    return status == STATUS_OK ? driver_check(result, creating) : status;
}

Status cuda_graph_create(Device *device, StreamWork *work, const void *arguments,
                         GraphHandle *graph) {
    Gpu *gpu = device->state;
    HostThread host;
    CUgraphExec made = NULL;
    TRY(gpu_enter(device, &host));
    pthread_mutex_lock(&gpu->capturing);
    Status status = capture(device, work, arguments, &made);
    pthread_mutex_unlock(&gpu->capturing);
    gpu_leave(device, host, CUDA_SUCCESS, creating);
    *graph = status == STATUS_OK ? made : NULL;
    return status;
}

Status cuda_graph_launch(Device *device, StreamHandle stream, GraphHandle graph) {
    Gpu *gpu = device->state;
    recent_launches_note(&gpu->recent, stream, "one in a capture", true);
    RETURN_IN_CONTEXT(device, driver.cuGraphLaunch(graph, stream), "cannot launch the graph");
}

void cuda_graph_destroy(Device *device, GraphHandle graph) {
    HostThread host;
    if (gpu_enter(device, &host) == STATUS_OK)
        gpu_leave(device, host, driver.cuGraphExecDestroy(graph), "cannot destroy a graph");
}
