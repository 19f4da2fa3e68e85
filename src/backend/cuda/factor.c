/* Factorizations by cuSOLVER, one matrix at a time, or at once for a batch of small ones. */
#include "backend/cuda/libraries.h"

#include <stdlib.h>

enum {
    LARGEST_BATCHED = 256, /* the order up to which LU and Cholesky are quicker as a batch */
    LARGEST_JACOBI = 32,   /* the most that the batched Jacobi methods take */
    MOST_AT_ONCE = 32768,  /* some batched routines index the batch by a grid's short dimension */
};

/* These need `call` and `handles`. The second is for routines whose complex name differs. */
#define SOLVE(name, ...) SOLVE_AS(name, name, __VA_ARGS__)
#define SOLVE_AS(real, complex, ...)                                                               \
    cusolver_check(BY_ELEMENT(call, libraries.cusolverDnS##real, libraries.cusolverDnD##real,      \
                              libraries.cusolverDnC##complex, libraries.cusolverDnZ##complex,      \
                              handles->solver, __VA_ARGS__))
#define BLAS(name, ...)                                                                            \
    cublas_check(BY_ELEMENT(call, libraries.cublasS##name, libraries.cublasD##name,                \
                            libraries.cublasC##name, libraries.cublasZ##name, handles->blas,       \
                            __VA_ARGS__))

/* `count` matrices of a batch. A step with no `work` yet only says how much it needs: in
 * elements as `work_size` or, if it uses a generic routine, as `work_bytes` and `host_bytes`. */
typedef struct {
    int count, rows, columns, width, work_size;
    void *matrix, *vector, *left, *right, *work, *host_work;
    size_t work_bytes, host_bytes;
    void *addresses; /* on the device: of each matrix, and then of each `left` */
    int *info;
} Part;

typedef Status Step(const AlgebraCall *call, const Handles *handles, Part *part);

/* One at a time -------------------------------------------------------------------------------- */

static Status lu(const AlgebraCall *call, const Handles *handles, Part *part) {
    int m = part->rows, n = part->columns;
    return part->work ? SOLVE(getrf, m, n, part->matrix, m, part->work, part->vector, part->info)
                      : SOLVE(getrf_bufferSize, m, n, part->matrix, m, &part->work_size);
}

static Status lu_solve(const AlgebraCall *call, const Handles *handles, Part *part) {
    int n = part->rows;
    return part->work ? SOLVE(getrs, CUBLAS_OP_N, n, part->width, part->matrix, n, part->vector,
                              part->left, n, part->info)
                      : STATUS_OK;
}

static Status cholesky(const AlgebraCall *call, const Handles *handles, Part *part) {
    int n = part->rows;
    if (!part->work)
        return SOLVE(potrf_bufferSize, CUBLAS_FILL_MODE_LOWER, n, part->matrix, n,
                     &part->work_size);
    return SOLVE(potrf, CUBLAS_FILL_MODE_LOWER, n, part->matrix, n, part->work, part->work_size,
                 part->info);
}

static Status lower_solve(const AlgebraCall *call, const Handles *handles, Part *part) {
    int n = part->rows;
    return part->work ? BLAS(trsm, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                             CUBLAS_DIAG_NON_UNIT, n, part->width, element_one(call->element),
                             part->matrix, n, part->left, n)
                      : STATUS_OK;
}

static Status qr(const AlgebraCall *call, const Handles *handles, Part *part) {
    int m = part->rows, n = part->columns;
    if (!part->work)
        return SOLVE(geqrf_bufferSize, m, n, part->matrix, m, &part->work_size);
    return SOLVE(geqrf, m, n, part->matrix, m, part->vector, part->work, part->work_size,
                 part->info);
}

