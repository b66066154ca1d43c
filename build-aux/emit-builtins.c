/* Run at build time: writes the CUDA source of the built-ins whose suffix is the argument. */
#include "kernel/builtins.h"
#include "kernel/emitter.h"

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: emit-builtins SUFFIX\n", stderr);
        return 2;
    }
    puts("// Generated from lib/kernel/builtins.h.\n#include \"huge_rows.cuh\"\n#include "
         "\"ladder.cuh\"\n#include \"ragged.cuh\"");
    if (strcmp(argv[1], "u8") == 0) /* the unit that is always loaded */
        puts("#include \"survey.cuh\"");
    for (int code = 0; code < BUILTIN_COUNT; code++) {
        const struct builtin *row = &builtins[code];
        const cudaops_kernel *kernel;
        if (strcmp(type_info[row->type].suffix, argv[1]) != 0)
            continue;
        if (builtin_kernel((enum builtin_code)code, &kernel) != CUDAOPS_OK) {
            fprintf(stderr, "%s: %s\n", row->name, cudaops_last_error());
            return 1;
        }
        emit_body(stdout, kernel, row->name);
        emit_entry(stdout, kernel, row->name, SKELETON_FLAT);
        if (code < BUILTIN_FIRST_PRIVATE) {
            emit_entry(stdout, kernel, row->name, SKELETON_RAGGED);
            emit_entry(stdout, kernel, row->name, SKELETON_HUGE_ROWS);
        }
        if (has_long_rows_skeleton(kernel))
            emit_entry(stdout, kernel, row->name, SKELETON_LONG_ROWS);
        if (row->ladder != LADDER_NONE)
            emit_entry(stdout, kernel, row->name, SKELETON_LADDER);
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
