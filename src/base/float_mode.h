/* A thread's floating-point mode: its rounding direction, its traps, and whether it flushes
 * subnormal numbers to zero. The registers are read directly, because <fenv.h> has no way to ask
 * about flushing, and fegetenv takes too long to be called for every operation. */
#ifndef GPUOPS_BASE_FLOAT_MODE_H
#define GPUOPS_BASE_FLOAT_MODE_H

#include <stdbool.h>
#include <stdint.h>

/* The register that records which exceptions have occurred. */
typedef uint64_t FloatFlags;

#if defined(__x86_64__)

static inline FloatFlags float_flags(void) {
    return __builtin_ia32_stmxcsr();
}

static inline void float_set_flags(FloatFlags flags) {
    __builtin_ia32_ldmxcsr((uint32_t)flags);
}

/* The C library's conversions to and from text follow the x87 unit's rounding direction. */
static inline bool float_mode_is_default(FloatFlags flags) {
    enum { SSE_MODE = 0xffc0, SSE_DEFAULT = 0x1f80, X87_MODE = 0x0f3f, X87_DEFAULT = 0x033f };
    uint16_t x87_control;
    __asm__ volatile("fnstcw %0" : "=m"(x87_control));
    return (flags & SSE_MODE) == SSE_DEFAULT && (x87_control & X87_MODE) == X87_DEFAULT;
}

#elif defined(__aarch64__)

static inline FloatFlags float_flags(void) {
    FloatFlags flags;
    __asm__ volatile("mrs %0, fpsr" : "=r"(flags));
    return flags;
}

static inline void float_set_flags(FloatFlags flags) {
    __asm__ volatile("msr fpsr, %0" : : "r"(flags));
}

static inline bool float_mode_is_default(FloatFlags flags) {
    enum { FLUSH = 1 << 24, ROUNDING = 3 << 22, TRAPS = 0x1f << 8 };
    (void)flags;
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return (control & (FLUSH | ROUNDING | TRAPS)) == 0;
}

#else
#error "the floating-point mode is read only on x86-64 and AArch64"
#endif

#endif
