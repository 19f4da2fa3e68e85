#include "graph/budget.h"

#include "graph/collection.h"

enum {
    FREE_COMPILES = 40,
    FREE_UNLIKELY_COMPILES = 1,
    /* So many instructions take about as long to compile as the rest of a kernel does. */
    INSTRUCTIONS_PER_COMPILE = 48,
    /* Work that has come so far is expected to come this many times as often in all. */
    EXPECTED_REPEATS = 16,
    /* Work that would repay its compile in so many runs is too large to be doubted. */
    RUNS_TO_REPAY = 200,
    /* On few elements, more joined pieces and gathers than this mostly come of a loop, or of a list
       whose length changes. */
    MOST_USUAL_MOVES = 8,
    FEW_ELEMENTS = 1 << 14,
};

/* What the host spends on one more kernel, besides its launch. */
static const double STEP_SECONDS = 1e-6;

void budget_init(Guesses *guesses) {
    guesses->free_compiles = FREE_COMPILES;
    guesses->free_unlikely_compiles = FREE_UNLIKELY_COMPILES;
}

/* A few operations over and over on a few arrays are some turns of a loop, and next time there may
 * be another number of them. */
static bool is_unrolled_loop(const Program *program) {
    enum { LEAST_INSTRUCTIONS = 32, LEAST_TURNS = 10 };
    if (program->instruction_count < LEAST_INSTRUCTIONS)
        return false;
    int distinct = program->operand_count;
    for (int index = 0; index < program->instruction_count; index++)
        distinct += program_first_use(program, &program->instructions[index]) == index;
    return program->instruction_count >= LEAST_TURNS * distinct;
}

/* The script has come back for something that was guessed dead, and may come back for more. */
static bool is_mostly_recomputed(const ScheduledLaunch *launch) {
    enum { LEAST_NODES = 8 };
    return launch->recomputed_nodes > LEAST_NODES &&
           launch->recomputed_nodes > 2 * (launch->nodes - launch->recomputed_nodes);
}

void budget_add_missing(MissingKernels *missing, const ScheduledLaunch *launch) {
    if (launch->kernel == missing->first || launch->kernel == missing->last)
        return;
    const Program *program = launch->program;
    missing->count += 1 + (program ? program->instruction_count / INSTRUCTIONS_PER_COMPILE : 0);
    missing->distinct++;
    missing->first = missing->first ? missing->first : launch->kernel;
    missing->last = launch->kernel;
    missing->unlikely |=
        program &&
        (is_unrolled_loop(program) || is_mostly_recomputed(launch) ||
         (launch->moves > MOST_USUAL_MOVES && shape_size(&program->shape) < FEW_ELEMENTS));
}

bool budget_allows(Guesses *guesses, const DeviceState *state, const MissingKernels *missing,
                   Savings savings) {
    const Limits *limits = &state->device->limits;
    if (savings.bytes > (double)SIZE_MAX / 2 || !memory_is_ample(state, (size_t)savings.bytes))
        return true;
    double cost = missing->count * limits->compile_seconds;
    double loss = (savings.launches + 1) * (limits->launch_seconds + STEP_SECONDS) +
                  2 * savings.bytes / limits->bytes_per_second;
    bool unlikely = missing->unlikely && RUNS_TO_REPAY * loss < cost;
    int *free_compiles = unlikely ? &guesses->free_unlikely_compiles : &guesses->free_compiles;
    int charge = unlikely ? missing->distinct : missing->count;
    if (*free_compiles >= charge) {
        *free_compiles -= charge;
        return true;
    }
    int64_t nanoseconds = (int64_t)(1e9 * (loss < cost ? loss : cost));
    double lost = 1e-9 * (double)(atomic_fetch_add(&missing->first->nanoseconds_lost, nanoseconds) +
                                  nanoseconds);
    return lost * (unlikely ? 1 : EXPECTED_REPEATS) >= cost;
}
