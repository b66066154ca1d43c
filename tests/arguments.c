/* Bad arguments get a status and a message, change nothing, and leave the context working. */
#include "harness.h"

static void check_context_works(void)
{
    int64_t total;
    HOLDS(cudaops_sum(ctx, 2, ((const int32_t[]){20, 22}), &total) == CUDAOPS_OK && total == 42);
}

TEST(null_misaligned_and_oversized_arguments, ON_ALL)
{
    double x[4] = {1, 2, 3, 4}, out[4] = {}, *none = nullptr;
    INVALID(cudaops_add(ctx, 4, x, none, out), "y is NULL");
    INVALID(cudaops_add(ctx, 4, x, x, none), "out is NULL");
    INVALID(cudaops_sum(ctx, 0, x, none), "out is NULL");
    INVALID(cudaops_summarize(ctx, 4, x, nullptr), "out is NULL");
    INVALID(cudaops_accumulator_round(ctx, nullptr, out), "acc is NULL");
    INVALID(cudaops_copy(ctx, nullptr, x, 1), "to is NULL");
    INVALID(cudaops_sum_f64(ctx, 2, (void *)((char *)x + 4), out), "misaligned");
    INVALID(cudaops_sum_f64(ctx, 2, x, (void *)((char *)out + 1)), "misaligned");
    if (SIZE_MAX > UINT32_MAX)
        INVALID(cudaops_sum(ctx, (size_t)-1, x, out), "limit");
    HOLDS(out[0] == 0 && out[3] == 0);
    check_context_works();
}

TEST(kernel_arguments_are_counted_and_typed, ON_ALL)
{
    const cudaops_kernel *scale = builtin("scale_f32");
    float a = 2, x[2] = {1, 2}, out[2] = {};
    double wide = 2;
    INVALID(cudaops_run(ctx, scale, 2, CUDAOPS_ARGS(x, out)), "3 parameters");
    INVALID(cudaops_run(ctx, scale, 2, CUDAOPS_ARGS(&wide, x, out)), "a has type float");
    INVALID(cudaops_run(ctx, scale, 2, CUDAOPS_ARGS(&a, (int *)x, out)), "int32_t");
    INVALID(cudaops_run(ctx, scale, 2, CUDAOPS_ARGS(&a, ((cudaops_arg){x, (cudaops_type)99, 0, 0}), out)),
            "unknown type");
    INVALID(cudaops_run(ctx, scale, 2, 3, nullptr), "args");
    INVALID(cudaops_run(ctx, nullptr, 2, CUDAOPS_ARGS(&a, x, out)), "kernel");
    INVALID(cudaops_run(ctx, scale, 2, CUDAOPS_ARGS(&a, CUDAOPS_STRIDED(x, 6), out)), "stride");
    INVALID(cudaops_run(ctx, scale, 2, CUDAOPS_ARGS(&a, x, CUDAOPS_STRIDED(out, 0))), "overlap");
    INVALID(cudaops_run(ctx, scale, 4, CUDAOPS_ARGS(&a, CUDAOPS_STRIDED(x, PTRDIFF_MAX - 3), out)),
            "address space");
    HOLDS(out[0] == 0);
    OK(cudaops_run(ctx, scale, 2, CUDAOPS_ARGS((void *)&a, (const void *)x, out)));
    HOLDS(out[0] == 2 && out[1] == 4);
}

TEST(an_output_is_apart_or_exactly_an_input, ON_ALL)
{
    const float values[] = {1, 2, 3, 4, 5, 6};
    for (int kind = 0; kind < MEMORY_KINDS; kind++) {
        float *x = memory_of(kind, sizeof values, values), found[6];
        INVALID(cudaops_add(ctx, 4, x, x, x + 1), "out overlaps x");
        INVALID(cudaops_scale(ctx, 4, 2.0F, x + 2, x), "out overlaps x");
        INVALID(cudaops_sum(ctx, 4, x, x + 3), "out overlaps x");
        INVALID(cudaops_copy(ctx, x + 1, x, 8), "to overlaps from");
        INVALID(cudaops_run(ctx, builtin("scale_f32"), 2, CUDAOPS_ARGS(x + 3, x, x + 2)), "out overlaps a");
        OK(cudaops_copy(ctx, found, x, sizeof found));
        HOLDS(found[1] == 2 && found[2] == 3 && found[3] == 4 && found[4] == 5);

        OK(cudaops_add(ctx, 2, x, x + 1, x + 3)); /* inputs may overlap each other */
        OK(cudaops_mul(ctx, 6, x, x, x));
        OK(cudaops_copy(ctx, found, x, sizeof found));
        HOLDS(found[2] == 9 && found[3] == 9 && found[4] == 25 && found[5] == 36);
    }
}

