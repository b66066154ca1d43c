/* cudaops verify */
#include "commands.h"
#include "sweep.h"

#include <err.h>
#include <inttypes.h>
#include <unistd.h>

int command_verify(const struct choices *choices)
{
    cudaops_device device;
    require(cudaops_close(open_chosen(choices, &device)));
    printf("Verifying %s, %s, with seed %" PRIu64 "\n", device.id, device.name, choices->seed);
    fflush(stdout);

    struct sweep sweep = {
        .choices = *choices, .report = stdout, .progress = isatty(STDERR_FILENO) ? stderr : nullptr};
    sweep.choices.device = device.id;
    require(sweep_run(&sweep));
    if (!sweep.passed && !sweep.failed)
        errx(EXIT_TROUBLE, "no case matches these options");
    printf("%zu passed, %zu failed\n", sweep.passed, sweep.failed);
    return sweep.failed ? EXIT_MISMATCH : 0;
}
