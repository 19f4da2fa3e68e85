/* This process's part in an MPI job, from joining it to the exit. Results are MPI's codes. */
#ifndef GPUOPS_COMM_JOB_H
#define GPUOPS_COMM_JOB_H

#include <mpi.h>
#include <stdint.h>

/* An empty message under TAG_HEADER says that its sender has ended. */
enum { TAG_HEADER, TAG_ELEMENTS, TAG_SCATTER };

typedef struct {
    MPI_Comm world; /* a copy, so that a host's own messages never meet ours */
    int rank, size, local_rank;
} Job;

/* Valid once job_join has succeeded. */
extern Job job;

/* Starts MPI unless the host has, and in that case also ends it when the process exits. */
int job_join(void);

/* Every collective begins with a vote, in which each word is combined by AND. The ranks agree if
 * no bit is lost from both the digest of their call and its complement. */
typedef struct {
    uint64_t digest, complement, flag;
} Ballot;

int job_begin_vote(Ballot *ballot, MPI_Request *request);

static inline int ballot_is_unanimous(const Ballot *ballot) {
    return ballot->digest == ~ballot->complement;
}

#endif
