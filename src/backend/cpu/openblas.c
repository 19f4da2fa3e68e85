/* Dense algebra in host memory, by the BLAS and LAPACK in OpenBLAS. */
#include "backend/cpu/fftw.h"
#include "backend/cpu/openblas_library.h"
#include "backend/host.h"
#include "backend/stack.h"
#include "backend/workers.h"

#include <assert.h>
#include <limits.h>

#define CALL(call, name, ...)                                                                      \
    BY_ELEMENT(call, blas.s##name, blas.d##name, blas.c##name, blas.z##name, __VA_ARGS__)
#define BY_PRECISION(call, single, wide)                                                           \
    (element_is_double((call)->element) ? blas.wide : blas.single)

/* Past this, LAPACK's sums for the size of its work areas overflow. */
enum { LARGEST_SPECTRUM = 20000 };

static bool multiplies_narrow(const Device *device) {
    (void)device;
    return false;
}

/* A row-major product is the column-major one of the same operands, swapped. */
static void multiply_rows(const AlgebraCall *call, const Product *product, int64_t index,
                          int64_t first_row, int rows) {
    const Factor *left = &product->left, *right = &product->right;
    int depth = (int)product->depth, columns = (int)product->columns;
    int left_step = (int)left->line_step, right_step = (int)right->line_step;
    int64_t bytes = (int64_t)call->itemsize;
    int64_t left_start = index * left->batch_step + first_row * (left->transposed ? 1 : left_step);
    CALL(call, gemm, right->transposed ? "T" : "N", left->transposed ? "T" : "N", &columns, &rows,
         &depth, element_one(call->element), right->data + bytes * index * right->batch_step,
         &right_step, left->data + bytes * left_start, &left_step, element_zero(),
         product->result + bytes * (index * product->rows + first_row) * columns, &columns, 1, 1);
}

/* A long product goes in panels of rows, between which it can be interrupted. */
static Status multiply_in_panels(const AlgebraCall *call, const Product *product) {
    enum { LEAST_ROWS = 512 };
    const int64_t panel_products = INT64_C(1) << 33;
    int64_t panel =
        LEAST_ROWS * (1 + panel_products / LEAST_ROWS / product->depth / product->columns);
    for (int64_t index = 0; index < product->batch; index++)
        for (int64_t row = 0; row < product->rows; row += panel) {
            TRY(workers_check_deadline());
            multiply_rows(call, product, index, row,
                          (int)(product->rows - row < panel ? product->rows - row : panel));
        }
    return STATUS_OK;
}

static Status multiply(AlgebraCall *call, const Product *product) {
    if ((product->rows | product->depth | product->columns | product->left.line_step |
         product->right.line_step) > INT_MAX)
        return FAIL("OpenBLAS takes no matrix with 2^31 or more rows or columns");
    TRY(openblas_enter());
    Status status = call->is_dry_run ? STATUS_OK : multiply_in_panels(call, product);
    openblas_leave();
    return status;
}

/* One matrix of a batch, with its work areas. A `work_size` of -1 asks for the size to use. */
typedef struct {
    Int rows, columns, width;
    void *matrix, *vector, *left, *right, *work, *reals, *integers;
    int *info, work_size, real_count, integer_count;
} Item;

static void lu(const AlgebraCall *call, const Item *item) {
    CALL(call, getrf, item->rows, item->columns, item->matrix, item->rows, item->vector,
         item->info);
}

static void lu_solve(const AlgebraCall *call, const Item *item) {
    CALL(call, getrs, "N", item->rows, item->width, item->matrix, item->rows, item->vector,
         item->left, item->rows, item->info, 1);
}

static void cholesky(const AlgebraCall *call, const Item *item) {
    CALL(call, potrf, "L", item->rows, item->matrix, item->rows, item->info, 1);
}

static void lower_solve(const AlgebraCall *call, const Item *item) {
    CALL(call, trsm, "L", "L", "N", "N", item->rows, item->width, element_one(call->element),
         item->matrix, item->rows, item->left, item->rows, 1, 1, 1, 1);
}

static void qr(const AlgebraCall *call, const Item *item) {
    CALL(call, geqrf, item->rows, item->columns, item->matrix, item->rows, item->vector, item->work,
         &item->work_size, item->info);
}

static void form_q(const AlgebraCall *call, const Item *item) {
    BY_ELEMENT(call, blas.sorgqr, blas.dorgqr, blas.cungqr, blas.zungqr, item->rows, item->columns,
               item->width, item->matrix, item->rows, item->vector, item->work, &item->work_size,
               item->info);
}

static void eigh(const AlgebraCall *call, const Item *item) {
    element_is_complex(call->element)
        ? BY_PRECISION(call, cheevd, zheevd)("V", "L", item->rows, item->matrix, item->rows,
                                             item->vector, item->work, &item->work_size,
                                             item->reals, &item->real_count, item->integers,
                                             &item->integer_count, item->info, 1, 1)
        : BY_PRECISION(call, ssyevd, dsyevd)(
              "V", "L", item->rows, item->matrix, item->rows, item->vector, item->work,
              &item->work_size, item->integers, &item->integer_count, item->info, 1, 1);
}

static void svd(const AlgebraCall *call, const Item *item) {
    Letter job = !item->left ? "N" : *item->width > *item->columns ? "A" : "S";
    element_is_complex(call->element)
        ? BY_PRECISION(call, cgesdd, zgesdd)(
              job, item->rows, item->columns, item->matrix, item->rows, item->vector, item->left,
              item->rows, item->right, item->columns, item->work, &item->work_size, item->reals,
              item->integers, item->info, 1)
        : BY_PRECISION(call, sgesdd, dgesdd)(job, item->rows, item->columns, item->matrix,
                                             item->rows, item->vector, item->left, item->rows,
                                             item->right, item->columns, item->work,
                                             &item->work_size, item->integers, item->info, 1);
}

static void eig(const AlgebraCall *call, const Item *item) {
    Letter job = item->left ? "V" : "N";
    void *imaginary_parts = (char *)item->vector + (size_t)*item->rows * call->itemsize;
    element_is_complex(call->element)
        ? BY_PRECISION(call, cgeev, zgeev)(
              "N", job, item->rows, item->matrix, item->rows, item->vector, NULL, item->rows,
              item->left, item->rows, item->work, &item->work_size, item->reals, item->info, 1, 1)
        : BY_PRECISION(call, sgeev, dgeev)(
              "N", job, item->rows, item->matrix, item->rows, item->vector, imaginary_parts, NULL,
              item->rows, item->left, item->rows, item->work, &item->work_size, item->info, 1, 1);
}

static void run(const AlgebraCall *call, Routine routine, const Factoring *factoring, int index,
                Item *item) {
    assert(routine < ROUTINE_COUNT && index >= 0 && index < factoring->batch);
    static void (*const routines[ROUTINE_COUNT])(const AlgebraCall *, const Item *) = {
        lu, lu_solve, cholesky, lower_solve, qr, form_q, eigh, svd, eig};
    item->matrix = batched_item(factoring->matrix, index);
    item->vector = batched_item(factoring->vector, index);
    item->left = batched_item(factoring->left, index);
    item->right = batched_item(factoring->right, index);
    item->info = factoring->info + index;
    routines[routine](call, item);
}

/* The further work areas of eigh and svd, in the sizes that LAPACK documents. */
static Status reserve_spectral(AlgebraCall *call, const Factoring *factoring, Item *item) {
    size_t rows = (size_t)factoring->rows, order = (size_t)factoring->columns;
    if (order > LARGEST_SPECTRUM)
        return FAIL("LAPACK takes no matrix with more than %d rows and columns", LARGEST_SPECTRUM);
    size_t reals = 7 * order + 1 + 2 * order * order;
    if (factoring->left.data)
        reals += 3 * order * order + 2 * rows * order;
    item->real_count = reals < INT_MAX ? (int)reals : INT_MAX;
    item->integer_count = 8 * factoring->columns + 3;
    if (element_is_complex(call->element))
        TRY(call->reserve(call, reals * call->itemsize / 2, &item->reals));
    return call->reserve(call, (size_t)item->integer_count * sizeof(int), &item->integers);
}

static Status reserve_work(AlgebraCall *call, Routine routine, const Factoring *factoring,
                           Item *item) {
    union {
        float single;
        double wide[2];
    } answer = {.wide = {0}};
    Item question = *item;
    question.work = &answer;
    question.work_size = -1;
    run(call, routine, factoring, 0, &question);
    /* A size that comes as a float may have been rounded down. */
    double size = element_is_double(call->element) ? answer.wide[0] : answer.single * 1.000001;
    if (size < 1 || size >= INT_MAX)
        return FAIL("the matrix is too large for LAPACK");
    item->work_size = (int)size;
    return call->reserve(call, (size_t)size * call->itemsize, &item->work);
}

typedef struct {
    AlgebraCall *call;
    Routine routine;
    Factoring *factoring;
} Batch;

static Status factor_batch(void *given) {
    const Batch *batch = given;
    AlgebraCall *call = batch->call;
    Routine routine = batch->routine;
    Factoring *factoring = batch->factoring;
    Item item = {&factoring->rows, &factoring->columns, .width = &factoring->width};
    if (routine == ROUTINE_EIGH || routine == ROUTINE_SVD)
        TRY(reserve_spectral(call, factoring, &item));
    if (routine == ROUTINE_EIG)
        TRY(call->reserve(call, (size_t)factoring->rows * call->itemsize, &item.reals));
    if (routine >= ROUTINE_QR)
        TRY(reserve_work(call, routine, factoring, &item));
    for (int index = 0; index < factoring->batch; index++)
        run(call, routine, factoring, index, &item);
    return STATUS_OK;
}

static Status factor(AlgebraCall *call, Routine routine, Factoring *factoring) {
    TRY(openblas_enter());
    Status status = stack_call_with_room(factor_batch, &(Batch){call, routine, factoring});
    openblas_leave();
    return status;
}

const Algebra host_algebra = {multiplies_narrow, multiply, factor, host_transform, NULL, NULL};