static Status form_q(const AlgebraCall *call, const Handles *handles, Part *part) {
    int m = part->rows, n = part->columns;
    if (!part->work)
        return SOLVE_AS(orgqr_bufferSize, ungqr_bufferSize, m, n, part->width, part->matrix, m,
                        part->vector, &part->work_size);
    return SOLVE_AS(orgqr, ungqr, m, n, part->width, part->matrix, m, part->vector, part->work,
                    part->work_size, part->info);
}

/* The workspaces of eigh and svd are several times the matrix, so they pass 2^31 elements long
 * before it does, and the count that the routines named by type give may then wrap round. The
 * generic ones count in 64 bits, and refuse the sizes that their version cannot do. */
static Status check_workspace(cusolverStatus_t result, const Part *part) {
    if (result == CUSOLVER_STATUS_INVALID_VALUE)
        return FAIL("a matrix of %d by %d is over the limit of this cuSOLVER, which counts its "
                    "workspace in 32 bits",
                    part->rows, part->columns);
    return cusolver_check(result);
}

static Status eigh(const AlgebraCall *call, const Handles *handles, Part *part) {
    int n = part->rows;
    cudaDataType type = cuda_data_type(call->element), real = cuda_real_type(call->element);
    if (!part->work)
        return check_workspace(
            libraries.cusolverDnXsyevd_bufferSize(handles->solver, handles->solver_settings,
                                                  CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER,
                                                  n, type, part->matrix, n, real, part->vector,
                                                  type, &part->work_bytes, &part->host_bytes),
            part);
    return cusolver_check(libraries.cusolverDnXsyevd(
        handles->solver, handles->solver_settings, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER,
        n, type, part->matrix, n, real, part->vector, type, part->work, part->work_bytes,
        part->host_work, part->host_bytes, part->info));
}

static Status svd(const AlgebraCall *call, const Handles *handles, Part *part) {
    int m = part->rows, n = part->columns;
    cudaDataType type = cuda_data_type(call->element), real = cuda_real_type(call->element);
    signed char job = (signed char)(!part->left ? 'N' : part->width > n ? 'A' : 'S');
    if (!part->work)
        return check_workspace(libraries.cusolverDnXgesvd_bufferSize(
                                   handles->solver, handles->solver_settings, job, job, m, n, type,
                                   part->matrix, m, real, part->vector, type, part->left, m, type,
                                   part->right, n, type, &part->work_bytes, &part->host_bytes),
                               part);
    return cusolver_check(libraries.cusolverDnXgesvd(
        handles->solver, handles->solver_settings, job, job, m, n, type, part->matrix, m, real,
        part->vector, type, part->left, m, type, part->right, n, type, part->work, part->work_bytes,
        part->host_work, part->host_bytes, part->info));
}

static Status eig(const AlgebraCall *call, const Handles *handles, Part *part) {
    int n = part->rows;
    cudaDataType type = cuda_data_type(call->element);
    cusolverEigMode_t none = CUSOLVER_EIG_MODE_NOVECTOR,
                      job = part->left ? CUSOLVER_EIG_MODE_VECTOR : none;
    TRY(cusolver_eig_open());
    if (!part->work)
        return check_workspace(libraries.cusolverDnXgeev_bufferSize(
                                   handles->solver, handles->solver_settings, none, job, n, type,
                                   part->matrix, n, type, part->vector, type, NULL, n, type,
                                   part->left, n, type, &part->work_bytes, &part->host_bytes),
                               part);
    return cusolver_check(libraries.cusolverDnXgeev(
        handles->solver, handles->solver_settings, none, job, n, type, part->matrix, n, type,
        part->vector, type, NULL, n, type, part->left, n, type, part->work, part->work_bytes,
        part->host_work, part->host_bytes, part->info));
}

/* Many at once --------------------------------------------------------------------------------- */

static Status lu_batch(const AlgebraCall *call, const Handles *handles, Part *part) {
    int n = part->rows;
    return part->work
               ? BLAS(getrfBatched, n, part->addresses, n, part->vector, part->info, part->count)
               : STATUS_OK;
}

