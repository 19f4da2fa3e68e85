#include "kernel/packer.h"

#include "base/lock.h"
#include "base/threads.h"
#include "base/word_list.h"
#include "io/file.h"
#include "kernel/packs.h"
#include "kernel/source_key.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_GPUS = 16 };

/* One source, to be compiled for one target. */
typedef struct {
    CacheKey key;
    TargetName target;
    WordList words; /* the title, the text, the options and the names */
    ModuleRequest request;
    Text binary, log;
} Job;

bool packer_is_on;

static struct {
    const char *path;
    Text former; /* the pack that was there */
    PackEntries entries;
    int gpu_count, capabilities[MOST_GPUS];
    LIST_OF(Job *) jobs;
} packer;

/* Starting ------------------------------------------------------------------------------------- */

static Status read_gpus(const char *list) {
    for (const char *rest = list;; rest++) {
        char *end = NULL;
        long capability = string_starts_with(rest, "sm_") ? strtol(rest + 3, &end, 10) : 0;
        if (capability < 10 || capability > 999 || (*end && *end != ',') ||
            packer.gpu_count == MOST_GPUS)
            return FAIL("the targets must be a list of up to %d such as sm_80,sm_90, not '%s'",
                        MOST_GPUS, list);
        packer.capabilities[packer.gpu_count++] = (int)capability;
        Text compiler = {0};
        Status status =
            target_identify_compiler(target_for_gpu((int)capability, false).text, &compiler);
        text_free(&compiler);
        TRY(status);
        if (!*(rest = end))
            return STATUS_OK;
    }
}

static Status read_former(void) {
    PackStamp stamp = packs_stamp();
    if (!file_read(packer.path, &packer.former))
        return errno == ENOENT ? STATUS_OK : FAIL("%s", strerror(errno));
    if (packer.former.length > 0 && pack_file_parse(packer.former.data, packer.former.length,
                                                    &stamp, &packer.entries) != STATUS_OK)
        return FAIL("%s; remove the file to start a new pack", status_message());
    return STATUS_OK;
}

Status packer_start(const char *path, const char *gpus) {
    packer.path = path;
    if (gpus)
        TRY(read_gpus(gpus));
    if (read_former() != STATUS_OK)
        return FAIL("'%s': %s", path, status_message());
    packer_is_on = true;
    return STATUS_OK;
}

/* Noting --------------------------------------------------------------------------------------- */

static bool is_noted(CacheKey key, const TargetName *target) {
    for (int k = 0; k < packer.jobs.count; k++)
        if (cache_keys_equal(packer.jobs.at[k]->key, key) &&
            strcmp(packer.jobs.at[k]->target.text, target->text) == 0)
            return true;
    return false;
}

static Status copy_request(Job *job, const ModuleRequest *request) {
    const Source *source = &request->source;
    word_list_add(&job->words, request->title);
    word_list_add(&job->words, source->text);
    for (int k = 0; k < source->option_count; k++)
        word_list_add(&job->words, source->options[k]);
    for (int k = 0; k < source->name_count; k++)
        word_list_add(&job->words, source->names[k]);
    TRY(word_list_finish(&job->words));
    const char *const *words = (const char *const *)job->words.words;
    job->request = (ModuleRequest){*source, .title = words[0]};
    job->request.source.text = words[1];
    job->request.source.options = words + 2;
    job->request.source.names = words + 2 + source->option_count;
    return STATUS_OK;
}

static Status add_job(const ModuleRequest *request, TargetName target) {
    CacheKey key = source_key(&request->source);
    if (is_noted(key, &target))
        return STATUS_OK;
    Job *job = calloc(1, sizeof *job);
    if (!job)
        return FAIL_HOST_MEMORY();
    *job = (Job){.key = key, .target = target};
    if (copy_request(job, request) == STATUS_OK && LIST_APPEND(&packer.jobs, job))
        return STATUS_OK;
    word_list_free(&job->words);
    free(job);
    return FAIL_HOST_MEMORY();
}

/* PTX is for later generations, so it is left out where the next has code of its own. */
static Status add_gpu_jobs(const ModuleRequest *request, const int *capabilities, int count) {
    for (int k = 0; k < count; k++) {
        bool is_followed = false;
        for (int other = 0; other < count; other++)
            is_followed |= capabilities[other] == (capabilities[k] / 10 + 1) * 10;
        TRY(add_job(request, target_for_gpu(capabilities[k], false)));
        if (!is_followed)
            TRY(add_job(request, target_for_gpu(capabilities[k], true)));
    }
    return STATUS_OK;
}

static Status add_jobs(const Limits *limits, const ModuleRequest *request) {
    if (limits->skeletons == SKELETONS_SIMT && packer.gpu_count > 0)
        return add_gpu_jobs(request, packer.capabilities, packer.gpu_count);
    if (limits->capability > 0)
        return add_gpu_jobs(request, &limits->capability, 1);
    TRY(add_job(request, target_for_host(false)));
    return add_job(request, target_for_host(true));
}

Status packer_note(const Device *device, const ModuleRequest *request) {
    lock_acquire(LOCK_PACKER);
    Status status = add_jobs(&device->limits, request);
    lock_release(LOCK_PACKER);
    return status;
}

/* Finishing ------------------------------------------------------------------------------------ */

static Status run_job(void *unused, int number) {
    (void)unused;
    Job *job = packer.jobs.at[number];
    if (module_compile_for(job->target.text, &job->request, &job->binary, &job->log) != STATUS_OK)
        return FAIL("for %s, %s", job->target.text, status_message());
    return STATUS_OK;
}

/* New code replaces old, which may have come of another version of an included file. */
static Status list_entries(void) {
    PackEntries *entries = &packer.entries;
    int kept = 0;
    for (int k = 0; k < entries->count; k++)
        if (!is_noted(entries->at[k].key, &entries->at[k].target))
            entries->at[kept++] = entries->at[k];
    entries->count = kept;
    for (int k = 0; k < packer.jobs.count; k++) {
        const Job *job = packer.jobs.at[k];
        CacheEntry code = {job->binary.data, job->log.data, job->binary.length, job->log.length};
        if (!LIST_APPEND(entries, (PackEntry){job->key, job->target, code}))
            return FAIL_HOST_MEMORY();
    }
    return STATUS_OK;
}

static Status write_file(OutputFile *file, Text *contents) {
    PackStamp stamp = packs_stamp();
    TRY(list_entries());
    TRY(pack_file_format(&packer.entries, &stamp, contents));
    TRY(output_file_open(file, packer.path));
    TRY(file->sink.write(&file->sink, contents->data, contents->length));
    return output_file_commit(file);
}

Status packer_finish(void) {
    packer_is_on = false;
    TRY(threads_share(run_job, NULL, packer.jobs.count));
    OutputFile file = {0};
    Text contents = {0};
    Status status = write_file(&file, &contents);
    output_file_close(&file);
    text_free(&contents);
    return status == STATUS_OK ? STATUS_OK : FAIL("'%s': %s", packer.path, status_message());
}
