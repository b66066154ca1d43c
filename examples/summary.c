/* Prints the summary of a raw binary file of floats or doubles, in this machine's byte order. The file is
 * mapped and read in place, so it may be larger than any memory. */
#include "example.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

int main(int argc, char **argv)
{
    const char *type = argc == 3 ? argv[1] : "";
    size_t size = !strcmp(type, "f32") || !strcmp(type, "float")    ? 4
                  : !strcmp(type, "f64") || !strcmp(type, "double") ? 8
                                                                    : 0;
    if (!size)
        errx(2, "usage: summary f32|f64 FILE");

    const char *path = argv[2];
    struct stat file;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK);
    if (descriptor < 0 || fstat(descriptor, &file) != 0)
        err(EXIT_FAILURE, "%s", path);
    size_t bytes = (size_t)file.st_size, n = bytes / size;
    if (!S_ISREG(file.st_mode))
        errx(EXIT_FAILURE, "%s is not a regular file, so it cannot be mapped", path);
    if (bytes == 0)
        errx(EXIT_FAILURE, "%s is empty", path);
    if (bytes % size)
        errx(EXIT_FAILURE, "%s has %zu bytes, which is no multiple of %zu; is it raw %s?", path, bytes, size,
             type);
    void *data = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        err(EXIT_FAILURE, "%s", path);

    cudaops_summary summary;
    check(size == 4 ? cudaops_summarize_f32(nullptr, n, data, &summary)
                    : cudaops_summarize_f64(nullptr, n, data, &summary));
    printf("count     %zu\nsum       %.17g\nmean      %.17g\nvariance  %.17g\nmin       %.17g\nmax       "
           "%.17g\n",
           n, summary.sum, summary.mean, summary.variance, summary.min, summary.max);
    return 0;
}