static Status lu_solve_batch(const AlgebraCall *call, const Handles *handles, Part *part) {
    int n = part->rows, bad_argument = 0;
    void *sides = (void **)part->addresses + part->count;
    return part->work ? BLAS(getrsBatched, CUBLAS_OP_N, n, part->width, part->addresses, n,
                             part->vector, sides, n, &bad_argument, part->count)
                      : STATUS_OK;
}

static Status cholesky_batch(const AlgebraCall *call, const Handles *handles, Part *part) {
    int n = part->rows;
    return part->work ? SOLVE(potrfBatched, CUBLAS_FILL_MODE_LOWER, n, part->addresses, n,
                              part->info, part->count)
                      : STATUS_OK;
}

static Status lower_solve_batch(const AlgebraCall *call, const Handles *handles, Part *part) {
    int n = part->rows;
    void *sides = (void **)part->addresses + part->count;
    return part->work ? BLAS(trsmBatched, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                             CUBLAS_DIAG_NON_UNIT, n, part->width, element_one(call->element),
                             part->addresses, n, sides, n, part->count)
                      : STATUS_OK;
}

static Status eigh_batch(const AlgebraCall *call, const Handles *handles, Part *part) {
    int n = part->rows;
    if (!part->work)
        return SOLVE_AS(syevjBatched_bufferSize, heevjBatched_bufferSize, CUSOLVER_EIG_MODE_VECTOR,
                        CUBLAS_FILL_MODE_LOWER, n, part->matrix, n, part->vector, &part->work_size,
                        handles->eigh_settings, part->count);
    return SOLVE_AS(syevjBatched, heevjBatched, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n,
                    part->matrix, n, part->vector, part->work, part->work_size, part->info,
                    handles->eigh_settings, part->count);
}

/* It needs room for all of U and V even when they are not wanted, and gets it after the work. */
static Status svd_batch(const AlgebraCall *call, const Handles *handles, Part *part) {
    int m = part->rows, n = part->columns, spare = part->left ? 0 : part->count * m * m;
    cusolverEigMode_t job = part->left ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    if (!part->work) {
        TRY(SOLVE(gesvdjBatched_bufferSize, job, m, n, part->matrix, m, part->vector, part->left, m,
                  part->right, n, &part->work_size, handles->svd_settings, part->count));
        part->work_size += 2 * spare;
        return STATUS_OK;
    }
    int size = part->work_size - 2 * spare;
    void *u = part->left ? part->left : (char *)part->work + (size_t)size * call->itemsize;
    void *v = part->left ? part->right : (char *)u + (size_t)spare * call->itemsize;
    return SOLVE(gesvdjBatched, job, m, n, part->matrix, m, part->vector, u, m, v, n, part->work,
                 size, part->info, handles->svd_settings, part->count);
}

/* Driving them --------------------------------------------------------------------------------- */

static const struct {
    Step *single, *batched;
    int largest_batched;
    bool takes_addresses, uses_cublas; /* when batched */
} methods[ROUTINE_COUNT] = {
    [ROUTINE_LU] = {lu, lu_batch, LARGEST_BATCHED, true, true},
    [ROUTINE_LU_SOLVE] = {lu_solve, lu_solve_batch, LARGEST_BATCHED, true, true},
    [ROUTINE_CHOLESKY] = {cholesky, cholesky_batch, LARGEST_BATCHED, true, false},
    [ROUTINE_LOWER_SOLVE] = {lower_solve, lower_solve_batch, LARGEST_BATCHED, true, true},
    [ROUTINE_EIG] = {.single = eig},
    [ROUTINE_QR] = {.single = qr},
    [ROUTINE_FORM_Q] = {.single = form_q},
    [ROUTINE_EIGH] = {eigh, eigh_batch, LARGEST_JACOBI, false, false},
    [ROUTINE_SVD] = {svd, svd_batch, LARGEST_JACOBI, false, false},
};

