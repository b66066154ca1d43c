/* Which trials a sweep makes. */
#include "sweep.h"

#include "trial.h"

#include <inttypes.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define AROUND(n) (n) - 1, (n), (n) + 1

enum { MAX_MISMATCHES = 10, ROUNDS = 3, FULL_ROUNDS = 24, LARGE = 1 << 16, FULL_ONLY = 1 << 21 };

/* Around every vector, warp, block and tile, and then where threads, pieces and waves of blocks begin. */
static const size_t sizes[] = {0,
                               1,
                               2,
                               3,
                               4,
                               5,
                               AROUND(8),
                               AROUND(16),
                               AROUND(32),
                               AROUND(64),
                               AROUND(128),
                               AROUND(256),
                               AROUND(512),
                               AROUND(1024),
                               AROUND(2048),
                               AROUND(4096),
                               AROUND(8192),
                               AROUND(16384),
                               24577,
                               65537,
                               300007,
                               (1 << 20) + 3,
                               5000011};

/* A serial rung would take long over more. */
static const size_t ladder_sizes[] = {0, 1, 31, 33, 364, 1000, 4099, 20011};
static const unsigned block_counts[] = {0, 1, 2, 3, 13, 32, 133, 1001};
static const unsigned thread_counts[] = {1, 2, 3, 28, 31, 32, 33, 64, 100, 256, 257, 1000, 1023, 1024};

#define PICK(state, array) (array)[random_below(state, COUNT_OF(array))]

/* The state of one pass over the numbered trials. */
struct pass {
    struct sweep *sweep;
    struct rig *rig; /* NULL while counting */
    const char *device;
    int64_t number;
    size_t chosen, total;
};

static struct trial draw(const struct choices *choices, int64_t number, size_t n, cudaops_strategy strategy)
{
    uint64_t state = choices->seed;
    state = random_next(&state) + (uint64_t)number;
    struct trial trial = {.n = choices->size == ANY ? n : (size_t)choices->size,
                          .strategy = strategy,
                          .seed = random_next(&state)};
    trial.data = (enum data)random_below(&state, DATA_KINDS);
    trial.in_place = random_below(&state, 4) == 0;
    trial.queued = random_below(&state, 2) || strategy != CUDAOPS_STRATEGY_TUNED;
    trial.blocks = choices->blocks == ANY ? PICK(&state, block_counts) : (unsigned)choices->blocks;
    trial.threads = choices->threads == ANY ? PICK(&state, thread_counts) : (unsigned)choices->threads;

    /* Device memory most often, then one other kind, then a mix. */
    size_t mix = random_below(&state, 4),
           shared = mix < 2 ? CUDAOPS_MEMORY_DEVICE : random_below(&state, MEMORY_KINDS);
    bool aligned = random_below(&state, 3) == 0, strided = random_below(&state, 6) == 0;
    for (int a = 0; a < MAX_ARGUMENTS; a++) {
        trial.memory[a] = choices->memory != ANY
                              ? choices->memory
                              : (int)(mix == 3 ? random_below(&state, MEMORY_KINDS) : shared);
        trial.offset[a] = aligned ? 0 : random_below(&state, 34);
        trial.step[a] = strided ? 1 + random_below(&state, 3) : 1;
    }
    return trial;
}

static void print_number(FILE *out, const char *option, int64_t value)
{
    if (value != ANY)
        fprintf(out, " --%s %" PRId64, option, value);
}

static void report(const struct pass *pass, const struct trial *trial)
{
    const struct choices *choices = &pass->sweep->choices;
    FILE *out = pass->sweep->report;
    if (pass->sweep->progress)
        fputs("\r\033[K", pass->sweep->progress);
    fprintf(out, "MISMATCH: %s, n = %zu, %s data, %s, %s", trial->name, trial->n, data_names[trial->data],
            trial->queued ? "on a stream" : "blocking", strategy_names[trial->strategy]);
    if (trial->strategy != CUDAOPS_STRATEGY_TUNED)
        fprintf(out, " on %u x %u", trial->blocks, trial->threads);
    fprintf(out, "\n  %s\n  repeat: cudaops verify --device %s --seed %" PRIu64 "%s", pass->rig->problem,
            pass->device, choices->seed, choices->full ? " --full" : "");
    if (choices->memory != ANY)
        fprintf(out, " --memory %s", memory_names[choices->memory]);
    print_number(out, "size", choices->size);
    print_number(out, "blocks", choices->blocks);
    print_number(out, "threads", choices->threads);
    fprintf(out, " --case %" PRId64 "\n", pass->number);
}

