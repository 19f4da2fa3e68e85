/* Fourier transforms in host memory, by a copy of FFTW that is ours alone.
 *
 * FFTW has one planner for the process, with no lock. Its thread count, its threads' callback and
 * its wisdom are global too, and fftw_cleanup invalidates every plan. None of that can be shared
 * safely with a host that knows nothing of us, so we load FFTW into a namespace of its own. */
#include "backend/cpu/fftw.h"

#include "backend/library.h"
#include "backend/plans.h"
#include "backend/workers.h"
#include "base/lock.h"

#include <assert.h>

typedef struct {
    ptrdiff_t length, input_step, output_step;
} Dimension;

typedef void *Work(char *job);
typedef void Loop(Work *work, char *jobs, size_t job_bytes, int count, void *unused);

/* clang-format off */
#define FFTW_FUNCTIONS(X, fftw) \
    X(void *, plan_complex, fftw##_plan_guru64_dft, (int, const Dimension *, int, const Dimension *, void *, void *, int, unsigned)) \
    X(void *, plan_from_real, fftw##_plan_guru64_dft_r2c, (int, const Dimension *, int, const Dimension *, void *, void *, unsigned)) \
    X(void *, plan_to_real, fftw##_plan_guru64_dft_c2r, (int, const Dimension *, int, const Dimension *, void *, void *, unsigned)) \
    X(void, run_complex, fftw##_execute_dft, (void *, void *, void *)) \
    X(void, run_from_real, fftw##_execute_dft_r2c, (void *, void *, void *)) \
    X(void, run_to_real, fftw##_execute_dft_c2r, (void *, void *, void *)) \
    X(void, destroy_plan, fftw##_destroy_plan, (void *))

#define FFTW_THREAD_FUNCTIONS(X, fftw) \
    X(int, init_threads, fftw##_init_threads, (void)) \
    X(void, plan_with_threads, fftw##_plan_with_nthreads, (int)) \
    X(void, set_loop, fftw##_threads_set_callback, (Loop *, void *))
/* clang-format on */

typedef struct {
    FFTW_FUNCTIONS(LIBRARY_MEMBER, fftw)
    FFTW_THREAD_FUNCTIONS(LIBRARY_MEMBER, fftw)
    int threads;
    atomic_bool is_open;
} Fftw;

enum {
    FFTW_ESTIMATE = 1 << 6, /* plans without touching the arrays, and alike every time */
    FFTW_ALIGNMENT = 16,    /* a plan serves the arrays whose addresses agree modulo this */
    LEAST_THREADED_ELEMENTS = 1 << 15,
};

static Fftw single, wide;

/* Threads ------------------------------------------------------------------------------------- */

typedef struct {
    Work *work;
    char *jobs;
    size_t job_bytes;
} Jobs;

static void run_jobs(void **parameters, int64_t first, int64_t last) {
    const Jobs *jobs = parameters[0];
    for (int64_t job = first; job < last; job++)
        jobs->work(jobs->jobs + (size_t)job * jobs->job_bytes);
}

/* FFTW's own threads would hang a forked child. */
static void loop_on_workers(Work *work, char *jobs, size_t job_bytes, int count, void *unused) {
    (void)unused;
    void *parameters[] = {&(Jobs){work, jobs, job_bytes}};
    workers_run(run_jobs, parameters, count);
}

/* Opening ------------------------------------------------------------------------------------- */

/* Both precisions share one namespace, since a process can have only a few. */
static void *open_privately(const char *file) {
    static Lmid_t namespace = LM_ID_NEWLM;
    void *library = dlmopen(namespace, file, RTLD_LAZY | RTLD_LOCAL);
    if (library)
        dlinfo(library, RTLD_DI_LMID, &namespace);
    return library;
}

static Status open_fftw(Fftw *table, const char *file, const char *threads_file,
                        const char *package) {
    const char *missing = NULL;
    void *library = open_privately(file);
    if (!library)
        return FAIL("FFTW is needed on the CPU: install the package %s (%s)", package, dlerror());
    if (table == &wide) {
        FFTW_FUNCTIONS(LIBRARY_BIND, fftw)
    } else {
        FFTW_FUNCTIONS(LIBRARY_BIND, fftwf)
    }
    if (missing)
        return FAIL("%s lacks %s: install the package %s", file, missing, package);
    table->threads = 1;
    if (!(library = open_privately(threads_file)))
        return STATUS_OK;
    if (table == &wide) {
        FFTW_THREAD_FUNCTIONS(LIBRARY_BIND, fftw)
    } else {
        FFTW_THREAD_FUNCTIONS(LIBRARY_BIND, fftwf)
    }
    if (missing || !table->init_threads())
        return STATUS_OK;
    table->set_loop(loop_on_workers, NULL);
    return workers_configure(&table->threads);
}

static Status open_single(void) {
    return open_fftw(&single, "libfftw3f.so.3", "libfftw3f_threads.so.3", "libfftw3-single3");
}

static Status open_wide(void) {
    return open_fftw(&wide, "libfftw3.so.3", "libfftw3_threads.so.3", "libfftw3-double3");
}

static Fftw *fftw_for(Element element) {
    return element_is_double(element) ? &wide : &single;
}

/* Plans --------------------------------------------------------------------------------------- */

/* Fills in the transformed dimensions, and returns the batch's. */
static Dimension lay_out(const Fourier *fourier, Dimension *dimensions) {
    assert(fourier->rank >= 1 && fourier->rank <= FOURIER_MAX_RANK);
    ptrdiff_t input_step = 1, output_step = 1;
    for (int axis = fourier->rank - 1; axis >= 0; axis--) {
        ptrdiff_t length = fourier->lengths[axis];
        ptrdiff_t spectrum = axis == fourier->rank - 1 ? length / 2 + 1 : length;
        dimensions[axis] = (Dimension){length, input_step, output_step};
        input_step *= fourier->kind == FOURIER_TO_REAL ? spectrum : length;
        output_step *= fourier->kind == FOURIER_FROM_REAL ? spectrum : length;
    }
    return (Dimension){fourier->batch, input_step, output_step};
}

static void *make_plan(const Fftw *fftw, const Fourier *fourier, void *input, void *output) {
    Dimension axes[FOURIER_MAX_RANK], batch = lay_out(fourier, axes);
    bool threaded = fftw->threads > 1 && batch.length * batch.input_step >= LEAST_THREADED_ELEMENTS;
    int rank = fourier->rank, sign = fourier->kind == FOURIER_FORWARD ? -1 : 1;
    void *plan;
    library_lock();
    if (threaded)
        fftw->plan_with_threads(fftw->threads);
    if (fourier->kind == FOURIER_FROM_REAL)
        plan = fftw->plan_from_real(rank, axes, 1, &batch, input, output, FFTW_ESTIMATE);
    else if (fourier->kind == FOURIER_TO_REAL)
        plan = fftw->plan_to_real(rank, axes, 1, &batch, input, output, FFTW_ESTIMATE);
    else
        plan = fftw->plan_complex(rank, axes, 1, &batch, input, output, sign, FFTW_ESTIMATE);
    if (threaded)
        fftw->plan_with_threads(1);
    library_unlock();
    return plan;
}

static void destroy_plan(const FourierPlan *plan) {
    library_lock();
    fftw_for(plan->element)->destroy_plan(plan->handle.address);
    library_unlock();
}

static void run_plan(const Fftw *fftw, const FourierPlan *plan, void *input, void *output) {
    if (plan->fourier.kind == FOURIER_FROM_REAL)
        fftw->run_from_real(plan->handle.address, input, output);
    else if (plan->fourier.kind == FOURIER_TO_REAL)
        fftw->run_to_real(plan->handle.address, input, output);
    else
        fftw->run_complex(plan->handle.address, input, output);
}

Status host_transform(AlgebraCall *call, const Fourier *fourier, void *input, void *output) {
    Fftw *fftw = fftw_for(call->element);
    TRY(library_open_once(&fftw->is_open, fftw == &wide ? open_wide : open_single));
    unsigned alignments =
        (uintptr_t)input % FFTW_ALIGNMENT * FFTW_ALIGNMENT + (uintptr_t)output % FFTW_ALIGNMENT;
    FourierPlan plan = {call->device, call->element, *fourier, alignments, .destroy = destroy_plan};
    if (!plan_take(&plan) && !(plan.handle.address = make_plan(fftw, fourier, input, output)))
        return FAIL("FFTW cannot plan this transform");
    fork_defer();
    if (!call->is_dry_run)
        run_plan(fftw, &plan, input, output);
    fork_allow();
    plan_keep(&plan);
    return STATUS_OK;
}
