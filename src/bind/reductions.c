/* sum, max, argmax and the other reductions of the core. */
#include "kernel/reductions.h"
#include "bind/jobs.h"
#include "bind/overflow.h"
#include "bind/warnings.h"

enum { ARRAY = 1, AXIS, KEEPDIMS, DTYPE, OUT };

static const Reduction *own_reduction(lua_State *L) {
    return lua_touserdata(L, lua_upvalueindex(BIND_FIRST_EXTRA_UPVALUE));
}

static void begin_job(lua_State *L, int dtype_index, Job *job) {
    if (lua_isboolean(L, ARRAY))
        bind_warn_of_boolean(L, ARRAY);
    const Array *array = bind_check_array(L, ARRAY, NULL);
    const Dtype *requested = bind_opt_dtype(L, dtype_index, NULL);
    job_init(job, NULL);
    bind_check(
        L, reduction_resolve(own_reduction(L), array->dtype, requested, &job->op, &job->reducer));
    bind_broadcast(L, job, array);
    job->inputs[0] = (Input){.kind = INPUT_ARRAY, .array = array};
}

static int call_reduction(lua_State *L) {
    static const char *const names[] = {"axis", "keepdims", "dtype", "out", NULL};
    const Reduction *reduction = own_reduction(L);
    bind_options(L, 1, 1, names);
    Job job;
    begin_job(L, DTYPE, &job);
    job.axes = bind_check_axes(L, AXIS, job.shape.ndim);
    job.keepdims = bind_opt_boolean(L, KEEPDIMS, "keepdims", false);
    Layout positions;
    double count = (double)job_number_elements(&job, job.axes, 1, &positions);
    if (count == 0 &&
        (reduction->kind == REDUCTION_EXTREME || reduction->kind == REDUCTION_POSITION))
        bind_raise(L,
                   "there are no elements to choose from: the array, of shape %s, is empty along a "
                   "reduced axis",
                   shape_text(&job.shape).text);

    job.inputs[1] = reduction->kind == REDUCTION_POSITION
                        ? (Input){.kind = INPUT_POSITION, .positions = &positions}
                        : (Input){.kind = INPUT_SCALAR, .scalar = &count};

    const Dtype *dtype = op_output(job.reducer, 0)->dtype;
    char element[NUMBER_MAX_BYTES];
    Output *output = job.outputs;
    *output = (Output){.target = bind_opt_out(L, OUT, dtype)};
    if (!output->target && (job.keepdims || job_result_shape(&job).ndim > 0))
        output->result = bind_new_array(L);
    else if (!output->target)
        output->element = element;
    BIND_RUN(L, job_submit(bind_context(L), &job));
    if (output->element)
        bind_push_element(L, dtype, element);
    if (reduction->kind == REDUCTION_MEAN)
        bind_mend_mean(L, job.axes, job.keepdims);
    return 1;
}

static int call_scan(lua_State *L) {
    static const char *const names[] = {"axis", "dtype", "out", NULL};
    enum { SCAN_DTYPE = AXIS + 1, SCAN_OUT };
    bind_options(L, 1, 1, names);
    Job job;
    begin_job(L, SCAN_DTYPE, &job);
    bind_run_scan(L, &job, AXIS, SCAN_OUT);
    return 1;
}

void bind_open_reductions(lua_State *L, const BindTables *tables) {
    for (const Reduction *reduction = reductions; reduction->name; reduction++) {
        lua_pushlightuserdata(L, (void *)reduction);
        bind_push_function(L, reduction->name,
                           reduction->kind == REDUCTION_RUNNING ? call_scan : call_reduction, 1);
        lua_setfield(L, tables->module, reduction->name);
    }
}
