#include "cli/options.h"

#include <string.h>

typedef struct {
    const char *flag;
    const char *value_name; /* NULL if it takes no value */
    const char *help;
} OptionSyntax;

static const OptionSyntax syntaxes[OPTION_KIND_COUNT] = {
    [OPTION_EXECUTE] = {"-e", "CODE", "run CODE"},
    [OPTION_INTERACTIVE] = {"-i", NULL, "go on interactively after the script"},
    [OPTION_REQUIRE] = {"-l", "[G=]MOD", "require MOD into the global G, or MOD"},
    [OPTION_VERSION] = {"-v", NULL, "print the version"},
    [OPTION_IGNORE_ENVIRONMENT] = {"-E", NULL, "ignore LUA_INIT, LUA_PATH and LUA_CPATH"},
    [OPTION_WARNINGS] = {"-W", NULL, "turn Lua's warnings on"},
    [OPTION_DEVICE] = {"--device", "NAME", "compute on NAME: cpu, cuda, cuda:N or emulator"},
    [OPTION_PROFILE] = {"--profile", NULL, "at exit, print each kernel's calls, time and GB/s"},
    [OPTION_PACK] = {"--pack", "FILE", "add the kernels that the script needs to the pack FILE"},
    [OPTION_TARGET] = {"--target", "LIST", "pack them for these GPUs, such as sm_80,sm_90"},
    [OPTION_INFO] = {"--info", NULL, "describe the devices, and exit"},
    [OPTION_HELP] = {"--help", NULL, "print this text, and exit"},
};

static void print_usage_line(FILE *stream, OptionSyntax syntax) {
    enum { HELP_COLUMN = 18 };
    int width = fprintf(stream, "  %s %s", syntax.flag, syntax.value_name ? syntax.value_name : "");
    fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", syntax.help);
}

void options_print_usage(FILE *stream) {
    fputs("usage: gpuops [options] [script [args]]\n", stream);
    for (int kind = 0; kind < OPTION_KIND_COUNT; kind++)
        print_usage_line(stream, syntaxes[kind]);
    print_usage_line(stream, (OptionSyntax){"--", NULL, "end the options"});
    print_usage_line(stream, (OptionSyntax){"-", NULL, "end the options, and run standard input"});
}

/* A value may be joined to its flag, as in -lname and --device=cpu. */
static bool match(const char *word, const OptionSyntax *syntax, const char **joined_value) {
    size_t length = strlen(syntax->flag);
    if (strncmp(word, syntax->flag, length) != 0)
        return false;
    const char *rest = word + length;
    if (*rest == '\0')
        return true;
    bool is_long = syntax->flag[1] == '-';
    if (!syntax->value_name || (is_long && *rest != '='))
        return false;
    *joined_value = is_long ? rest + 1 : rest;
    return true;
}

static bool is_option(const char *word) {
    return word[0] == '-' && strcmp(word, "-") != 0 && strcmp(word, "--") != 0;
}

/* An unknown option has the kind OPTION_KIND_COUNT, and a missing value stays NULL. */
bool options_next(const CommandLine *line, int *position, Option *option) {
    if (*position >= line->word_count || !is_option(line->words[*position]))
        return false;
    const char *word = line->words[(*position)++];
    *option = (Option){0};
    while (option->kind < OPTION_KIND_COUNT &&
           !match(word, &syntaxes[option->kind], &option->value))
        option->kind++;
    bool wants_value =
        option->kind < OPTION_KIND_COUNT && syntaxes[option->kind].value_name && !option->value;
    if (wants_value && *position < line->word_count && line->words[*position][0] != '-')
        option->value = line->words[(*position)++];
    return true;
}

static bool check_option(const CommandLine *line, const Option *option, const char *word) {
    if (option->kind == OPTION_KIND_COUNT)
        fprintf(stderr, "%s: unrecognized option '%s'\n", line->words[0], word);
    else if (syntaxes[option->kind].value_name && !option->value)
        fprintf(stderr, "%s: '%s' needs argument\n", line->words[0], word);
    else
        return true;
    options_print_usage(stderr);
    return false;
}

static void find_script(CommandLine *line, int position) {
    if (position >= line->word_count)
        return;
    line->script_is_stdin = strcmp(line->words[position], "-") == 0;
    if (strcmp(line->words[position], "--") == 0)
        position++;
    line->script = position < line->word_count ? position : 0;
}

bool options_parse(int word_count, char **words, CommandLine *line) {
    *line = (CommandLine){.words = words, .word_count = word_count};
    int position = 1;
    Option option;
    while (options_next(line, &position, &option)) {
        if (!check_option(line, &option, words[position - 1]))
            return false;
        line->given[option.kind] = true;
        if (option.kind == OPTION_DEVICE)
            line->device = option.value;
        if (option.kind == OPTION_PACK)
            line->pack = option.value;
        if (option.kind == OPTION_TARGET)
            line->targets = option.value;
    }
    if (line->targets && !line->pack) {
        fprintf(stderr, "%s: '--target' needs '--pack'\n", words[0]);
        return false;
    }
    find_script(line, position);
    return true;
}
