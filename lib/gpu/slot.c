/* The pool of slots, and their loan to CUDA graphs. */
#include "gpu/slot.h"

#include <stdlib.h>

static cudaops_status allocate_pinned(void **out, size_t bytes)
{
    return cuda_check(driver.cuMemHostAlloc(out, bytes, CU_MEMHOSTALLOC_DEVICEMAP),
                      "allocate pinned scratch memory");
}

static cudaops_status furnish(struct slot *slot)
{
    TRY(cuda_check(driver.cuStreamCreate(&slot->stream, CU_STREAM_NON_BLOCKING), "create a stream"));
    TRY(allocate_pinned((void **)&slot->desk, sizeof *slot->desk));
    memset(slot->desk, 0, sizeof *slot->desk);
    TRY(cuda_check(driver.cuMemAlloc(&slot->scratch, sizeof(struct scratch)), "allocate scratch memory"));
    TRY(cuda_check(driver.cuMemsetD8Async(slot->scratch, 0, sizeof(struct scratch), slot->stream),
                   "clear scratch memory"));
    return cuda_check(driver.cuStreamSynchronize(slot->stream), "clear scratch memory");
}

static cudaops_status create(struct device *device, struct slot **out)
{
    struct slot *slot = calloc(1, sizeof *slot);
    if (!slot)
        return fail_host_memory();
    slot->device = device;
    cudaops_status status = furnish(slot);
    if (status == CUDAOPS_OK) {
        *out = slot;
        return status;
    }
    if (slot->scratch)
        driver.cuMemFree(slot->scratch);
    if (slot->desk)
        driver.cuMemFreeHost(slot->desk);
    if (slot->stream)
        driver.cuStreamDestroy(slot->stream);
    free(slot);
    return status;
}

cudaops_status slot_take(struct device *device, struct slot **out)
{
    pthread_mutex_lock(&device->slots_mutex);
    struct slot *slot = device->free_slots;
    if (slot)
        device->free_slots = slot->next;
    pthread_mutex_unlock(&device->slots_mutex);
    if (!slot)
        TRY(create(device, &slot));
    atomic_store_explicit(&slot->holders, 1, memory_order_relaxed);
    atomic_store_explicit(&slot->desk->queued_fault, 0, memory_order_relaxed);
    atomic_store_explicit(&slot->desk->fault, 0, memory_order_relaxed);
    *out = slot;
    return CUDAOPS_OK;
}

void slot_release(struct slot *slot)
{
    if (--slot->holders)
        return;
    struct device *device = slot->device;
    pthread_mutex_lock(&device->slots_mutex);
    slot->next = device->free_slots;
    device->free_slots = slot;
    pthread_mutex_unlock(&device->slots_mutex);
}

cudaops_status slot_stage(struct slot *slot, size_t bytes, char **out)
{
    if (bytes > SMALL_STAGE_BYTES && !slot->stage)
        TRY(allocate_pinned((void **)&slot->stage, STAGE_BYTES));
    *out = bytes > SMALL_STAGE_BYTES ? slot->stage : slot->desk->small_stage;
    return CUDAOPS_OK;
}

static void return_from(struct slot **link)
{
    for (struct slot *slot; (slot = *link);) {
        *link = slot->next;
        slot_release(slot);
    }
}

void slot_return_all(struct gpu_stream *queue)
{
    return_from(&queue->borrowed);
}

/* A stream that is this far behind makes the caller wait, as CUDA's own queue does when it is full. */
enum { MAX_BORROWED = 32 };

cudaops_status slot_borrow(const struct scope *scope, struct slot **out)
{
    struct slot **link = &scope->queue->borrowed;
    int busy = 0;
    for (; *link && busy < MAX_BORROWED && driver.cuEventQuery((*link)->done) != CUDA_SUCCESS; busy++)
        link = &(*link)->next;
    if (*link && busy == MAX_BORROWED)
        TRY(cuda_check(driver.cuEventSynchronize((*link)->done), "finish the stream's work"));
    return_from(link);
    TRY(slot_take(scope->device, out));
    CUresult result =
        (*out)->done ? CUDA_SUCCESS : driver.cuEventCreate(&(*out)->done, CU_EVENT_DISABLE_TIMING);
    if (result != CUDA_SUCCESS)
        slot_release(*out);
    return cuda_check(result, "create an event");
}

cudaops_status slot_return_later(const struct scope *scope, struct slot *slot)
{
    slot->next = scope->queue->borrowed;
    scope->queue->borrowed = slot;
    CUresult result = driver.cuEventRecord(slot->done, scope->stream);
    if (result != CUDA_SUCCESS) /* the event would say at once that the stage is free */
        driver.cuStreamSynchronize(scope->stream);
    return cuda_check(result, "record an event");
}

static void release_for_graph(void *slot)
{
    slot_release(slot);
}

/* Hands one hold on the slot to the graph, or drops it on failure. */
static cudaops_status give_to_graph(struct slot *slot, CUgraph graph)
{
    CUuserObject object;
    CUresult result =
        driver.cuUserObjectCreate(&object, slot, release_for_graph, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (result != CUDA_SUCCESS)
        slot_release(slot);
    else if ((result = driver.cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE)) !=
             CUDA_SUCCESS)
        driver.cuUserObjectRelease(object, 1);
    return cuda_check(result, "attach scratch memory to the graph");
}

cudaops_status slot_for_queue(const struct scope *scope, struct slot **out)
{
    struct gpu_stream *queue = scope->queue;
    *out = queue->slot;
    if (!scope->capturing)
        return CUDAOPS_OK;

    CUstreamCaptureStatus status;
    cuuint64_t id;
    CUgraph graph;
    TRY(cuda_check(driver.cuStreamGetCaptureInfo_v2(scope->stream, &status, &id, &graph, nullptr, nullptr),
                   "query the capture"));
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return fail(UNSUPPORTED, "the stream's capture has been invalidated; end it and start another");
    if (!queue->capture_slot || queue->capture_id != id) {
        /* Replays report their faults to the stream's own slot, so the graph holds that too. */
        struct slot *slot;
        queue->slot->holders++;
        TRY(give_to_graph(queue->slot, graph));
        TRY(slot_take(scope->device, &slot));
        TRY(give_to_graph(slot, graph));
        queue->capture_slot = slot;
        queue->capture_id = id;
    }
    *out = queue->capture_slot;
    return CUDAOPS_OK;
}
