/* The command line. */
#ifndef GPUOPS_CLI_OPTIONS_H
#define GPUOPS_CLI_OPTIONS_H

#include <stdbool.h>
#include <stdio.h>

typedef enum {
    OPTION_EXECUTE,
    OPTION_INTERACTIVE,
    OPTION_REQUIRE,
    OPTION_VERSION,
    OPTION_IGNORE_ENVIRONMENT,
    OPTION_WARNINGS,
    OPTION_DEVICE,
    OPTION_PROFILE,
    OPTION_PACK,
    OPTION_TARGET,
    OPTION_INFO,
    OPTION_HELP,
    OPTION_KIND_COUNT,
} OptionKind;

typedef struct {
    OptionKind kind;
    const char *value; /* NULL for an option that takes none */
} Option;

typedef struct {
    char **words;
    int word_count;
    int script; /* the script's position among the words, or 0 for none */
    bool script_is_stdin;
    bool given[OPTION_KIND_COUNT];
    const char *device, *pack, *targets;
} CommandLine;

/* On a mistake, explains it on stderr and returns false. */
bool options_parse(int word_count, char **words, CommandLine *line);

/* Reads the option at `position`, which starts at 1, and moves past it. False when none is left. */
bool options_next(const CommandLine *line, int *position, Option *option);

void options_print_usage(FILE *stream);

#endif
