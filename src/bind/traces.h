/* Sends a call on dependent arrays to its rule, in place of the function itself.
 *
 * lua/gpuops/grad/rules.lua fills core.rules with a function for each name that has one. A rule is
 * given the function that was called, and then its arguments. Those of core.constant_rules serve
 * calls whose only traced arrays are a checkpoint's constants. A call that has no rule goes ahead,
 * and graph/traces.h says what happens then. */
#ifndef GPUOPS_BIND_TRACES_H
#define GPUOPS_BIND_TRACES_H

#include <lua.h>
#include <stdbool.h>

/* For the running function. If a rule has served, only its results are on the stack. */
bool bind_follow_rule(lua_State *L);

#endif
