/* Ten independent tasks, each on a thread and a stream of its own: allocate, copy in, scale, copy out. */
#include "example.h"

enum { TASKS = 10, LENGTH = 3 };

struct task {
    float factor, values[LENGTH];
};

static cudaops_status run_task(cudaops_context *stream, size_t index, void *tasks)
{
    struct task *task = (struct task *)tasks + index;
    float *x = cudaops_alloc(stream, CUDAOPS_MEMORY_DEVICE, LENGTH, sizeof *x);
    if (!x)
        return CUDAOPS_ERROR_NO_MEMORY;
    cudaops_status status = cudaops_copy(stream, x, task->values, sizeof task->values);
    if (status == CUDAOPS_OK)
        status = cudaops_scale(stream, LENGTH, task->factor, x, x);
    if (status == CUDAOPS_OK)
        status = cudaops_copy(stream, task->values, x, sizeof task->values);
    cudaops_free(stream, x);
    return status;
}

int main(void)
{
    struct task tasks[TASKS];
    for (int t = 0; t < TASKS; t++)
        tasks[t] = (struct task){(float)(t + 1) * (t == 4 ? 100.0F : 1.0F), {1, 2, 3}};
    check(cudaops_fanout(nullptr, TASKS, TASKS, run_task, tasks));

    int wrong = 0;
    for (int t = 0; t < TASKS; t++) {
        printf("task %d, times %3g:", t, tasks[t].factor);
        for (int i = 0; i < LENGTH; i++) {
            printf(" %4g", tasks[t].values[i]);
            wrong |= tasks[t].values[i] != tasks[t].factor * (float)(i + 1);
        }
        putchar('\n');
    }
    return wrong;
}
