/* Looks inside a loaded module of a user's own kernels. */
#ifndef GPUOPS_BACKEND_INSPECTOR_H
#define GPUOPS_BACKEND_INSPECTOR_H

#include "backend/backend.h"

/* A block's shared memory on an H100, which devices with no GPU behind them imitate. */
enum { IMITATED_SHARED_BYTES = 227 << 10 };

typedef struct {
    ModuleHandle handle;
    Text binary; /* what it was loaded from */
    Text index;  /* the inspector's own */
} Image;

typedef struct {
    const char *symbol;
    void *address;
    size_t bytes;
    bool is_mutable; /* false only where it is known that nothing can change it */
} Variable;

/* The variable's symbol lasts only for the call. */
typedef Status VariableVisitor(void *context, const Variable *variable);

typedef struct {
    int registers;
    size_t shared_bytes;     /* that it declares with a size */
    size_t max_shared_bytes; /* for those and a launch's together */
    int max_threads;         /* in a block; 0 if the kernel sets no bound of its own */
} KernelNeeds;

struct Inspector {
    /* The symbol of Source.names[index], which lies in the binary. */
    Status (*symbol_of)(const Image *image, int index, const char **symbol);
    Status (*visit_variables)(Device *device, const Image *image, VariableVisitor *visit,
                              void *context);
    /* `function` is what find_function gave for the symbol. */
    KernelNeeds (*needs_of)(Device *device, const Image *image, const char *symbol,
                            FunctionHandle function);
    /* If not NULL, it is called before the others. */
    Status (*make_index)(Image *image);
};

#endif
