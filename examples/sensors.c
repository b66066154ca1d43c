/* Statistics for each sensor of a ragged table, in one pass. Readings may be missing, and a sensor may have
 * none. */
#include "example.h"

#include <math.h>

struct reading {
    int32_t minute;
    float celsius; /* NaN if it is missing */
};

struct statistics {
    int32_t count;
    double mean, variance, peak;
};

int main(void)
{
    enum { SENSORS = 4 };
    const char *const names[SENSORS] = {"roof", "cellar", "shed", "hall"};
    const struct reading table[] = {
        {0, 18.5F}, {10, NAN}, {20, 21.5F}, {30, 23}, /* roof; the cellar has none */
        {0, NAN},   {30, NAN},                        /* shed */
        {5, 20},    {15, 21},                         /* hall */
    };
    const int32_t offsets[SENSORS + 1] = {0, 4, 4, 6, 8};
    struct statistics out[SENSORS];

    cudaops_kernel *kernel;
    check(cudaops_compile("const float t[], int *count, double *mean, double *variance, double *peak",
                          "bool present = !isnan(t);"
                          "count = sum(present);"
                          "mean = mean(t, present);"
                          "variance = variance(t, present);"
                          "peak = max(t, present);",
                          &kernel));
    check(cudaops_run_segments(nullptr, kernel, sizeof table / sizeof *table, SENSORS, CUDAOPS_ARG(offsets),
                               CUDAOPS_ARGS(CUDAOPS_STRIDED(&table->celsius, sizeof *table),
                                            CUDAOPS_STRIDED(&out->count, sizeof *out),
                                            CUDAOPS_STRIDED(&out->mean, sizeof *out),
                                            CUDAOPS_STRIDED(&out->variance, sizeof *out),
                                            CUDAOPS_STRIDED(&out->peak, sizeof *out))));
    cudaops_kernel_free(kernel);

    puts("sensor  readings   mean  deviation   peak");
    for (int s = 0; s < SENSORS; s++)
        printf("%-7s %8d %6.2f %10.2f %6.2f\n", names[s], out[s].count, out[s].mean, sqrt(out[s].variance),
               out[s].peak);
    return !(out[0].count == 3 && out[0].mean == 21 && out[0].variance == 5.25 && isnan(out[1].mean) &&
             out[2].count == 0 && out[3].peak == 21);
}
