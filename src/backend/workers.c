#include "backend/workers.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/signals.h"

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_THREADS = 1024, CHUNKS_PER_THREAD = 8, MOST_BLOCKS_BETWEEN_LOOKS = 256 };

/* About the cost of waking a sleeping thread, and enough to bridge the gap between two calls. */
static const double spin_seconds = 50e-6;

typedef struct {
    HostKernel *kernel;
    void **parameters;
    int64_t count, chunk;
    const _Atomic double *deadline; /* or NULL */
    _Atomic int64_t next;
} Job;

typedef struct {
    atomic_bool taken; /* by the one caller whose job the workers serve */
    int started;       /* belongs to that caller */
    pthread_mutex_t lock;
    pthread_cond_t posted, drained;
    Job *job; /* NULL once there is nothing left to hand out */
    /* Changed under the lock, and read without it while spinning. */
    atomic_uint jobs_posted, working;
} Pool;

#define IDLE_POOL                                                                                  \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER,                     \
        .drained = PTHREAD_COND_INITIALIZER                                                        \
    }

static Pool pool = IDLE_POOL;
static atomic_int threads = 1;

/* A child has none of its parent's threads, and starts its own. */
static void forget_workers(void) {
    pool = (Pool)IDLE_POOL;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_workers);
}

int workers_usable_processors(void) {
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : MAX_THREADS;
}

Status workers_configure(int *thread_count) {
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    const char *setting = environment_value("GPUOPS_THREADS");
    char *end = NULL;
    long count = setting ? strtol(setting, &end, 10) : workers_usable_processors();
    if (setting && (*end || count < 1 || count > MAX_THREADS))
        return FAIL("GPUOPS_THREADS must be a whole number from 1 to %d, not \"%s\"", MAX_THREADS,
                    setting);
    pthread_once(&watching, watch_forks);
    threads = *thread_count = (int)count;
    return STATUS_OK;
}

_Thread_local const _Atomic double *workers_deadline;

static bool has_passed(const _Atomic double *deadline) {
    double seconds = deadline ? *deadline : 0;
    return seconds != 0 && clock_seconds() > seconds;
}

Status workers_check_deadline(void) {
    return has_passed(workers_deadline) ? FAIL("interrupted by the host") : STATUS_OK;
}

static void run_chunks(Job *job) {
    int64_t first;
    while (!has_passed(job->deadline) &&
           (first = atomic_fetch_add(&job->next, job->chunk)) < job->count)
        job->kernel(job->parameters, first,
                    job->count - first > job->chunk ? first + job->chunk : job->count);
}

static void spin_while(const atomic_uint *counter, bool equals, unsigned value) {
    double deadline = clock_seconds() + spin_seconds;
    while ((*counter == value) == equals && clock_seconds() < deadline) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
}

static Job *join_next_job(unsigned *jobs_seen) {
    spin_while(&pool.jobs_posted, true, *jobs_seen);
    pthread_mutex_lock(&pool.lock);
    while (pool.jobs_posted == *jobs_seen)
        pthread_cond_wait(&pool.posted, &pool.lock);
    *jobs_seen = pool.jobs_posted;
    Job *job = pool.job;
    if (job)
        pool.working++;
    pthread_mutex_unlock(&pool.lock);
    return job;
}

static void *serve(void *unused) {
    for (unsigned jobs_seen = 0;;) {
        Job *job = join_next_job(&jobs_seen);
        if (!job)
            continue;
        run_chunks(job);
        pthread_mutex_lock(&pool.lock);
        assert(pool.working > 0);
        if (--pool.working == 0)
            pthread_cond_signal(&pool.drained);
        pthread_mutex_unlock(&pool.lock);
    }
    return unused;
}

/* Workers block signals, which belong to the host's threads. Fewer of them is only slower. */
static void start_workers(int wanted) {
    sigset_t previous = signals_block_all();
    pthread_t thread;
    for (; pool.started < wanted && pthread_create(&thread, NULL, serve, NULL) == 0; pool.started++)
        pthread_detach(thread);
    signals_restore_mask(&previous);
}

static void post(Job *job) {
    pthread_mutex_lock(&pool.lock);
    assert(pool.taken && !pool.job && pool.working == 0);
    pool.job = job;
    pool.jobs_posted++;
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.posted);
}

/* Waits only for the workers that joined, not for those still waking. */
static void drain(void) {
    spin_while(&pool.working, false, 0);
    pthread_mutex_lock(&pool.lock);
    pool.job = NULL;
    while (pool.working > 0)
        pthread_cond_wait(&pool.drained, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

static void run(Job *job) {
    int64_t count = job->count;
    if (count == 1 || threads == 1 || atomic_exchange(&pool.taken, true)) {
        job->chunk = job->deadline ? MOST_BLOCKS_BETWEEN_LOOKS : count;
        run_chunks(job);
        return;
    }
    int helpers = (count < threads ? (int)count : threads) - 1;
    if (pool.started < helpers)
        start_workers(helpers);
    int64_t chunk = count / ((int64_t)threads * CHUNKS_PER_THREAD);
    job->chunk = chunk < 1                           ? 1
                 : chunk < MOST_BLOCKS_BETWEEN_LOOKS ? chunk
                                                     : MOST_BLOCKS_BETWEEN_LOOKS;
    post(job);
    run_chunks(job);
    drain();
    pool.taken = false;
}

void workers_run(HostKernel *kernel, void **parameters, int64_t count) {
    if (count > 0)
        run(&(Job){kernel, parameters, .count = count});
}

Status workers_run_until_deadline(HostKernel *kernel, void **parameters, int64_t count) {
    Job job = {kernel, parameters, count, .deadline = workers_deadline};
    if (count > 0)
        run(&job);
    return job.next >= count ? STATUS_OK : FAIL("interrupted by the host");
}
