# The fuzzers: each C file of spec/fuzz, with the parsers that it drives, built by Clang.

FUZZ_CC ?= clang
FUZZERS ?= $(basename $(notdir $(call files,spec/fuzz,*.c)))
FUZZ_SECONDS ?= 600
FUZZ := $(BUILD)/fuzz
FUZZ_CFLAGS ?= -O1 -gline-tables-only
FUZZ_COMPILE = $(FUZZ_CC) $(SOURCE_FLAGS) -DXXH_NO_INLINE_HINTS -fsanitize=fuzzer,address,undefined \
               -fno-sanitize-recover=all $(FUZZ_CFLAGS)
FUZZED := $(call files,src/base src/io/csv,*.c) $(patsubst %,src/%.c, \
    $(addprefix array/,dtype layout number vector) $(addprefix backend/,cuda/image elf flags library) \
    $(addprefix io/,libraries literal market npy_dtype npy_header safetensors) \
    $(addprefix kernel/,diagnostics disk_cache includes pack_file table) \
    $(addprefix user/,argument_format conditionals outline signature struct tokens))

.PHONY: fuzz fuzzers

fuzzers: $(FUZZERS:%=$(FUZZ)/%) $(FUZZ)/library.so

fuzz:
	@tools/install-packages.sh build fuzz
	@$(MAKE) $(SUBMAKE_FLAGS) fuzzers
	@FUZZ_SECONDS='$(FUZZ_SECONDS)' FUZZ_RUNS='$(FUZZ_RUNS)' tools/fuzz.sh $(FUZZ) $(FUZZERS)

# The files that kernel text includes are the fuzzer's own inventions.
$(FUZZ)/kernel_text: FUZZ_LDFLAGS = -Wl,--wrap=realpath,--wrap=file_read
$(FUZZERS:%=$(FUZZ)/%): $(FUZZ)/%: $(FUZZ)/obj/spec/fuzz/%.o $(FUZZ)/parsers.a
	$(FUZZ_COMPILE) -o $@ $^ $(FUZZ_LDFLAGS) -lm

$(FUZZ)/parsers.a: $(FUZZED:%.c=$(FUZZ)/obj/%.o)
	@rm -f $@
	$(AR) rcs $@ $^

$(FUZZ)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_COMPILE) -MMD -MP -c -o $@ $<

# A seed for cache_entry: a small library with each kind of symbol that a kernel's has.
$(FUZZ)/library.so:
	@mkdir -p $(@D)
	echo 'int table[4] = {1}, zeros[2]; __thread int tile; extern int other;' \
	     '__attribute__((section(".nv.global"))) int on_gpu = 1;' \
	     'int entry(void) { return table[1] + tile + other; }' | \
	    $(CC) -xc - -o $@ -shared -fPIC -nostdlib -Wl,--emit-relocs,-z,noseparate-code,-z,norelro

-include $(call files,$(FUZZ)/obj,*.d)
