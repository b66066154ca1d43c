/* The subcommands of cudaops(1). Each returns the exit status. */
#ifndef CUDAOPS_TOOLS_COMMANDS_H
#define CUDAOPS_TOOLS_COMMANDS_H

#include "choices.h"

enum { EXIT_MISMATCH = 1, EXIT_TROUBLE = 2 };

int command_info(const struct choices *choices);
int command_verify(const struct choices *choices);
int command_bench(const struct choices *choices);
int command_ladder(const struct choices *choices);

/* Exits with the library's message unless the status is CUDAOPS_OK. */
void require(cudaops_status status);

/* Opens the chosen device. "auto" becomes the device that it stands for, so that no call goes elsewhere. */
cudaops_context *open_chosen(const struct choices *choices, cudaops_device *device);

/* The median time of call(data), which waits for its work. */
double median_seconds(void (*call)(void *data), void *data);

#endif
