/* What can be said of a call's arguments without looking at memory. */
#include "batch.h"

#include <stdckdint.h>

cudaops_status check_counts(const cudaops_kernel *kernel, size_t n, size_t count)
{
    if (!kernel)
        return fail(INVALID, "kernel is NULL; pass one from cudaops_compile or cudaops_builtin");
    if (count != (size_t)kernel->parameter_count)
        return fail(INVALID, "count is %zu, but the kernel has %d parameters; pass an argument for each",
                    count, kernel->parameter_count);
    if ((uint64_t)n > MAX_ELEMENTS)
        return fail(INVALID, "n is %zu, above the limit of 2^40 elements; was a negative number passed?", n);
    return CUDAOPS_OK;
}

static cudaops_status check_stride(const cudaops_parameter *parameter, const struct argument *argument,
                                   size_t alignment)
{
    uint64_t distance = magnitude_of(argument->stride), span;
    if (distance & (alignment - 1))
        return fail(INVALID, "%.40s's stride of %td bytes misaligns its elements; use a multiple of %zu",
                    parameter->name, argument->stride, alignment);
    if (parameter->written && distance < argument->size && argument->count > 1)
        return fail(
            INVALID,
            "%.40s is written, but its stride of %td bytes makes its elements overlap; use %d or more",
            parameter->name, argument->stride, argument->size);
    if (ckd_mul(&span, distance, (uint64_t)argument->count) || span > PTRDIFF_MAX / 2 ||
        (argument->stride < 0 && span - distance > (uintptr_t)argument->address))
        return fail(INVALID,
                    "%.40s's %zu elements, %td bytes apart, leave the address space; check its stride",
                    parameter->name, argument->count, argument->stride);
    return CUDAOPS_OK;
}

cudaops_status check_unusual_argument(const cudaops_parameter *parameter, const cudaops_arg *arg,
                                      const struct argument *argument)
{
    size_t size = parameter->size, count = argument->count, alignment = size < 8 ? size : alignof(int64_t);
    if (arg->type != parameter->type && arg->type != CUDAOPS_TYPE_UNCHECKED)
        return fail(INVALID,
                    "%.40s has type %s in the kernel, but its argument points to %s; make them agree",
                    parameter->name, type_info[parameter->type].c_name,
                    (unsigned)arg->type < TYPE_COUNT ? type_info[arg->type].c_name : "an unknown type");
    if (count == 0)
        return CUDAOPS_OK;
    if (!arg->address)
        return fail(INVALID, "%.40s is NULL; pass the address of %zu %s", parameter->name, count,
                    type_info[parameter->type].c_name);
    if ((uintptr_t)arg->address & (alignment - 1))
        return fail(INVALID, "%.40s (%p) is misaligned; align it to %zu bytes", parameter->name, arg->address,
                    alignment);
    struct argument as_given = *argument;
    as_given.stride = arg->stride;
    return arg->strided ? check_stride(parameter, &as_given, alignment) : CUDAOPS_OK;
}

/* An output may be exactly an input. But not a segment's result, which would land on another's element. */
static bool is_in_place(const struct call *call, size_t output, size_t input)
{
    const cudaops_parameter *written = parameter_of(call, output), *read = parameter_of(call, input);
    const struct argument to = argument_of(call, output), from = argument_of(call, input);
    size_t count = (size_t)call->kernel->parameter_count;
    return !read->written && read->type == written->type && to.address == from.address &&
           to.stride == from.stride && to.count == from.count &&
           (!call->rows ||
            (output / count == input / count && (call->rows->lengths || read->role == written->role)));
}

cudaops_status check_pair(const struct call *call, size_t a, size_t b)
{
    size_t output = parameter_of(call, a)->written ? a : b, other = a + b - output,
           count = (size_t)call->kernel->parameter_count;
    const struct argument left = argument_of(call, a), right = argument_of(call, b);
    if (!parameter_of(call, output)->written || is_in_place(call, output, other) ||
        !arguments_overlap(&left, &right))
        return CUDAOPS_OK;
    const char *cure = "an output must be apart from the other arguments, or exactly an input of its type";
    if (call->rows && call->rows->lengths)
        return fail(INVALID, "%.40s of task %zu overlaps %.40s of task %zu; %s and task",
                    parameter_of(call, output)->name, output / count, parameter_of(call, other)->name,
                    other / count, cure);
    return fail(INVALID, "%.40s overlaps %.40s; %s", parameter_of(call, output)->name,
                parameter_of(call, other)->name, cure);
}

cudaops_status check_overlaps(const struct call *call)
{
    const struct argument *arguments = call->arguments;
    for (size_t output = 0; output < (size_t)call->kernel->parameter_count; output++)
        for (size_t other = 0; call->kernel->parameters[output].written && other < call->argument_count;
             other++)
            if (other != output && spans_overlap(&arguments[output], &arguments[other]))
                TRY(check_pair(call, output, other));
    return CUDAOPS_OK;
}
