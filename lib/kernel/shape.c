/* The GPU's tuning, as measured on an H100 with 2^28 elements. */
#include "kernel/shape.h"

#include "launch.h"

enum {
    THREADS = 512, /* 1024 were up to 3% slower */
    SMALL_TABLE_BYTES =
        20 << 10, /* with no more, a reduction has half the threads, and starts 0.4 us sooner */
    VECTOR_BYTES = 16,
    REDUCTION_BYTES =
        64, /* in flight in each thread; half of it was 1% slower, as was more than one vector in a map */
    RAGGED_REGISTERS = 80,
    MAX_SLOTS = 16, /* elements that a thread holds at once */
    MAX_UNROLLED_NODES = 2048
};

int table_rows(const struct reducer *reducer)
{
    if (reducer->kind > REDUCE_PRODUCTS || !type_is_float(reducer->type))
        return 0;
    if (reducer->kind == REDUCE_PRODUCTS)
        return reducer->type == TYPE_f32 ? ROWS_F32_PRODUCT : ROWS_F64_PRODUCT;
    return reducer->type == TYPE_f32 ? ROWS_F32 : ROWS_F64;
}

bool has_long_rows_skeleton(const cudaops_kernel *kernel)
{
    return kernel->reducer_count && kernel->reducer_count <= 2 &&
           kernel->reducers[0].kind <= REDUCE_PRODUCTS && !kernel->store_count && kernel->node_count <= 16;
}

static void choose_vectors(const cudaops_kernel *kernel, bool ragged, struct shape *shape)
{
    int widest = kernel->array_count ? 1 : 4, bytes = 0;
    for (int p = 0; p < kernel->parameter_count; p++) {
        const cudaops_parameter *parameter = &kernel->parameters[p];
        if (parameter->role == CUDAOPS_ROLE_ARRAY && (parameter->read || parameter->written)) {
            widest = (int)parameter->size > widest ? (int)parameter->size : widest;
            bytes += (int)parameter->size;
        }
    }
    shape->lanes = VECTOR_BYTES / widest;
    shape->unroll = (kernel->reducer_count || ragged) && bytes ? REDUCTION_BYTES / VECTOR_BYTES : 1;

    /* Many arrays or a long body would run out of registers, and take long to compile. */
    int weight = kernel->node_count + (16 + 3 * kernel->reducer_count) * kernel->reducer_count +
                 (kernel->inexact ? 128 : 0);
    for (int slots; (slots = shape->lanes * shape->unroll) > 1;) {
        if (slots <= MAX_SLOTS && slots * bytes <= REDUCTION_BYTES * (shape->unroll > 1 ? 1 : 2) &&
            slots * weight <= MAX_UNROLLED_NODES)
            break;
        *(shape->unroll > 1 ? &shape->unroll : &shape->lanes) /= 2;
    }

    /* A map keeps memory busy by filling each multiprocessor with threads; a reduction, by unrolling. */
    bool light = !ragged && !kernel->reducer_count && kernel->node_count <= 24 &&
                 bytes * shape->lanes <= 4 * VECTOR_BYTES;
    shape->registers = light ? 32
                       : kernel->reducer_count <= (ragged ? 2 : 5) && kernel->node_count <= 128 &&
                               bytes * shape->lanes <= 6 * VECTOR_BYTES
                           ? (ragged ? RAGGED_REGISTERS : 64)
                           : 128;
}

struct shape shape_of(const cudaops_kernel *kernel, enum skeleton skeleton)
{
    struct shape shape = {.threads = THREADS, .columns = WARP};
    bool ragged = skeleton >= SKELETON_RAGGED;
    choose_vectors(kernel, ragged, &shape);
    if (skeleton == SKELETON_LONG_ROWS) {
        shape.unroll *= 2;
        shape.registers = 128;
    }

    int cell_terms = CELL_TERMS, thread_terms = CELL_TERMS;
    for (int r = 0; r < kernel->reducer_count; r++) {
        const struct reducer *reducer = &kernel->reducers[r];
        shape.rows += table_rows(reducer);
        shape.places += reducer->kind >= REDUCE_ARGMIN;
        if (table_rows(reducer) == ROWS_F32_PRODUCT)
            thread_terms = THREAD_TERMS;
        if (table_rows(reducer) == ROWS_F64)
            cell_terms = CELL_TERMS_F64;
    }

    /* With fewer columns than lanes, lanes share cells: slower, but any number of sums fits. */
    for (;; shape.columns /= 2) {
        shape.shared_bytes = (size_t)(shape.rows * shape.columns) * sizeof(int32_t) +
                             (size_t)(kernel->state_words + 1) / 2 * 2 * sizeof(int64_t);
        if (shape.columns == 1 || shape.shared_bytes <= PORTABLE_SHARED_BYTES)
            break;
    }
    /* A map of slow functions is 2% faster in small blocks. */
    if (ragged || (kernel->reducer_count ? shape.shared_bytes <= SMALL_TABLE_BYTES : kernel->inexact))
        shape.threads /= 2;
    /* Each thread may also add a term before the tiles, one after, and the three totals of cuda/moments.cuh,
     * which that may also spill after any tile. */
    int tile_terms = shape.lanes * shape.unroll + (thread_terms == THREAD_TERMS ? 3 : 0);
    for (;; shape.threads /= 2) {
        int terms = cell_terms / (shape.threads / shape.columns);
        shape.tiles_per_drain = ((terms < thread_terms ? terms : thread_terms) - 5) / tile_terms;
        if (shape.tiles_per_drain > 0)
            return shape;
    }
}
