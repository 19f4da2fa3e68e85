/* Runs a checked job now, taking its pending inputs into its kernel. */
#ifndef GPUOPS_FUSE_EXECUTE_H
#define GPUOPS_FUSE_EXECUTE_H

#include "fuse/job.h"

static inline Op *job_last_op(const Job *job) {
    return job->reducer ? job->reducer : job->op;
}

static inline int job_input_count(const Job *job) {
    return job->op->is.input_count + (job->reducer ? job->reducer->is.input_count : 0);
}

/* A job's inputs as the values that they are at this moment. It holds no references. */
typedef struct {
    Link of[2 * MAX_PORTS];
    int64_t strides[MAX_PORTS][MAX_DIMS];
} Links;

/* `inputs` are the job's, or stand-ins for them. */
Status links_resolve(const Job *job, const Input *inputs, Links *links);

/* What sets a reduction's order: the first input with the job's whole shape (or -1), and the widest
 * element. A pending input is contiguous, as it would be if stored. */
int job_leading_input(const Job *job, const Input *inputs, size_t *widest);

Status execute_job(Context *context, Tenancy *tenancy, const Job *job);

/* A contiguous copy, made now. */
Status execute_copy(Context *context, const Array *source, Array *copy);

/* Compiles the job's ops by themselves, and runs nothing. */
Status execute_compile_only(Context *context, Tenancy *tenancy, const Job *job);

#endif
