#include "cli/editor.h"

#include "base/files.h"
#include "cli/scripts.h"

#include <dirent.h>
#include <histedit.h>
#include <lauxlib.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HISTORY_ENTRIES = 1000 };

/* There is one terminal, so one editor, which lasts as long as the process. */
static struct {
    lua_State *L;
    EditLine *terminal; /* NULL when the input or the output is no terminal */
    History *history;
    Path history_path;
    locale_t utf8; /* libedit's alone, since Lua's patterns follow the process's locale */
    const char *prompt;
    char *plain_line;
    size_t plain_capacity;
} editor;

static volatile sig_atomic_t cancelled;

static void on_cancel(int signal_number) {
    (void)signal_number;
    cancelled = true;
}

static void find_history(Path *path) {
    const char *state = environment_value("XDG_STATE_HOME"), *home = environment_value("HOME");
    if (state)
        path_format(path, "%s/gpuops/history", state);
    else if (home)
        path_format(path, "%s/.local/state/gpuops/history", home);
}

static History *load_history(const Path *path) {
    History *lines = history_init();
    if (lines) {
        HistEvent event;
        history(lines, &event, H_SETSIZE, HISTORY_ENTRIES);
        history(lines, &event, H_SETUNIQUE, 1);
        history(lines, &event, H_LOAD, path->text);
    }
    return lines;
}

/* The file is read anew for each entry, so prompts that run side by side all add to it. */
static void add_to_file(const char *entry) {
    History *saved = load_history(&editor.history_path);
    if (!saved)
        return;
    HistEvent event;
    Path folder;
    history(saved, &event, H_ENTER, entry);
    if (make_folders(path_folder(&folder, editor.history_path.text)))
        history(saved, &event, H_SAVE, editor.history_path.text);
    history_end(saved);
}

void editor_remember(const char *entry) {
    if (!editor.terminal || !entry[strspn(entry, " \t\n")])
        return;
    HistEvent event;
    locale_t previous = uselocale(editor.utf8);
    history(editor.history, &event, H_ENTER, entry);
    add_to_file(entry);
    uselocale(previous);
}

static const char *current_prompt(EditLine *terminal) {
    (void)terminal;
    return editor.prompt;
}

static int close_folder(lua_State *L) {
    DIR **folder = lua_touserdata(L, 1);
    if (*folder)
        closedir(*folder);
    return 0;
}

/* (path) gives the set of a folder's names, with a slash after those of folders. */
static int list_folder(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    DIR **folder = lua_newuserdatauv(L, sizeof(DIR *), 0);
    *folder = NULL;
    luaL_newlib(L, ((const luaL_Reg[]){{"__close", close_folder}, {NULL, NULL}}));
    lua_setmetatable(L, -2);
    lua_toclose(L, -1);
    lua_newtable(L);
    *folder = opendir(path);
    for (const struct dirent *entry; *folder && (entry = readdir(*folder));) {
        struct stat status;
        bool is_folder =
            fstatat(dirfd(*folder), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
        lua_pushfstring(L, "%s%s", entry->d_name, is_folder ? "/" : "");
        lua_pushboolean(L, true);
        lua_rawset(L, -3);
    }
    return 1;
}

static int find_completions(lua_State *L) {
    const LineInfo *line = lua_touserdata(L, 1);
    scripts_push(L, "cli.complete");
    lua_pushlstring(L, line->buffer, (size_t)(line->cursor - line->buffer));
    lua_pushcfunction(L, list_folder);
    lua_call(L, 2, 2);
    return 2;
}

static unsigned char complete(EditLine *terminal, int key) {
    (void)key;
    lua_State *L = editor.L;
    int top = lua_gettop(L);
    unsigned char outcome = CC_ERROR;
    lua_pushcfunction(L, find_completions);
    lua_pushlightuserdata(L, (void *)el_line(terminal));
    if (lua_pcall(L, 1, 2, 0) == LUA_OK) {
        if (lua_isstring(L, -1)) {
            printf("\n%s", lua_tostring(L, -1));
            outcome = CC_REDISPLAY;
        } else if (el_insertstr(terminal, lua_tostring(L, -2)) == 0) {
            outcome = CC_REFRESH;
        }
    }
    lua_settop(L, top);
    return outcome;
}

static void configure(void) {
    static const char *const keys[][2] = {
        {"^I", "gpuops-complete"},     {"^R", "em-inc-search-prev"},
        {"^W", "ed-delete-prev-word"}, {"\\e[3~", "ed-delete-next-char"},
        {"\\e[1;5C", "em-next-word"},  {"\\e[1;5D", "ed-prev-word"},
    };
    EditLine *terminal = editor.terminal;
    el_set(terminal, EL_PROMPT, current_prompt);
    el_set(terminal, EL_EDITOR, "emacs");
    el_set(terminal, EL_SIGNAL, 1);
    el_set(terminal, EL_HIST, history, editor.history);
    el_set(terminal, EL_ADDFN, "gpuops-complete", "Complete a name", complete);
    for (size_t key = 0; key < sizeof keys / sizeof *keys; key++)
        el_set(terminal, EL_BIND, keys[key][0], keys[key][1], NULL);
    el_source(terminal, NULL);
}

static void open_terminal(void) {
    editor.utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(editor.utf8);
    find_history(&editor.history_path);
    editor.history = load_history(&editor.history_path);
    editor.terminal = editor.history ? el_init("gpuops", stdin, stdout, stderr) : NULL;
    if (editor.terminal)
        configure();
    uselocale(previous);
}

void editor_open(lua_State *L) {
    editor.L = L;
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        open_terminal();
}

static const char *read_edited(void) {
    locale_t previous = uselocale(editor.utf8);
    int length = 0;
    fflush(stdout);
    const char *line = el_gets(editor.terminal, &length);
    uselocale(previous);
    return line;
}

static const char *read_plain(void) {
    fputs(editor.prompt, stdout);
    fflush(stdout);
    clearerr(stdin);
    bool has_line = getline(&editor.plain_line, &editor.plain_capacity, stdin) >= 0;
    return has_line ? editor.plain_line : NULL;
}

LineOutcome editor_read(const char *prompt) {
    editor.prompt = prompt;
    cancelled = false;
    struct sigaction cancel = {.sa_handler = on_cancel}, previous;
    sigaction(SIGINT, &cancel, &previous);
    const char *line = editor.terminal ? read_edited() : read_plain();
    sigaction(SIGINT, &previous, NULL);
    if (!line)
        return cancelled ? LINE_CANCELLED : LINE_END;
    size_t length = strlen(line);
    lua_pushlstring(editor.L, line, length - (length > 0 && line[length - 1] == '\n'));
    return LINE_READ;
}
