/* The built-ins as typed kernels. */
#include "kernel/builtins.h"

#include "error.h"

#define BUILTIN_ROW(name, t, ladder, parameters, body)                                                       \
    {#name "_" #t, #name, TYPE_##t, LADDER_##ladder, parameters, body},
const struct builtin builtins[BUILTIN_COUNT] = {PUBLIC_BUILTINS(BUILTIN_ROW) PRIVATE_BUILTINS(BUILTIN_ROW)};

cudaops_status builtin_kernel(enum builtin_code code, const cudaops_kernel **out)
{
    static _Atomic(cudaops_kernel *) compiled[BUILTIN_COUNT];
    cudaops_kernel *kernel = atomic_load_explicit(&compiled[code], memory_order_acquire);
    if (!kernel) {
        /* No lock, so none can be held across a fork. */
        cudaops_kernel *mine;
        TRY(kernel_compile(builtins[code].parameters, builtins[code].body, &builtins[code], &mine));
        if (atomic_compare_exchange_strong(&compiled[code], &kernel, mine))
            kernel = mine;
        else
            kernel_destroy(mine);
    }
    *out = kernel;
    return CUDAOPS_OK;
}

const char *cudaops_builtin_name(size_t index)
{
    return index < BUILTIN_FIRST_PRIVATE ? builtins[index].name : nullptr;
}

cudaops_status cudaops_builtin(const char *name, const cudaops_kernel **out)
{
    if (!name || !out)
        return fail_null(name ? "out" : "name");
    for (int code = 0; code < BUILTIN_FIRST_PRIVATE; code++)
        if (strcmp(name, builtins[code].name) == 0)
            return builtin_kernel((enum builtin_code)code, out);
    return fail(INVALID,
                "name \"%.60s\" is no built-in; use one such as \"scale_f32\", from cudaops_builtin_name",
                name);
}
