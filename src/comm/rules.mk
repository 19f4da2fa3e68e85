# gpuops.comm's library, which alone links MPI, and is built where pkg-config knows of one.

MPI_PACKAGE ?= mpi-c
MPI_CFLAGS ?= $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(MPI_PACKAGE) 2>/dev/null))
MPI_LIBS ?= $(shell pkg-config --libs $(MPI_PACKAGE) 2>/dev/null)
COMM_OBJECTS := $(patsubst src/%.c,$(OUTPUT)/obj/%.o,$(call files,src/comm,*.c))
# The search for NVIDIA's libraries, which finds NCCL.
COMM_SHARED_OBJECTS := $(patsubst %,$(OUTPUT)/obj/%.o,backend/cuda/toolkit base/files base/status base/text)

ifneq ($(strip $(MPI_LIBS)),)
all: $(OUTPUT)/libgpuops-comm.so
endif

$(COMM_OBJECTS) $(OUTPUT)/bare-allreduce lint: SOURCE_FLAGS += $(MPI_CFLAGS)

# Without nodelete, closing a Lua state would unload the code that ends MPI at the exit.
$(OUTPUT)/libgpuops-comm.so: $(COMM_OBJECTS) $(COMM_SHARED_OBJECTS)
	$(LINK) -o $@ $^ -shared -Wl,-z,nodelete $(MPI_LIBS) $(LIBRARIES)

$(OUTPUT)/bare-allreduce: bench/bare_allreduce.c
	$(COMPILE) -o $@ $< $(MPI_LIBS)

spec: export LSAN_OPTIONS ?= suppressions=$(abspath spec/ranks/leaks.supp):print_suppressions=0

RANKS ?= 2

.PHONY: bench-ranks
bench-ranks: all $(OUTPUT)/bare-allreduce
	@. tools/one-machine.sh && $(OUTPUT)/gpuops bench/allreduce.lua $(OUTPUT) $(RANKS)

-include $(COMM_OBJECTS:.o=.d)
