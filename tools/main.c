/* The cudaops command: its options, and what its subcommands share. */
#include "commands.h"

#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: cudaops info\n"
    "       cudaops verify [--device D] [--op OP] [--type T] [--memory M] [--size N] [--strategy S]\n"
    "                      [--blocks N] [--threads N] [--seed N] [--case N] [--full]\n"
    "       cudaops bench [--device D] [--op OP] [--type T] [--memory M] [--size N] [--json]\n"
    "       cudaops bench ladder [--device D] [--size N] [--json]\n"
    "       cudaops --help | --version\n"
    "\n"
    "  info     list the devices, or say why no GPU is usable\n"
    "  verify   check the built-ins against plain reference loops\n"
    "  bench    time the built-ins, or each way of writing a sum\n"
    "\n"
    "D is auto, cuda, cuda:N, cpu or reference; OP is a built-in such as sum; T is f32, f64, i32 or i64;\n"
    "M is device, managed, pinned or malloc; N may be written as 2^20. See cudaops(1).\n";

static const struct option options[] = {
    {"device", required_argument, nullptr, 'd'},
    {"op", required_argument, nullptr, 'o'},
    {"type", required_argument, nullptr, 't'},
    {"memory", required_argument, nullptr, 'm'},
    {"size", required_argument, nullptr, 'n'},
    {"strategy", required_argument, nullptr, 'S'},
    {"blocks", required_argument, nullptr, 'B'},
    {"threads", required_argument, nullptr, 'T'},
    {"seed", required_argument, nullptr, 's'},
    {"case", required_argument, nullptr, 'c'},
    {"full", no_argument, nullptr, 'f'},
    {"json", no_argument, nullptr, 'j'},
    {"help", no_argument, nullptr, 'h'},
    {"version", no_argument, nullptr, 'V'},
    {nullptr, 0, nullptr, 0},
};

static const struct command {
    const char *name, *second, *options;
    int (*run)(const struct choices *);
} commands[] = {
    {"info", nullptr, "", command_info},
    {"verify", nullptr, "dotmnSBTscf", command_verify},
    {"bench", nullptr, "dotmnj", command_bench},
    {"bench", "ladder", "dnj", command_ladder},
};

void require(cudaops_status status)
{
    if (status != CUDAOPS_OK)
        errx(EXIT_TROUBLE, "%s", cudaops_last_error());
}

cudaops_context *open_chosen(const struct choices *choices, cudaops_device *device)
{
    cudaops_context *ctx;
    require(cudaops_open(choices->device, &ctx));
    require(cudaops_device_of(ctx, device));
    require(cudaops_close(ctx));
    require(cudaops_open(device->id, &ctx));
    return ctx;
}

static int64_t read_number(const char *option, const char *text, int64_t least, int64_t most)
{
    bool power = strncmp(text, "2^", 2) == 0;
    const char *digits = power ? text + 2 : text;
    char *end;
    errno = 0;
    long long value = strtoll(digits, &end, 10);
    if (power)
        value = value >= 0 && value < 63 ? 1LL << value : -1;
    if (errno || end == digits || *end || value < least || value > most)
        errx(EXIT_TROUBLE, "--%s takes a number from %lld to %lld, not '%s'", option, (long long)least,
             (long long)most, text);
    return value;
}

/* Takes constants' spellings too, such as SHARED_TREE. */
static int read_name(const char *option, char *text, const char *const names[], int count)
{
    for (char *p = text; (p = strchr(p, '_'));)
        *p = '-';
    for (int k = 0; k < count; k++)
        if (strcasecmp(text, names[k]) == 0)
            return k;
    fprintf(stderr, "cudaops: --%s takes", option);
    for (int k = 0; k < count; k++)
        fprintf(stderr, " %s,", names[k]);
    fprintf(stderr, " not '%s'\n", text);
    exit(EXIT_TROUBLE);
}

static void read_option(struct choices *choices, const struct option *option)
{
    switch (option->val) {
    case 'd':
        choices->device = optarg;
        break;
    case 'o':
        choices->op = optarg;
        break;
    case 't':
        choices->type = optarg;
        break;
    case 'm':
        choices->memory = read_name(option->name, optarg, memory_names, MEMORY_KINDS);
        break;
    case 'S':
        choices->strategy = read_name(option->name, optarg, strategy_names, STRATEGIES);
        break;
    case 'n':
        choices->size = read_number(option->name, optarg, 0, INT64_C(1) << 40);
        break;
    case 'B':
        choices->blocks = read_number(option->name, optarg, 0, INT_MAX);
        break;
    case 'T':
        choices->threads = read_number(option->name, optarg, 1, 1024);
        break;
    case 's':
        choices->seed = (uint64_t)read_number(option->name, optarg, 0, INT64_MAX);
        break;
    case 'c':
        choices->only_case = read_number(option->name, optarg, 1, INT64_MAX);
        break;
    case 'f':
        choices->full = true;
        break;
    case 'j':
        choices->json = true;
        break;
    case 'V':
        printf("cudaops %s\n", cudaops_version());
        exit(EXIT_SUCCESS);
    default:
        fputs(usage, stdout);
        exit(EXIT_SUCCESS);
    }
}

static const struct command *find_command(int count, char **words)
{
    for (size_t k = 0; k < sizeof commands / sizeof *commands; k++)
        if (count == (commands[k].second ? 2 : 1) && strcmp(words[0], commands[k].name) == 0 &&
            (count == 1 || strcmp(words[1], commands[k].second) == 0))
            return &commands[k];
    if (count)
        warnx("unknown command '%s%s%s'", words[0], count > 1 ? " " : "", count > 1 ? words[1] : "");
    fputs(usage, stderr);
    exit(EXIT_TROUBLE);
}

static void require_builtin(const struct choices *choices)
{
    const char *name;
    for (size_t index = 0; (name = cudaops_builtin_name(index)); index++)
        if (is_chosen(choices, name))
            return;
    fprintf(stderr, "cudaops: no built-in has --op %s and --type %s; they are",
            choices->op ? choices->op : "(any)", choices->type ? choices->type : "(any)");
    for (size_t index = 0; (name = cudaops_builtin_name(index)); index++)
        fprintf(stderr, " %s", name);
    fputc('\n', stderr);
    exit(EXIT_TROUBLE);
}

int main(int argc, char **argv)
{
    struct choices choices = NO_CHOICES;
    bool given[sizeof options / sizeof *options] = {false};
    for (int code, index; (code = getopt_long(argc, argv, "h", options, &index)) != -1;) {
        if (code == '?')
            errx(EXIT_TROUBLE, "try 'cudaops --help'");
        read_option(&choices, code == 'h' ? &(struct option){.val = code} : &options[index]);
        given[index] = true;
    }
    const struct command *command = find_command(argc - optind, argv + optind);
    for (int k = 0; options[k].name; k++)
        if (given[k] && !strchr(command->options, options[k].val))
            errx(EXIT_TROUBLE, "--%s is not an option of this command; try 'cudaops --help'",
                 options[k].name);
    require_builtin(&choices);

    int status = command->run(&choices);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_TROUBLE, "cannot write the output");
    return status;
}