TEST(in_place_needs_the_same_type_and_one_writer, ON_FAST)
{
    int32_t x[] = {1, 2}, y[] = {3, 4}, total = 10;
    const cudaops_kernel *pair = compiled("const int a[], const int b[], int c[], int d[]", "c = b; d = a");
    INVALID(cudaops_run(ctx, compiled("const int x[], unsigned y[]", "y = x"), 2, CUDAOPS_ARGS(x, (void *)x)),
            "overlaps");
    INVALID(cudaops_run(ctx, pair, 2, CUDAOPS_ARGS(x, x, y, y)), "c overlaps d");
    OK(cudaops_run(ctx, pair, 2, CUDAOPS_ARGS(x, y, x, y))); /* inputs are read before any store */
    HOLDS(x[0] == 3 && x[1] == 4 && y[0] == 1 && y[1] == 2);
    OK(cudaops_run(ctx, compiled("int a, const int x[], int *total", "total = sum(a * x)"), 2,
                   CUDAOPS_ARGS(&total, x, &total)));
    HOLDS(total == 70);
}

/* Against marking every byte. */
TEST(strided_overlap_is_decided_exactly, ON_CPU)
{
    enum { BYTES = 2048 };
    static alignas(8) char memory[BYTES];
    const cudaops_kernel *kernel = compiled("const uint16_t x[], uint64_t y[]", "y = x");
    uint64_t state = 4;
    int refused = 0, rounds = 20000;
    for (int round = 0; round < rounds; round++) {
        ptrdiff_t n = 1 + (ptrdiff_t)random_below(&state, 9);
        ptrdiff_t x = 900 + 2 * (ptrdiff_t)random_below(&state, 100),
                  x_stride = 2 * ((ptrdiff_t)random_below(&state, 81) - 40);
        ptrdiff_t y = 896 + 8 * (ptrdiff_t)random_below(&state, 25),
                  y_stride = 8 * (1 + (ptrdiff_t)random_below(&state, 10)) * (round % 2 ? 1 : -1);
        bool marked[BYTES] = {false}, shared = false;
        for (ptrdiff_t i = 0; i < n; i++)
            memset(marked + y + i * y_stride, true, 8);
        for (ptrdiff_t i = 0; i < n; i++)
            shared |= marked[x + i * x_stride];
        GIVES(cudaops_run(ctx, kernel, (size_t)n,
                          CUDAOPS_ARGS(CUDAOPS_STRIDED((void *)(memory + x), x_stride),
                                       CUDAOPS_STRIDED((void *)(memory + y), y_stride))),
              shared ? CUDAOPS_ERROR_INVALID : CUDAOPS_OK, "");
        refused += shared;
    }
    HOLDS(refused > rounds / 10 && refused < rounds / 2);
}

TEST(fields_columns_reversals_and_broadcasts, ON_ALL)
{
    enum { N = 100003 };
    struct record {
        double x;
        char tag[8];
        double y;
    } *records = ON_HOST(struct record, N), *found = ON_HOST(struct record, N);
    for (int i = 0; i < N; i++)
        records[i] = (struct record){i, "tag", -1};
    for (int kind = 0; kind < MEMORY_KINDS; kind++) {
        struct record *r = memory_of(kind, N * sizeof *r, records);
        const double *half = memory_of(kind, sizeof *half, &(double){0.5});
        OK(cudaops_run(ctx, builtin("add_f64"), N,
                       CUDAOPS_ARGS(CUDAOPS_STRIDED(&r->x, sizeof *r), CUDAOPS_STRIDED(half, 0),
                                    CUDAOPS_STRIDED(&r[N - 1].y, -(ptrdiff_t)sizeof *r))));
        OK(cudaops_copy(ctx, found, r, N * sizeof *r));
        for (int i = 0; i < N; i++)
            HOLDS(found[i].x == i && found[i].y == N - 1 - i + 0.5 &&
                  memcmp(found[i].tag, records[i].tag, 8) == 0);
    }
}