typedef struct {
    Routine routine;
    Factoring *factoring;
} Problem;

static bool goes_at_once(Routine routine, const Factoring *factoring) {
    bool partial_u =
        routine == ROUTINE_SVD && factoring->left.data && factoring->width < factoring->rows;
    return factoring->batch > 1 && factoring->rows <= methods[routine].largest_batched &&
           !partial_u && (routine != ROUTINE_LU || factoring->rows == factoring->columns);
}

static void select_part(const Factoring *factoring, int first, int most, Part *part) {
    part->count = factoring->batch - first < most ? factoring->batch - first : most;
    part->matrix = batched_item(factoring->matrix, first);
    part->vector = batched_item(factoring->vector, first);
    part->left = batched_item(factoring->left, first);
    part->right = batched_item(factoring->right, first);
    part->info = factoring->info + first;
}

static Status upload_addresses(const AlgebraCall *call, const Factoring *factoring, int first,
                               const Part *part) {
    size_t bytes = 2 * (size_t)part->count * sizeof(void *);
    void **addresses = malloc(bytes);
    if (!addresses)
        return FAIL_HOST_MEMORY();
    for (int index = 0; index < part->count; index++) {
        addresses[index] = batched_item(factoring->matrix, first + index);
        addresses[part->count + index] = batched_item(factoring->left, first + index);
    }
    Status status = call->device->backend->upload(call->device, call->stream, part->addresses,
                                                  addresses, bytes);
    free(addresses);
    return status;
}

static Status run_steps(const AlgebraCall *call, const Handles *handles, const Factoring *factoring,
                        Step *step, int most, Part *part) {
    for (int64_t first = 0; first < factoring->batch; first += most) {
        select_part(factoring, (int)first, most, part);
        if (part->addresses)
            TRY(upload_addresses(call, factoring, (int)first, part));
        TRY(step(call, handles, part));
        /* The host's workspace is in use until the stream has done the step. */
        if (part->host_work)
            TRY(call->device->backend->stream_synchronize(call->device, call->stream));
    }
    return STATUS_OK;
}

static Status factor_with(AlgebraCall *call, Handles *handles, void *problem) {
    Routine routine = ((Problem *)problem)->routine;
    Factoring *factoring = ((Problem *)problem)->factoring;
    bool at_once = goes_at_once(routine, factoring);
    Step *step = at_once ? methods[routine].batched : methods[routine].single;
    int most = at_once ? MOST_AT_ONCE : 1;
    Part part = {.rows = factoring->rows, .columns = factoring->columns, .width = factoring->width};
    bool uses_cublas = routine == ROUTINE_LOWER_SOLVE || (at_once && methods[routine].uses_cublas);
    TRY((uses_cublas ? cublas_ready : cusolver_ready)(call, handles));
    select_part(factoring, 0, most, &part);
    TRY(step(call, handles, &part));
    if (part.work_size < 0)
        return FAIL("the matrix is too large for cuSOLVER");
    size_t bytes = part.work_bytes + ((size_t)part.work_size + 1) * call->itemsize;
    TRY(call->reserve(call, bytes, &part.work));
    if (at_once && methods[routine].takes_addresses)
        TRY(call->reserve(call, 2 * (size_t)part.count * sizeof(void *), &part.addresses));
    part.host_work = part.host_bytes > 0 ? malloc(part.host_bytes) : NULL;
    if (part.host_bytes > 0 && !part.host_work)
        return FAIL_HOST_MEMORY();
    Status status = run_steps(call, handles, factoring, step, most, &part);
    free(part.host_work);
    factoring->gave_plain_v = step == svd_batch;
    return status;
}

Status cuda_factor(AlgebraCall *call, Routine routine, Factoring *factoring) {
    return libraries_run(call, factor_with, &(Problem){routine, factoring});
}
