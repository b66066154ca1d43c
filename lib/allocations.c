/* A tree of address ranges under one lock. */
#include "allocations.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

static void *tree;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

[[gnu::constructor]] static void survive_fork(void)
{
    pthread_atfork(lock, unlock, unlock);
}

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    return a->start + a->bytes <= b->start ? -1 : b->start + b->bytes <= a->start;
}

static bool insert(struct allocation *allocation)
{
    lock();
    struct allocation **found;
    /* An entry in the way is stale: its memory went with a device reset, or through CUDA's own free. */
    while ((found = tsearch(allocation, &tree, compare)) && *found != allocation) {
        struct allocation *stale = *found;
        tdelete(stale, &tree, compare);
        free(stale);
    }
    unlock();
    if (!found)
        free(allocation);
    return found;
}

cudaops_status allocations_add(struct allocation allocation)
{
    struct allocation *entry = malloc(sizeof *entry);
    if (entry)
        *entry = allocation;
    return entry && insert(entry) ? CUDAOPS_OK : fail_host_memory();
}

void allocations_restore(struct allocation *allocation)
{
    insert(allocation);
}

static struct allocation *holder_of(const void *address)
{
    struct allocation **found =
        tfind(&(struct allocation){.start = (uintptr_t)address, .bytes = 1}, &tree, compare);
    return found ? *found : nullptr;
}

bool allocations_find(const void *address, struct allocation *out)
{
    lock();
    const struct allocation *found = holder_of(address);
    if (found)
        *out = *found;
    unlock();
    return found;
}

struct allocation *allocations_take(const void *address)
{
    lock();
    struct allocation *found = holder_of(address);
    if (found && found->start == (uintptr_t)address)
        tdelete(found, &tree, compare);
    else
        found = nullptr;
    unlock();
    return found;
}
