/* The tile interpreter: one vector loop an operation, reading the caller's arrays in place. */
#include "cpu/interpreter.h"

#include "workspace.h"

enum {
    /* So few that a tile's stores are still on their way as the next one's loads start. */
    STREAMING_BYTES = 512,
    /* About what the processor fetches from memory during one tile's sums. */
    AHEAD_BYTES = 4096
};

/* Up to so many elements, a linear program is quicker run in full. */
enum { FEW = 15 };

static char *buffer_of(const struct interpreter *interpreter, int slot)
{
    /* A line apart, so that the buffers do not share cache sets. */
    return interpreter->buffers + (size_t)slot * (interpreter->program->tile * sizeof(double) + 64);
}

/* A value of `size` bytes, as often as fills a word. */
static uint64_t pattern_of(const void *value, size_t size)
{
    uint64_t whole;
    uint32_t half;
    if (size == 8)
        return memcpy(&whole, value, 8), whole;
    if (size == 4)
        return memcpy(&half, value, 4), half * UINT64_C(0x100000001);
    return size == 2 ? *(const uint16_t *)value * UINT64_C(0x1000100010001)
                     : *(const uint8_t *)value * UINT64_C(0x101010101010101);
}

static void run_leaf(struct interpreter *interpreter, const struct node *node, char *out, size_t count,
                     size_t i)
{
    const struct isa *isa = interpreter->program->isa;
    const size_t size = type_info[node->type].size;
    if (node->operation == OP_index && interpreter->indices)
        memcpy(out, interpreter->indices, count * size);
    else if (node->operation == OP_index)
        isa->count_up(out, size, i, 1, count);
    else if (node->operation == OP_parameter)
        isa->repeat(out, pattern_of(interpreter->arguments[node->value].address, size), count * size);
    else
        isa->repeat(out, size == 4 ? pattern_of(&(uint32_t){(uint32_t)node->value}, 4) : node->value,
                    count * size);
}

static inline void run_step(struct interpreter *interpreter, const struct step *step, char *out, size_t count,
                            size_t i)
{
    char **slots = interpreter->slots;
    if (step->run)
        interpreter->faults |= step->run(out, slots[step->operands[0]], slots[step->operands[1]],
                                         slots[step->operands[2]], count);
    else
        run_leaf(interpreter, step->node, out, count, i);
}

cudaops_status interpreter_start(struct interpreter *interpreter, const cudaops_kernel *kernel,
                                 const struct program *program, const struct argument arguments[],
                                 size_t longest)
{
    *interpreter = (struct interpreter){.kernel = kernel, .program = program, .arguments = arguments};
    size_t slots = (size_t)program->slots, buffer_bytes = slots * (program->tile * sizeof(double) + 64);
    interpreter->buffers = workspace_get(WORKSPACE_TILES, buffer_bytes + slots * sizeof(char *));
    if (!interpreter->buffers)
        return fail_host_memory();
    interpreter->slots = (char **)(interpreter->buffers + buffer_bytes);
    for (int slot = 0; slot < program->slots; slot++)
        interpreter->slots[slot] = buffer_of(interpreter, slot);
    for (int s = 0; s < program->uniform_steps; s++)
        run_step(interpreter, &program->steps[s], interpreter->slots[program->steps[s].out],
                 longest < program->tile ? longest : program->tile, 0);
    return CUDAOPS_OK;
}

/* Runs a linear program on the tile's first two elements and its last, and counts from the first. */
[[gnu::noinline]] static void compute_linear(struct interpreter *interpreter, char *out, size_t count,
                                             size_t i)
{
    const struct program *program = interpreter->program;
    const int64_t samples[] = {(int64_t)i, (int64_t)i + 1, (int64_t)(i + count) - 1};
    interpreter->indices = samples;
    for (int s = program->uniform_steps; s < program->step_count; s++)
        run_step(interpreter, &program->steps[s], interpreter->slots[program->steps[s].out],
                 sizeof samples / sizeof *samples, 0);
    interpreter->indices = nullptr;

    const size_t size = type_info[program->steps[program->step_count - 1].node->type].size;
    const char *values = interpreter->slots[program->stored[0]];
    const uint64_t first = pattern_of(values, size), second = pattern_of(values + size, size);
    program->isa->count_up(out, size, first, second - first, count);
}

