#include "comm/job.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Open MPI leaks as it starts and ends, so a sanitized build looks for leaks only in between. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define IF_CHECKING_LEAKS(call) call
#else
#define IF_CHECKING_LEAKS(call)
#endif

enum { ENDED_DIGEST = 0, NAP_MICROSECONDS = 500 };

Job job;

static int join_result;
static pid_t joined_process;

int job_begin_vote(Ballot *ballot, MPI_Request *request) {
    ballot->complement = ~ballot->digest;
    return MPI_Iallreduce(MPI_IN_PLACE, ballot, sizeof *ballot / sizeof(uint64_t), MPI_UINT64_T,
                          MPI_BAND, job.world, request);
}

static void abort_job(int status, const char *cause) {
    fflush(stdout);
    fprintf(stderr, "gpuops.comm: rank %d %s, which ends the job\n", job.rank, cause);
    MPI_Abort(MPI_COMM_WORLD, status);
}

static void announce_end(void) {
    for (int peer = 0; peer < job.size; peer++) {
        MPI_Request request;
        if (peer != job.rank &&
            MPI_Isend(NULL, 0, MPI_BYTE, peer, TAG_HEADER, job.world, &request) == MPI_SUCCESS)
            MPI_Request_free(&request);
    }
}

/* Whether one more rank has been heard to end. */
static int hear_end(void) {
    int arrived = 0, bytes = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, TAG_HEADER, job.world, &arrived, &status);
    if (!arrived)
        return 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    if (bytes > 0)
        abort_job(EXIT_FAILURE, "has ended without receiving what was sent to it");
    MPI_Recv(NULL, 0, MPI_BYTE, status.MPI_SOURCE, TAG_HEADER, job.world, MPI_STATUS_IGNORE);
    return 1;
}

/* Stays until all have ended, so that nobody waits for this rank for ever. */
static void await_others(void) {
    Ballot ballot = {.digest = ENDED_DIGEST};
    MPI_Request vote;
    announce_end();
    job_begin_vote(&ballot, &vote);
    for (int voted = 0, ended = 1; !voted || ended < job.size;) {
        MPI_Test(&vote, &voted, MPI_STATUS_IGNORE);
        if (voted && !ballot_is_unanimous(&ballot))
            abort_job(EXIT_FAILURE, "has ended while others wait for it in a collective call");
        if (hear_end())
            ended++;
        else
            usleep(NAP_MICROSECONDS);
    }
    /* Another rank may yet abort. Open MPI's launcher can crash or hang if this one has begun to
     * finalize by then. */
    MPI_Barrier(job.world);
}

/* Only the exit status tells a failed script from a finished one, under any interpreter. */
static void leave(int status, void *unused) {
    (void)unused;
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized || getpid() != joined_process)
        return;
    if (status != EXIT_SUCCESS && job.size > 1)
        abort_job(status, "has failed");
    fflush(stdout);
    await_others();
    IF_CHECKING_LEAKS(__lsan_do_leak_check());
    MPI_Finalize();
}

static int describe_job(void) {
    MPI_Comm machine;
    int result = MPI_Comm_dup(MPI_COMM_WORLD, &job.world);
    if (result == MPI_SUCCESS)
        result = MPI_Comm_split_type(job.world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    if (result != MPI_SUCCESS)
        return result;
    MPI_Comm_rank(job.world, &job.rank);
    MPI_Comm_size(job.world, &job.size);
    MPI_Comm_rank(machine, &job.local_rank);
    MPI_Comm_free(&machine);
    return MPI_Comm_set_errhandler(job.world, MPI_ERRORS_RETURN);
}

/* With no launcher, Open MPI would start a daemon that one rank has no use for. Only the
 * environment can prevent that, and the host's children must not inherit the setting. */
static int start_mpi(void) {
    static const char no_daemon[] = "OMPI_MCA_ess_singleton_isolated";
    int threading = 0, is_ours = !getenv(no_daemon) && setenv(no_daemon, "1", 0) == 0;
    int result = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
    if (is_ours)
        unsetenv(no_daemon);
    return result;
}

static void join_once(void) {
    int started_by_host = 0;
    MPI_Initialized(&started_by_host);
    if (!started_by_host)
        join_result = start_mpi();
    if (join_result == MPI_SUCCESS)
        join_result = describe_job();
    joined_process = getpid();
    if (join_result == MPI_SUCCESS && !started_by_host)
        on_exit(leave, NULL);
}

int job_join(void) {
    static pthread_once_t joined = PTHREAD_ONCE_INIT;
    IF_CHECKING_LEAKS(__lsan_disable());
    pthread_once(&joined, join_once);
    IF_CHECKING_LEAKS(__lsan_enable());
    return join_result;
}
