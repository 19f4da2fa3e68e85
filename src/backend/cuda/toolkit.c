#include "backend/cuda/toolkit.h"

#include "backend/library.h"
#include "base/files.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

static const char default_toolkit[] = "/usr/local/cuda";

/* NVIDIA's installers and conda use the first three. pip makes a folder for each package. */
static const char library_folders[] =
    "{targets/*/lib,lib64,lib,lib/python*/site-packages/nvidia/*/lib}";

typedef struct {
    const LibrarySearch *search;
    void *library;
    char complaint[512]; /* the loader's, about the first file that it found and could not load */
} Progress;

static bool try_file(Progress *progress, const char *file) {
    const LibrarySearch *search = progress->search;
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        const char *complaint = dlerror();
        if (!progress->complaint[0] && !library_is_absent(file, complaint))
            snprintf(progress->complaint, sizeof progress->complaint, "%s", complaint);
        return false;
    }
    progress->library = library;
    return !search->accept || search->accept(library, search->context);
}

static bool try_under(Progress *progress, const char *root, const char *file) {
    Text pattern = {0};
    for (const char *next = root; *next; next++)
        text_printf(&pattern, "%s%c", strchr("*?[]{}\\", *next) ? "\\" : "", *next);
    text_printf(&pattern, "/%s/%s", library_folders, file);
    glob_t matches = {0};
    bool found = false;
    if (glob(text_string(&pattern), GLOB_BRACE, NULL, &matches) == 0)
        for (size_t k = 0; k < matches.gl_pathc && !found; k++)
            found = try_file(progress, matches.gl_pathv[k]);
    globfree(&matches);
    text_free(&pattern);
    return found;
}

/* A NULL root stands for the loader's path. */
static bool try_versions(Progress *progress, const char *root) {
    const LibrarySearch *search = progress->search;
    for (int major = search->newest; major >= search->oldest; major--) {
        Path file;
        path_format(&file, "%s.so.%d", search->name, major);
        if (root ? try_under(progress, root, file.text) : try_file(progress, file.text))
            return true;
    }
    return false;
}

static bool try_variable(Progress *progress, const char *variable) {
    const char *root = environment_value(variable);
    return root && try_versions(progress, root);
}

static const char *shown(const char *variable) {
    const char *value = environment_value(variable);
    return value ? value : "not set";
}

Status toolkit_open_library(const LibrarySearch *search, void **library) {
    Progress progress = {.search = search};
    if (try_variable(&progress, "CUDA_HOME") || try_versions(&progress, NULL) ||
        try_versions(&progress, default_toolkit) || try_variable(&progress, "VIRTUAL_ENV") ||
        try_variable(&progress, "CONDA_PREFIX")) {
        *library = progress.library;
        return STATUS_OK;
    }
    if (progress.complaint[0])
        return FAIL("%s is there, but cannot be loaded: %s", search->name, progress.complaint);
    return FAIL("%s.so.%d was not found in CUDA_HOME (%s), on the loader's path, in %s, in "
                "VIRTUAL_ENV (%s) or in CONDA_PREFIX (%s): %s",
                search->name, search->newest, shown("CUDA_HOME"), default_toolkit,
                shown("VIRTUAL_ENV"), shown("CONDA_PREFIX"), search->advice);
}
