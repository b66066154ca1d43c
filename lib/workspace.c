/* A thread's workspaces only grow, and go when it ends. */
#include "workspace.h"

#include <pthread.h>
#include <stdlib.h>

static thread_local struct workspace {
    void *memory;
    size_t bytes;
} workspaces[WORKSPACE_USES];

static pthread_key_t key;
static int key_error;

static void release(void *data)
{
    struct workspace *all = data;
    for (int use = 0; use < WORKSPACE_USES; use++) {
        free(all[use].memory);
        all[use] = (struct workspace){};
    }
}

static void make_key(void)
{
    key_error = pthread_key_create(&key, release);
}

void *workspace_get(enum workspace_use use, size_t bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct workspace *workspace = &workspaces[use];
    if (bytes > workspace->bytes) {
        void *memory;
        pthread_once(&once, make_key);
        if (key_error || pthread_setspecific(key, workspaces) != 0 || posix_memalign(&memory, 64, bytes) != 0)
            return nullptr;
        free(workspace->memory);
        *workspace = (struct workspace){memory, bytes};
    }
    return workspace->memory;
}
