#include "base/scratch.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 8, MOST_NAMES = 1 << 16 };

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place) {
    (void)facts, (void)type, (void)place;
    return remove(path);
}

/* Walking takes memory, which a file or an empty folder can be removed without. */
static bool remove_all(const char *path) {
    return remove(path) == 0 || nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0;
}

static bool still_names(const char *path, int descriptor) {
    struct stat named, opened;
    return lstat(path, &named) == 0 && fstat(descriptor, &opened) == 0 &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

static int open_existing(const char *path, mode_t mode) {
    return open(path, (S_ISDIR(mode) ? O_RDONLY | O_DIRECTORY : O_WRONLY | O_NONBLOCK) |
                          O_NOFOLLOW | O_CLOEXEC);
}

/* Returns whether anything had that name. A file may have been given to the owner of the one that
 * it was to replace. */
static bool remove_if_abandoned(const char *path, mode_t mode) {
    struct stat facts;
    if (lstat(path, &facts) != 0)
        return false;
    bool may_be_ours =
        (facts.st_mode & S_IFMT) == (mode & S_IFMT) && (S_ISREG(mode) || facts.st_uid == geteuid());
    int descriptor = may_be_ours ? open_existing(path, mode) : -1;
    if (descriptor < 0)
        return true;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && still_names(path, descriptor))
        remove_all(path);
    close(descriptor);
    return true;
}

/* Until a new folder is locked, another process may remove it and leave the name to any user. */
static int create_folder(const char *path, mode_t mode) {
    if (mkdir(path, mode & ACCESSPERMS) != 0)
        return -1;
    struct stat facts;
    int descriptor = open_existing(path, mode);
    if (descriptor < 0) {
        errno = errno == ENOENT ? EEXIST : errno;
    } else if (fstat(descriptor, &facts) != 0 || facts.st_uid != geteuid()) {
        close(descriptor);
        rmdir(path);
        errno = EPERM;
        return -1;
    }
    return descriptor;
}

/* Gives -1 with EEXIST if the name is another's. Where the file system has no locks, nothing is
 * ever taken for abandoned, and none is needed. */
static int claim(const char *path, mode_t mode) {
    int descriptor = S_ISDIR(mode)
                         ? create_folder(path, mode)
                         : open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode & ACCESSPERMS);
    if (descriptor < 0 || ((flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
                           still_names(path, descriptor)))
        return descriptor;
    close(descriptor);
    errno = EEXIST;
    return -1;
}

static bool claim_first_free(Scratch *scratch, const char *stem, mode_t mode) {
    assert(!scratch->is_held);
    for (unsigned number = 0; number < MOST_NAMES; number++)
        if (!remove_if_abandoned(path_format(&scratch->path, "%s%u", stem, number), mode))
            break;
    for (unsigned number = 0; number < MOST_NAMES; number++) {
        scratch->descriptor = claim(path_format(&scratch->path, "%s%u", stem, number), mode);
        scratch->is_held = scratch->descriptor >= 0;
        if (scratch->is_held || errno != EEXIST)
            break;
    }
    return scratch->is_held;
}

int scratch_file(Scratch *scratch, const char *stem, mode_t mode) {
    return claim_first_free(scratch, stem, S_IFREG | mode)
               ? fcntl(scratch->descriptor, F_DUPFD_CLOEXEC, 0)
               : -1;
}

/* For a file system that gives every folder to one user, where only a new name is safe. */
static bool claim_random_folder(Scratch *scratch, const char *stem) {
    if (!*path_format(&scratch->path, "%sXXXXXX", stem) || !mkdtemp(scratch->path.text))
        return false;
    scratch->descriptor = open_existing(scratch->path.text, S_IFDIR);
    return scratch->is_held = scratch->descriptor >= 0;
}

/* Machines that share a folder may not see each other's locks. */
bool scratch_folder(Scratch *scratch) {
    struct utsname machine = {0};
    uname(&machine);
    Path stem;
    path_format(&stem, "%s/gpuops-%s-%u-", temporary_folder(), machine.nodename, geteuid());
    errno = ENAMETOOLONG;
    return stem.text[0] && (claim_first_free(scratch, stem.text, S_IFDIR | S_IRWXU) ||
                            (errno == EPERM && claim_random_folder(scratch, stem.text)));
}

static void let_go(Scratch *scratch) {
    assert(scratch->is_held);
    close(scratch->descriptor);
    scratch->is_held = false;
}

bool scratch_keep(Scratch *scratch, const char *destination) {
    errno = ESTALE;
    if (!still_names(scratch->path.text, scratch->descriptor) ||
        rename(scratch->path.text, destination) != 0)
        return false;
    let_go(scratch);
    return true;
}

void scratch_release(Scratch *scratch) {
    if (!scratch->is_held)
        return;
    if (still_names(scratch->path.text, scratch->descriptor))
        remove_all(scratch->path.text);
    let_go(scratch);
}
