/* Names for the command's options. */
#include "choices.h"

#include <stdlib.h>
#include <string.h>

const char *const memory_names[MEMORY_KINDS] = {"device", "managed", "pinned", "malloc"};

const char *const strategy_names[STRATEGIES] = {"tuned",         "per-element", "grid-stride",
                                                "serial",        "chunked",     "interleaved",
                                                "shared-serial", "shared-tree", "warp-shuffle"};

bool is_chosen(const struct choices *choices, const char *builtin)
{
    const char *suffix = strrchr(builtin, '_');
    size_t length = (size_t)(suffix - builtin);
    bool op = !choices->op || strcmp(choices->op, builtin) == 0 ||
              (strlen(choices->op) == length && strncmp(choices->op, builtin, length) == 0);
    return op && (!choices->type || strcmp(choices->type, suffix + 1) == 0);
}

void *memory_allocate(cudaops_context *ctx, int memory, size_t bytes)
{
    return memory == MEMORY_MALLOC ? malloc(bytes + !bytes)
                                   : cudaops_alloc(ctx, (cudaops_memory)memory, bytes, 1);
}

void memory_free(cudaops_context *ctx, int memory, void *p)
{
    if (memory == MEMORY_MALLOC)
        free(p);
    else
        cudaops_free(ctx, p);
}