/* A trial's number depends on no filter but --size, so that its command needs few. */
static void offer(struct pass *pass, const char *name, const cudaops_kernel *kernel, size_t n,
                  cudaops_strategy strategy)
{
    struct sweep *sweep = pass->sweep;
    const struct choices *choices = &sweep->choices;
    pass->number++;
    if (!is_chosen(choices, name) || (choices->strategy != ANY && choices->strategy != (int)strategy) ||
        (choices->only_case != ANY && choices->only_case != pass->number) || sweep->failed >= MAX_MISMATCHES)
        return;
    pass->chosen++;
    if (!pass->rig)
        return;
    if (sweep->progress && pass->total && pass->chosen % 16 == 1)
        fprintf(sweep->progress, "\r\033[K%3zu%%  %zu of %zu  %s", 100 * pass->chosen / pass->total,
                pass->chosen, pass->total, name);

    struct trial trial = draw(choices, pass->number, n, strategy);
    trial.name = name;
    trial.builtin = kernel;
    trial.tested = sweep->planted ? sweep->planted : kernel;
    if (trial_passes(pass->rig, &trial)) {
        sweep->passed++;
    } else {
        sweep->failed++;
        report(pass, &trial);
    }
}

static bool has_strategy(const char *name, const cudaops_kernel *kernel, int strategy)
{
    size_t count;
    const cudaops_parameter *parameters;
    if (strategy >= CUDAOPS_STRATEGY_SERIAL)
        return strncmp(name, "sum_", 4) == 0;
    return cudaops_kernel_parameters(kernel, &count, &parameters) == CUDAOPS_OK &&
           parameters[count - 1].role == CUDAOPS_ROLE_ARRAY;
}

static void offer_all(struct pass *pass, const char *name, const cudaops_kernel *kernel)
{
    const struct choices *choices = &pass->sweep->choices;
    int rounds = choices->full ? FULL_ROUNDS : ROUNDS;
    bool one_size = choices->size != ANY;
    for (size_t s = 0; s < (one_size ? 1 : COUNT_OF(sizes)) && (choices->full || sizes[s] < FULL_ONLY); s++)
        for (int round = 0; round < (sizes[s] < LARGE ? rounds : 1 + rounds / 16); round++)
            offer(pass, name, kernel, sizes[s], CUDAOPS_STRATEGY_TUNED);
    for (int strategy = CUDAOPS_STRATEGY_PER_ELEMENT; strategy < STRATEGIES; strategy++)
        for (size_t s = 0;
             s < (one_size ? 1 : COUNT_OF(ladder_sizes)) && has_strategy(name, kernel, strategy); s++)
            for (int round = 0; round < rounds; round++)
                offer(pass, name, kernel, ladder_sizes[s], (cudaops_strategy)strategy);
}

static cudaops_status run_pass(struct pass *pass)
{
    const char *name;
    for (size_t index = 0; (name = cudaops_builtin_name(index)); index++) {
        const cudaops_kernel *kernel;
        cudaops_status status = cudaops_builtin(name, &kernel);
        if (status != CUDAOPS_OK)
            return status;
        offer_all(pass, name, kernel);
    }
    return CUDAOPS_OK;
}

cudaops_status sweep_run(struct sweep *sweep)
{
    struct rig rig;
    struct pass counting = {.sweep = sweep};
    cudaops_status status = run_pass(&counting);
    if (status == CUDAOPS_OK)
        status = rig_open(&rig, sweep->choices.device);
    if (status != CUDAOPS_OK)
        return status;
    status = run_pass(&(struct pass){
        .sweep = sweep, .rig = &rig, .device = sweep->choices.device, .total = counting.chosen});
    if (sweep->progress)
        fputs("\r\033[K", sweep->progress);
    rig_close(&rig);
    return status;
}