/* Returns whether the outputs are stored already. */
static inline bool compute(struct interpreter *interpreter, size_t first, size_t count, size_t i)
{
    const cudaops_kernel *kernel = interpreter->kernel;
    const struct program *program = interpreter->program;
    char **slots = interpreter->slots;
    for (int k = 0; k < program->input_count; k++) {
        int p = program->inputs[k];
        const struct argument *array = &interpreter->arguments[p];
        if (array->stride == array->size && !program->buffered[p])
            slots[p] = element_at(array, first);
        else
            elements_gather(slots[p] = buffer_of(interpreter, p), array, first, count);
    }

    const struct argument *output = &interpreter->arguments[kernel->stores[0].parameter];
    bool direct = program->direct && output->stride == output->size && !interpreter->streaming;
    if (program->linear && count > FEW && !interpreter->indices) {
        compute_linear(interpreter, direct ? element_at(output, first) : slots[program->stored[0]], count, i);
        return direct;
    }
    for (int s = program->uniform_steps; s < program->step_count; s++) {
        bool last = s == program->step_count - 1;
        run_step(interpreter, &program->steps[s],
                 direct && last ? element_at(output, first) : slots[program->steps[s].out], count, i);
    }
    return direct;
}

void interpreter_reduce(const struct interpreter *interpreter, size_t from, size_t count, size_t i,
                        int64_t *state)
{
    for (int r = 0; r < interpreter->kernel->reducer_count; r++) {
        const struct reducer_step *step = &interpreter->program->reducers[r];
        step->run(state + step->word, interpreter_terms(interpreter, r, 0, from),
                  step->operands[1] == NONE ? nullptr : interpreter_terms(interpreter, r, 1, from), count, i);
    }
}

static inline void store(const struct interpreter *interpreter, size_t first, size_t count)
{
    const cudaops_kernel *kernel = interpreter->kernel;
    for (int s = 0; s < kernel->store_count; s++)
        (s == 0 && interpreter->streaming ? elements_stream : elements_scatter)(
            &interpreter->arguments[kernel->stores[s].parameter], first, count,
            interpreter->slots[interpreter->program->stored[s]]);
}

void interpreter_tile(struct interpreter *interpreter, size_t first, size_t count, const int64_t *indices,
                      void (*reduce)(void *), void *data)
{
    interpreter->indices = indices;
    interpreter->streaming = false;
    bool stored = compute(interpreter, first, count, 0);
    interpreter->indices = nullptr;
    reduce(data);
    if (!stored)
        store(interpreter, first, count);
}

static inline void run_tile(struct interpreter *interpreter, size_t first, size_t count, size_t i,
                            int64_t *state)
{
    if (compute(interpreter, first, count, i))
        return;
    interpreter_reduce(interpreter, 0, count, i, state);
    store(interpreter, first, count);
}

/* One function with no calls but the loops', since a small call's time is all in getting to them. */
[[gnu::flatten]] cudaops_status interpreter_run(const cudaops_kernel *kernel, const struct program *program,
                                                const struct argument arguments[], struct piece *piece)
{
    struct interpreter interpreter;
    size_t count = piece->count, tile = program->tile, head = 0;
    TRY(interpreter_start(&interpreter, kernel, program, arguments, count));
    if (count > 8 * tile && kernel->store_count &&
        elements_outgrow_cache(kernel, arguments, kernel->stores[0].parameter)) {
        interpreter.streaming = true;
        const struct argument *output = &arguments[kernel->stores[0].parameter];
        tile = tile * output->size < STREAMING_BYTES ? tile : STREAMING_BYTES / output->size;
        /* A line that two tiles shared would go to memory twice. */
        head = -(uintptr_t)element_at(output, piece->first) % 64 / output->size % tile;
    } else if (count > 8 * tile && tile == TILE && !program->step_count &&
               program->input_bytes * TILE > AHEAD_BYTES &&
               program->input_bytes * arguments[program->inputs[0]].count >= CACHE_BYTES) {
        tile /= 2;
    }
    for (size_t at = piece->first, end = at + count, next = head ? head : tile; at < end;
         at += next, next = tile)
        run_tile(&interpreter, at, end - at < next ? end - at : next, at, piece->state);
    if (interpreter.streaming)
        elements_flush();
    piece->faults |= interpreter.faults;
    return CUDAOPS_OK;
}
