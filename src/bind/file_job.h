/* What the functions that read and write files share. */
#ifndef GPUOPS_BIND_FILE_JOB_H
#define GPUOPS_BIND_FILE_JOB_H

#include "bind/arrays.h"
#include "io/archive.h"
#include "io/csv/csv.h"
#include "io/image.h"
#include "io/market.h"
#include "io/npy.h"
#include "io/safetensors.h"

/* Everything that one call holds. It is closed as the call returns or raises. */
typedef struct {
    const char *path;
    const char *member; /* of an archive, while one is being moved */
    InputFile input;
    OutputFile output;
    NpyTransfer transfer;
    ArchiveReader reader;
    ArchiveWriter writer;
    Text text;
    CsvTable table;
    Image image;
    MarketMatrix market;
    SafetensorsHeader tensors;
} FileJob;

/* For the path that is the first argument. */
FileJob *file_job_push(lua_State *L);

/* An error names the path, and closes the job at once, which a dying coroutine would not. */
Status file_job_settle(FileJob *job, Status status);

static inline void file_job_check(lua_State *L, FileJob *job, Status status) {
    bind_check(L, file_job_settle(job, status));
}

/* Puts the output in its destination's place, unless Ctrl-C has been pressed meanwhile. */
static inline void file_job_commit(lua_State *L, FileJob *job) {
    bind_allow_interruption(L);
    file_job_check(L, job, output_file_commit(&job->output));
}

/* Fails if arrays of so many bytes could never fit on the device. */
Status file_job_check_room(const Device *device, size_t bytes);

/* Reads the whole file into the job's text. */
void file_job_read_all(lua_State *L, FileJob *job, LeadCheck *check_lead);

/* The device that the option at `index` names, or the current one. */
static inline Device *file_job_device(lua_State *L, int index) {
    return lua_isnil(L, index) ? bind_current_device(L) : bind_check_device(L, index);
}

/* Replaces a list of one or more by a copy, whose strings no finalizer can drop, and any other
 * value by a list of it. Returns its length. */
size_t file_job_list(lua_State *L, int index, const char *what);

#endif
