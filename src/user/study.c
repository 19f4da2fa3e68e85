/* Reads a user's kernel text for what the scheduler must know of it: whether it may have effects,
 * whether it can share a kernel with other text, and how much work it is. Where in doubt, the
 * kernel runs by itself, at the call. */
#include "user/kernel.h"

#include "user/counters.h"
#include "user/tokens.h"

static bool is_loop(Token token) {
    return token_is(token, "for") || token_is(token, "while") || token_is(token, "do") ||
           token_is(token, "goto");
}

/* Text with these may have effects, take any time, or change the text that follows it. */
static bool is_doubtful(const char *text) {
    static const char *const signs[] = {"printf", "asm", "__asm__", "static", "#"};
    while (text && *text) {
        Token token = token_next(&text);
        const char *ahead = text;
        if (token_is(token, "#") && token_is(token_next(&ahead), "line"))
            continue;
        if (token_is_atomic(token) || is_loop(token))
            return true;
        for (size_t k = 0; k < sizeof signs / sizeof *signs; k++)
            if (token_is(token, signs[k]))
                return true;
    }
    return false;
}

static const char *text_for_each_element(const UserText *text) {
    return text->reduce_expr ? text->map_expr : text->operation;
}

static bool has_doubtful_text(const UserText *text) {
    return text->preamble || is_doubtful(text_for_each_element(text)) ||
           is_doubtful(text->reduce_expr) || is_doubtful(text->post_map_expr) ||
           is_doubtful(text->neutral) || is_doubtful(text->prologue) || is_doubtful(text->epilogue);
}

static void study_parameter(UserKernel *kernel, int k) {
    const char *each_element = text_for_each_element(&kernel->text);
    Parameter *parameter = &kernel->signature.parameters[k];
    parameter->is_updated =
        parameter->is_raw && (text_updates_atomically(each_element, parameter->name) ||
                              text_updates_atomically(kernel->text.after_loop, parameter->name));
    kernel->indexes_by_hand |= parameter_is_whole(parameter);
    kernel->has_effects |= parameter_is_whole(parameter) && parameter_is_written(parameter);
    if (!parameter->is_pointer)
        return;
    if (each_element ? text_indexes_by_i(each_element, parameter->name) : k == 0)
        kernel->indexed_by_i |= UINT64_C(1) << k;
    if (!text_mentions(each_element, "if") && text_reads_by_i(each_element, parameter->name))
        kernel->swept |= UINT64_C(1) << k;
}

/* A fused kernel puts each op's preamble in a namespace, where these would mean something else. */
static bool needs_file_scope(const UserKernel *kernel) {
    const char *preamble = kernel->text.preamble;
    for (const char *rest = preamble; rest && *rest;) {
        Token token = token_next(&rest);
        const char *ahead = rest;
        bool includes_own_file = token_is(token, "include") && !token_is(token_next(&ahead), "<");
        if (includes_own_file || token_is(token, "extern") || token_is(token, "namespace"))
            return true;
        if (token_is(token, "using"))
            token_next(&rest);
    }
    return preamble && kernel->text.reduce_expr && kernel->accumulator_type == NO_TYPE;
}

void user_kernel_study(UserKernel *kernel) {
    const UserText *text = &kernel->text;
    /* With no output, only its effects are left. */
    kernel->has_effects = kernel->input_count == kernel->signature.parameter_count;
    kernel->indexes_by_hand = false;
    for (int k = 0; k < kernel->signature.parameter_count; k++)
        study_parameter(kernel, k);
    counters_study(kernel);
    kernel->is_isolated = text->option_count > 0 || text->keep || text->unfused ||
                          kernel->uses & USES_FINISHED_PLACE || text->loop_prep ||
                          text->after_loop || needs_file_scope(kernel);
    bool is_vouched_for = text->pure || text->trusted;
    if (!is_vouched_for)
        kernel->has_effects = kernel->is_isolated = kernel->is_isolated || kernel->has_effects ||
                                                    kernel->indexes_by_hand ||
                                                    has_doubtful_text(text);
    bool macro_may_name_i =
        text_mentions(text->preamble, "define") && text_mentions(text->preamble, "i");
    kernel->uses_position =
        kernel->is_isolated || macro_may_name_i || kernel->uses & (USES_AXES | USES_PLACES) ||
        (!text_for_each_element(text) && kernel->indexes_by_hand) ||
        text_mentions(text_for_each_element(text), "i") || text_mentions(text->prologue, "i") ||
        text_mentions(text->epilogue, "i");
}

Status user_kernel_check_pure(const UserKernel *kernel) {
    if (kernel->text.arguments)
        return FAIL("pure is for a kernel with in_params and out_params");
    for (int k = 0; k < kernel->signature.parameter_count; k++) {
        const Parameter *parameter = &kernel->signature.parameters[k];
        if (parameter_is_whole(parameter) && parameter_is_written(parameter))
            return FAIL("a pure kernel cannot write the raw array \"%s\"", parameter->name);
    }
    return kernel->has_effects ? FAIL("a pure kernel needs an output") : STATUS_OK;
}

static bool is_call(Token token, const char *rest) {
    static const char *const cheap[] = {"if",    "T",    "float", "double", "int",   "min",
                                        "max",   "fmin", "fmax",  "fminf",  "fmaxf", "fabs",
                                        "fabsf", "abs",  "isnan", "return", "sizeof"};
    /* A single letter is a placeholder, and so a cast. */
    if (!token_is_name(token) || token.length == 1 || !token_is(token_next(&rest), "("))
        return false;
    for (size_t k = 0; k < sizeof cheap / sizeof *cheap; k++)
        if (token_is(token, cheap[k]))
            return false;
    return true;
}

int user_kernel_work(const UserKernel *kernel) {
    enum { MOST = 1 << 16 };
    bool preamble_loops = text_mentions(kernel->text.preamble, "for") ||
                          text_mentions(kernel->text.preamble, "while");
    int work = preamble_loops ? LOOP_WORK : 0;
    for (const char *rest = text_for_each_element(&kernel->text); rest && *rest && work < MOST;) {
        Token token = token_next(&rest);
        if (is_loop(token))
            work += LOOP_WORK;
        else if (is_call(token, rest))
            work += FUNCTION_WORK;
        else if (token_is(token, "/") || token_is(token, "%") || token_is(token, "["))
            work += DIVISION_WORK;
        else
            work += token_is(token, "+") || token_is(token, "-") || token_is(token, "*");
    }
    return work;
}

bool user_kernel_combines_plainly(const UserKernel *kernel) {
    for (const char *rest = kernel->text.reduce_expr; *rest;) {
        Token token = token_next(&rest);
        if (is_call(token, rest))
            return false;
    }
    /* Its operators may be functions of its own. */
    return !kernel->text.preamble;
}
