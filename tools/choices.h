/* What the command's options choose among, by name. */
#ifndef CUDAOPS_TOOLS_CHOICES_H
#define CUDAOPS_TOOLS_CHOICES_H

#include <cudaops.h>

enum { ANY = -1 };

/* cudaops_memory, and then malloc. */
enum { MEMORY_MALLOC = CUDAOPS_MEMORY_PINNED + 1, MEMORY_KINDS };
enum { STRATEGIES = CUDAOPS_STRATEGY_WARP_SHUFFLE + 1 };
extern const char *const memory_names[MEMORY_KINDS], *const strategy_names[STRATEGIES];

struct choices {
    const char *device;    /* NULL: the default */
    const char *op, *type; /* NULL: all */
    int memory, strategy;  /* or ANY, as are the numbers that follow */
    int64_t size, blocks, threads, only_case;
    uint64_t seed;
    bool full, json;
};

#define NO_CHOICES                                                                                           \
    {.memory = ANY, .strategy = ANY, .size = ANY, .blocks = ANY, .threads = ANY, .only_case = ANY, .seed = 1}

/* Whether a built-in, such as "sum_f32", has the chosen operation and type. */
bool is_chosen(const struct choices *choices, const char *builtin);

/* NULL on failure. */
void *memory_allocate(cudaops_context *ctx, int memory, size_t bytes);
void memory_free(cudaops_context *ctx, int memory, void *p);

#endif
