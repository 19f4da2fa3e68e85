#include "backend/cpu/fiber.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A GPU thread has at most 512 KiB of local memory, so no frame steps over the guard. */
enum { STACK_BYTES = 8 << 20, GUARD_BYTES = 1 << 20 };

/* Both functions push the registers that a call preserves. They leave by a jump, because a return
 * to another stack is always mispredicted. */
/* clang-format off */
#define FUNCTION(name) ".globl " name "\n.hidden " name "\n.type " name ", %function\n" name ":\n"
#if defined(__x86_64__)
#define SUSPEND \
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n" \
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"
#define CALL_KERNEL \
    "mov %rdi, %rbx; mov %rcx, %rdi; xor %ebp, %ebp; call *%rdx; mov (%rbx), %rsp\n"
#define CONTINUE \
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; pop %rcx; jmp *%rcx\n"
#elif defined(__aarch64__)
#define PAIRS(move) \
    move " x19, x20, [sp]\n" move " x21, x22, [sp, 16]\n" move " x23, x24, [sp, 32]\n" \
    move " x25, x26, [sp, 48]\n" move " x27, x28, [sp, 64]\n" move " x29, x30, [sp, 80]\n" \
    move " d8, d9, [sp, 96]\n" move " d10, d11, [sp, 112]\n" move " d12, d13, [sp, 128]\n" \
    move " d14, d15, [sp, 144]\n"
/* The hint is a landing pad for branch protection, which also forbids leaving by a jump. */
#define SUSPEND "hint 34\nsub sp, sp, 160\n" PAIRS("stp") "mov x9, sp\nstr x9, [x0]\nmov sp, x1\n"
#define CALL_KERNEL "mov x19, x0\nmov x0, x3\nmov x29, 0\nblr x2\nldr x9, [x19]\nmov sp, x9\n"
#define CONTINUE PAIRS("ldp") "add sp, sp, 160\nret\n"
#else
#error "fibers are written for x86-64 and AArch64"
#endif

__asm__(".pushsection .text\n.balign 16\n"
        FUNCTION("fiber_begin") SUSPEND CALL_KERNEL CONTINUE
        FUNCTION("fiber_switch") SUSPEND CONTINUE
        ".popsection");
/* clang-format on */

char *fiber_stack_create(void) {
    char *guard = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (guard == MAP_FAILED)
        return NULL;
    char *top = guard + GUARD_BYTES + STACK_BYTES;
    if (mprotect(guard, GUARD_BYTES, PROT_NONE) == 0)
        return top;
    fiber_stack_destroy(top);
    return NULL;
}

void fiber_stack_destroy(char *top) {
    munmap(top - STACK_BYTES - GUARD_BYTES, GUARD_BYTES + STACK_BYTES);
}

bool fiber_save(Frames *frames, const char *top, const char *at) {
    assert(at < top && top - at <= STACK_BYTES);
    frames->length = (size_t)(top - at);
    if (frames->length > frames->capacity) {
        free(frames->bytes);
        frames->bytes = malloc(frames->length);
        frames->capacity = frames->bytes ? frames->length : 0;
        if (!frames->bytes)
            return false;
    }
    memcpy(frames->bytes, at, frames->length);
    return true;
}

void *fiber_restore(const Frames *frames, char *top) {
    return memcpy(top - frames->length, frames->bytes, frames->length);
}
