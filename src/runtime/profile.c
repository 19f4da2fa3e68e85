#include "runtime/profile.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/lock.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    long count;
    double seconds;
} Tally;

typedef struct {
    const void *identity;
    Tally calls;
    double bytes;
    char name[120];
} Row;

/* The copies that work of one line has caused, and that the script did not ask for. */
typedef struct {
    char site[96];
    long count;
    size_t bytes;
} Copies;

bool profile_enabled;

static Row *rows;
static size_t row_count;
static Tally all_calls, compiles, disk_hits;
static LIST_OF(Copies) copies;

static void tally_add(Tally *tally, double seconds) {
    tally->count++;
    tally->seconds += seconds;
}

static Row *find_row(ProfileSubject subject) {
    for (size_t row = 0; row < row_count; row++)
        if (rows[row].identity == subject.identity)
            return &rows[row];
    Row *grown = reallocarray(rows, row_count + 1, sizeof *rows);
    if (!grown)
        return NULL;
    rows = grown;
    Row *row = &rows[row_count++];
    *row = (Row){.identity = subject.identity};
    snprintf(row->name, sizeof row->name, "%s", subject.name);
    return row;
}

static Status add_call(ProfileSubject subject, double seconds) {
    lock_acquire(LOCK_PROFILE);
    Row *row = find_row(subject);
    if (row) {
        tally_add(&row->calls, seconds);
        tally_add(&all_calls, seconds);
        row->bytes += subject.bytes;
    }
    lock_release(LOCK_PROFILE);
    return row ? STATUS_OK : FAIL_HOST_MEMORY();
}

Status profile_run(Stream *stream, ProfileSubject subject, Status (*work)(Stream *, const void *),
                   const void *argument) {
    if (stream->recording)
        return work(stream, argument);
    TRY(stream_synchronize(stream));
    double start = clock_seconds();
    TRY(work(stream, argument));
    TRY(stream_synchronize(stream));
    return add_call(subject, clock_seconds() - start);
}

typedef struct {
    FunctionHandle function;
    const Launch *launch;
} KernelCall;

static Status call_kernel(Stream *stream, const void *argument) {
    const KernelCall *call = argument;
    return stream_launch(stream, call->function, call->launch);
}

Status profile_launch(Stream *stream, FunctionHandle function, const Launch *launch,
                      const char *name, double bytes) {
    return profile_run(stream, (ProfileSubject){function, name, bytes}, call_kernel,
                       &(KernelCall){function, launch});
}

void profile_add_build(bool from_disk, double seconds) {
    lock_acquire(LOCK_PROFILE);
    tally_add(from_disk ? &disk_hits : &compiles, seconds);
    lock_release(LOCK_PROFILE);
}

void profile_add_copy(const char *site, size_t bytes) {
    lock_acquire(LOCK_PROFILE);
    int found = 0;
    while (found < copies.count && strcmp(copies.at[found].site, site) != 0)
        found++;
    if (found < copies.count || LIST_APPEND(&copies, (Copies){0})) {
        snprintf(copies.at[found].site, sizeof copies.at->site, "%s", site);
        copies.at[found].count++;
        copies.at[found].bytes += bytes;
    }
    lock_release(LOCK_PROFILE);
}

static int costlier_first(const void *left, const void *right) {
    double left_seconds = ((const Row *)left)->calls.seconds;
    double right_seconds = ((const Row *)right)->calls.seconds;
    return (left_seconds < right_seconds) - (left_seconds > right_seconds);
}

static void print_tally(Text *out, Tally tally, double bytes, const char *name) {
    text_printf(out, "%9ld %11.3f %11.1f ", tally.count, 1e3 * tally.seconds,
                tally.count ? 1e6 * tally.seconds / (double)tally.count : 0);
    if (bytes > 0)
        text_printf(out, "%9.2f  %s\n", 1e-9 * bytes / tally.seconds, name);
    else
        text_printf(out, "%9s  %s\n", "-", name);
}

void profile_report(Text *out) {
    lock_acquire(LOCK_PROFILE);
    text_printf(out, "%9s %11s %11s %9s  %s\n", "calls", "total ms", "mean us", "GB/s", "kernel");
    if (row_count > 0)
        qsort(rows, row_count, sizeof *rows, costlier_first);
    for (size_t row = 0; row < row_count; row++)
        print_tally(out, rows[row].calls, rows[row].bytes, rows[row].name);
    print_tally(out, all_calls, 0, "(all kernels)");
    print_tally(out, compiles, 0, "(compiling)");
    print_tally(out, disk_hits, 0, "(loading from the disk cache)");
    if (copies.count > 0)
        text_printf(out, "\n%9s %14s  %s\n", "copies", "bytes", "not asked for, but caused by");
    for (const Copies *row = copies.at; row && row < copies.at + copies.count; row++)
        text_printf(out, "%9ld %14zu  %s\n", row->count, row->bytes, row->site);
    lock_release(LOCK_PROFILE);
}
