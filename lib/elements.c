/* Copies between an argument's elements and adjacent ones. The bytes between elements are never touched. */
#include "call.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* With a constant size, each memcpy is one move. */
static inline void move_each(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                             size_t count, size_t size)
{
    for (ptrdiff_t k = 0; k < (ptrdiff_t)count; k++)
        memcpy(to + k * to_stride, from + k * from_stride, size);
}

static void move(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride, size_t count,
                 size_t size)
{
    if (to_stride == from_stride)
        memmove(to, from, count * size);
    else if (size == 8)
        move_each(to, to_stride, from, from_stride, count, 8);
    else if (size == 4)
        move_each(to, to_stride, from, from_stride, count, 4);
    else if (size == 2)
        move_each(to, to_stride, from, from_stride, count, 2);
    else if (size == 1)
        move_each(to, to_stride, from, from_stride, count, 1);
    else
        move_each(to, to_stride, from, from_stride, count, size);
}

void elements_gather(void *to, const struct argument *from, size_t first, size_t count)
{
    move(to, from->size, element_at(from, first), from->stride, count, from->size);
}

void elements_scatter(const struct argument *to, size_t first, size_t count, const void *from)
{
    move(element_at(to, first), to->stride, from, to->size, count, to->size);
}

bool elements_outgrow_cache(const cudaops_kernel *kernel, const struct argument arguments[], int output)
{
    const struct argument *to = &arguments[output];
    bool worth = to->count * to->size >= CACHE_BYTES && to->stride == to->size;
    for (int p = 0; worth && p < kernel->parameter_count; p++)
        worth = !kernel->parameters[p].read || arguments[p].address != to->address;
    return worth;
}

#ifdef __SSE2__

void elements_stream(const struct argument *to, size_t first, size_t count, const void *from)
{
    char *start = element_at(to, first);
    size_t bytes = count * to->size, at = -(uintptr_t)start % sizeof(__m128i);
    at = at < bytes ? at : bytes;
    memcpy(start, from, at);
    for (; at + sizeof(__m128i) <= bytes; at += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(start + at),
                         _mm_loadu_si128((const __m128i *)((const char *)from + at)));
    memcpy(start + at, (const char *)from + at, bytes - at);
}

void elements_flush(void)
{
    _mm_sfence();
}

#else

void elements_stream(const struct argument *to, size_t first, size_t count, const void *from)
{
    elements_scatter(to, first, count, from);
}

void elements_flush(void) {}

#endif
