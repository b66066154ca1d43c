/* Solves Poisson's equation on a square by conjugate gradients. The vectors and the scalars stay on the
 * device, and with CUDA's runtime the iterations are replayed from a graph. The residuals match the CPU's bit
 * for bit. */
#include "example.h"

#include <math.h>
#include <string.h>
#ifdef WITH_CUDA_RUNTIME
#include <cuda_runtime_api.h>
#endif

/* Each row has one more cell, which stays zero and is the boundary on both sides. Zero rows lie above and
 * below. */
enum { SIDE = 127, PITCH = SIDE + 1, N = SIDE * PITCH, STEPS = 50, ROUNDS = 7 };

static cudaops_kernel *start, *apply, *descend, *turn;

struct solver {
    cudaops_context *stream;
    double *x, *r, *p, *q;
    double *pq, *rr; /* rr[0] and rr[1] take turns as the old and the new squared residual */
};

static void compile_kernels(void)
{
    check(cudaops_compile("int pitch, double r[], double p[], double *rr",
                          "r = i % pitch == pitch - 1 ? 0 : 1.0 / pitch / pitch;  p = r;  rr = dot(r, r);",
                          &start));
    /* The neighbours are the same array, shifted. */
    check(cudaops_compile(
        "int pitch, const double p[], const double west[], const double east[], const double north[], const "
        "double south[], double q[], double *pq",
        "q = i % pitch == pitch - 1 ? 0 : 4 * p - west - east - north - south;  pq = dot(p, q);", &apply));
    check(cudaops_compile(
        "double rr, double pq, const double p[], const double q[], double x[], double r[], double *next",
        "double alpha = rr / pq;  x += alpha * p;  r -= alpha * q;  next = dot(r, r);", &descend));
    check(cudaops_compile("double rr, double next, const double r[], double p[]", "p = r + next / rr * p;",
                          &turn));
}

static void queue_steps(const struct solver *s)
{
    const int pitch = PITCH;
    for (int step = 0; step < STEPS; step++) {
        double *rr = s->rr + step % 2, *next = s->rr + 1 - step % 2;
        check(cudaops_run(
            s->stream, apply, N,
            CUDAOPS_ARGS(&pitch, s->p, s->p - 1, s->p + 1, s->p - PITCH, s->p + PITCH, s->q, s->pq)));
        check(cudaops_run(s->stream, descend, N, CUDAOPS_ARGS(rr, s->pq, s->p, s->q, s->x, s->r, next)));
        check(cudaops_run(s->stream, turn, N, CUDAOPS_ARGS(rr, next, s->r, s->p)));
    }
}

static void iterate(const struct solver *s, double residuals[ROUNDS])
{
#ifdef WITH_CUDA_RUNTIME
    cudaStream_t native = cudaops_stream_native(s->stream);
    if (native) {
        cudaGraph_t graph;
        cudaGraphExec_t steps;
        cudaStreamBeginCapture(native, cudaStreamCaptureModeGlobal);
        queue_steps(s);
        if (cudaStreamEndCapture(native, &graph) || cudaGraphInstantiateWithFlags(&steps, graph, 0))
            errx(EXIT_FAILURE, "%s", cudaGetErrorString(cudaGetLastError()));
        for (int round = 0; round < ROUNDS; round++) {
            cudaGraphLaunch(steps, native);
            check(cudaops_copy(s->stream, &residuals[round], s->rr, sizeof *s->rr));
        }
        cudaGraphExecDestroy(steps);
        cudaGraphDestroy(graph);
        return;
    }
#endif
    for (int round = 0; round < ROUNDS; round++) {
        queue_steps(s);
        check(cudaops_copy(s->stream, &residuals[round], s->rr, sizeof *s->rr));
    }
}

/* Returns the solution's peak. */
static double solve(cudaops_context *ctx, double residuals[ROUNDS])
{
    const size_t vector = N + 2 * PITCH, count = 4 * vector + 3;
    const int pitch = PITCH;
    struct solver s;
    check(cudaops_stream_acquire(ctx, &s.stream));
    double *memory = allocate(s.stream, CUDAOPS_MEMORY_DEVICE, count, sizeof *memory), *x = memory + PITCH,
           peak;
    s = (struct solver){s.stream,          x, x + vector, x + 2 * vector, x + 3 * vector, memory + count - 3,
                        memory + count - 2};

    check(cudaops_fill(s.stream, count, 0.0, memory));
    check(cudaops_run(s.stream, start, N, CUDAOPS_ARGS(&pitch, s.r, s.p, s.rr)));
    iterate(&s, residuals);
    check(cudaops_max(s.stream, N, s.x, &peak));
    check(cudaops_free(s.stream, memory));
    check(cudaops_close(s.stream));
    return peak;
}

int main(void)
{
    cudaops_context *cpu;
    cudaops_device best;
    double residuals[2][ROUNDS];
    check(cudaops_open("cpu", &cpu));
    check(cudaops_device_of(nullptr, &best));
    compile_kernels();
    double peak = solve(nullptr, residuals[0]);
    int same = peak == solve(cpu, residuals[1]);

    printf("steps  squared residual on %-6s  on the CPU\n", best.id);
    for (int round = 0; round < ROUNDS; round++) {
        printf("%5d  %-26a  %a\n", (round + 1) * STEPS, residuals[0][round], residuals[1][round]);
        same &= residuals[0][round] == residuals[1][round];
    }
    printf("They are %s. The peak is %.6f; the equation's own is 0.073671.\n",
           same ? "identical" : "DIFFERENT", peak);

    cudaops_kernel *kernels[] = {start, apply, descend, turn};
    for (int k = 0; k < 4; k++)
        cudaops_kernel_free(kernels[k]);
    check(cudaops_close(cpu));
    return !(same && fabs(peak - 0.073671) < 1e-5);
}