TEST(allocation_fails_cleanly, ON_ALL)
{
    for (int kind = 0; kind < MEMORY_MALLOC; kind++) {
        HOLDS(!cudaops_alloc(ctx, (cudaops_memory)kind, SIZE_MAX / 16 + 1, sizeof(size_t) == 8 ? 1 : 16) &&
              strstr(cudaops_last_error(), "less"));
        HOLDS(!cudaops_alloc(ctx, (cudaops_memory)kind, SIZE_MAX / 2, 4) &&
              strstr(cudaops_last_error(), "count * size"));
        char *p = cudaops_alloc(ctx, (cudaops_memory)kind, 1000, 1),
             *empty = cudaops_alloc(ctx, (cudaops_memory)kind, 0, 8);
        HOLDS(p && empty && (uintptr_t)p % 256 == 0);
        INVALID(cudaops_free(ctx, p + 8), "not from cudaops_alloc");
        OK(cudaops_free(ctx, p));
        INVALID(cudaops_free(ctx, p), "freed already");
        OK(cudaops_free(nullptr, empty)); /* any context will do */
    }
    HOLDS(!cudaops_alloc(ctx, (cudaops_memory)7, 1, 1) && strstr(cudaops_last_error(), "kind"));
    OK(cudaops_free(ctx, nullptr));
    check_context_works();
}

TEST(copies_between_every_kind_and_alignment, ON_FAST)
{
    enum { BYTES = 5000003 };
    char *source = ON_HOST(char, BYTES + 8), *found = ON_HOST(char, BYTES + 32);
    uint64_t state = 5;
    random_fill(&state, DATA_WIDE, CUDAOPS_TYPE_I64, BYTES / 8 + 1, source);
    for (int from = 0; from < MEMORY_KINDS; from++)
        for (int to = 0; to < MEMORY_KINDS; to++) {
            size_t skipped = random_below(&state, 16), offset = random_below(&state, 16),
                   bytes = BYTES - skipped;
            char *target = memory_of(to, BYTES + 32, nullptr);
            OK(cudaops_copy(ctx, target + offset + 1, (char *)memory_of(from, BYTES, source) + skipped,
                            bytes));
            OK(cudaops_copy(ctx, found, target, BYTES + 32));
            HOLDS(found[offset] == 0 && memcmp(found + offset + 1, source + skipped, bytes) == 0 &&
                  found[offset + 1 + bytes] == 0);
        }
}

/* These are written past the cache. */
TEST(very_large_misaligned_outputs, ON_FAST)
{
    enum { N = 9000001 };
    int32_t *x = ON_HOST(int32_t, N), *out = ON_HOST(int32_t, N + 2);
    OK(cudaops_iota(ctx, N, 1, 1, x));
    OK(cudaops_add(ctx, N, x, x, out + 1));
    for (int i = 0; i < N + 2; i++)
        HOLDS(out[i] == (i > N ? 0 : 2 * i));
}

TEST(the_bytes_between_strided_bytes_stay, ON_FAST)
{
    uint8_t pixels[][3] = {{1, 2, 3}, {4, 5, 6}};
    OK(cudaops_run(ctx, compiled("const uint8_t red[], uint8_t blue[]", "blue = red + blue"), 2,
                   CUDAOPS_ARGS(CUDAOPS_STRIDED(&pixels[0][0], 3), CUDAOPS_STRIDED(&pixels[0][2], 3))));
    HOLDS(memcmp(pixels, (const uint8_t[]){1, 2, 4, 4, 5, 10}, sizeof pixels) == 0);
}
