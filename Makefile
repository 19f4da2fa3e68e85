# `make` builds the command, the Lua module and the libraries. docs/internals/development.md has the rest.

comma := ,
BUILD ?= build
# A sanitized build has a folder of its own, and shares the rest of $(BUILD).
OUTPUT := $(BUILD)$(if $(SANITIZE),/sanitize-$(subst $(comma),-,$(SANITIZE)))

CFLAGS ?= -O2 -g
LUA_VERSION ?= 5.4
LUA_CFLAGS ?= $(shell pkg-config --cflags lua$(LUA_VERSION))
LUA_ARCHIVE ?= -l:liblua$(LUA_VERSION).a
# Static, since loading these would slow every script. libbsd must supply only what libc lacks.
EDITOR_ARCHIVES ?= -l:libedit.a -l:libtinfo.a -lc -l:libbsd.a
OBJCOPY ?= objcopy

VERSION := $(shell sed -n 's/^.define GPUOPS_VERSION "\(.*\)"/\1/p' src/gpuops.h)
SONAME := libgpuops.so.$(firstword $(subst ., ,$(VERSION)))

SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
                                    -fno-omit-frame-pointer)
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -DXXH_INLINE_ALL -Wall -Wextra -Isrc $(LUA_CFLAGS) $(CPPFLAGS)
# Assertions are on only in a sanitized build, since the library must never abort its host.
COMPILE = $(CC) $(SOURCE_FLAGS) -fPIC -fvisibility=hidden -pthread $(or $(SANITIZER_FLAGS),-DNDEBUG) \
          $(CFLAGS)
LINK = $(CC) -pthread $(SANITIZER_FLAGS) $(CFLAGS) $(LDFLAGS)
LIBRARIES = -ldl -lm $(LDLIBS)

# The files under the folders $(1) whose names match $(2).
files = $(sort $(shell find $(wildcard $(1)) /dev/null -type f -name '$(2)' ! -name '.*'))

SOURCES := $(filter-out src/comm/%,$(call files,src,*.c))
DEVICE_FILES := $(call files,src/device,*)
LUA_FILES := $(call files,lua,*)
COMMAND_FILES := $(call files,src/cli types,*.lua)
INPUTS := $(SOURCES) $(DEVICE_FILES) $(LUA_FILES) $(COMMAND_FILES)
COMMAND_OBJECTS := $(patsubst src/%.c,$(OUTPUT)/obj/%.o,$(filter src/cli/%,$(SOURCES))) \
                   $(OUTPUT)/obj/embedded_command_files.o
LIBRARY_OBJECTS := $(patsubst src/%.c,$(OUTPUT)/obj/%.o,$(filter-out src/cli/%,$(SOURCES))) \
                   $(OUTPUT)/obj/embedded_device_files.o $(OUTPUT)/obj/embedded_lua_files.o

.PHONY: all install rock uninstall reference clean demo test spec lint format bench bench-frames bundle FORCE
.DELETE_ON_ERROR:
.SUFFIXES:

all: $(addprefix $(OUTPUT)/,gpuops gpuops.so libgpuops.so libgpuops.a)

# The whole of Lua is linked and exported, since C modules may call any part of it. The run path
# serves the bundle, and src/cli/call.c explains the wrapping.
$(OUTPUT)/gpuops $(OUTPUT)/apicheck/gpuops: $(COMMAND_OBJECTS) $(LIBRARY_OBJECTS) $(OUTPUT)/obj/inputs
	$(LINK) -o $@ $(filter %.o,$^) -Wl,-E -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/lib' \
	    -Wl,--whole-archive $(LUA_ARCHIVE) -Wl,--no-whole-archive -Wl,--wrap=lua_resume \
	    $(EDITOR_ARCHIVES) -Wl,--exclude-libs,libedit.a:libtinfo.a:libbsd.a $(LIBRARIES)

# Without nodelete, closing a Lua state would unload the code that worker threads are running.
# Lua is not linked, since it must be the host's.
$(OUTPUT)/$(SONAME): $(LIBRARY_OBJECTS) $(OUTPUT)/obj/inputs
	$(LINK) -o $@ $(filter %.o,$^) -shared -Wl,-z,nodelete,-soname,$(SONAME) $(LIBRARIES)

# The Lua module is the same file, so a process that loads both has one pool and one cache.
$(OUTPUT)/gpuops.so $(OUTPUT)/libgpuops.so: $(OUTPUT)/$(SONAME)
	ln -sf $(SONAME) $@

# Joined into one object, the internal names can be made local, and cannot clash with a host's.
$(OUTPUT)/libgpuops.a: $(LIBRARY_OBJECTS) $(OUTPUT)/obj/inputs
	$(LD) -r -o $(OUTPUT)/obj/libgpuops.o $(filter %.o,$^)
	$(OBJCOPY) --localize-hidden $(OUTPUT)/obj/libgpuops.o
	$(AR) rcs $@ $(OUTPUT)/obj/libgpuops.o

$(OUTPUT)/obj/%.o: src/%.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(OUTPUT)/obj/embedded_device_files.o: $(DEVICE_FILES)
$(OUTPUT)/obj/embedded_lua_files.o: $(LUA_FILES)
$(OUTPUT)/obj/embedded_command_files.o: $(COMMAND_FILES)
$(patsubst %,$(OUTPUT)/obj/embedded_%_files.o,device lua command): $(OUTPUT)/obj/inputs tools/embed.sh
	@sh tools/embed.sh $(basename $(@F)) $(filter $(INPUTS),$^) > $(@:.o=.s)
	$(CC) -c -o $@ $(@:.o=.s)

# Touched only when a file appears or vanishes, which no timestamp would show.
$(OUTPUT)/obj/inputs: FORCE
	@mkdir -p $(@D)
	@echo $(INPUTS) | cmp -s - $@ || echo $(INPUTS) > $@

$(OUTPUT)/bare-driver: bench/bare_driver.c
	@mkdir -p $(@D)
	$(COMPILE) -o $@ $< $(LIBRARIES)

$(OUTPUT)/frames-host: bench/frames/host.c $(OUTPUT)/libgpuops.a
	$(COMPILE) -s -o $@ $^ $(LUA_ARCHIVE) $(LIBRARIES)

include src/comm/rules.mk
include tools/fuzz.mk

# Installing.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
LUA_MODULE_DIR ?= $(PREFIX)/lib/lua/$(LUA_VERSION)

install: all
rock: $(OUTPUT)/gpuops.so
install rock uninstall:
	@DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' LIBDIR='$(LIBDIR)' LUA_MODULE_DIR='$(LUA_MODULE_DIR)' \
	    OUTPUT='$(OUTPUT)' VERSION=$(VERSION) SONAME=$(SONAME) LIBRARIES='$(strip $(LIBRARIES))' \
	    LUA_VERSION=$(LUA_VERSION) sh tools/install.sh $@

# Checks, benchmarks and what they need.

JOBS ?= $(shell nproc)
VENV_PYTHON := $(abspath $(BUILD))/venv/bin/python
GPUOPS_TEST_PYTHON ?= $(VENV_PYTHON)
VENV := $(if $(filter $(VENV_PYTHON),$(GPUOPS_TEST_PYTHON)),$(BUILD)/venv/ready)
FETCHED_LANGUAGE_SERVER := $(BUILD)/language-server/bin/lua-language-server
LANGUAGE_SERVER ?= $(if $(shell command -v micromamba),$(FETCHED_LANGUAGE_SERVER))
C_SOURCES = $(call files,src bench examples spec,*.c)
FORMATTED = $(C_SOURCES) $(call files,src bench spec,*.h) $(call files,src,*.cuh)
SUBMAKE_FLAGS = --silent --no-print-directory -j $(JOBS)

export JOBS GPUOPS_TEST_PYTHON

$(BUILD)/venv/ready: tools/requirements.txt
	@echo "Installing NumPy 2 into $(@D)"
	python3 -m venv $(@D)
	$(VENV_PYTHON) -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(BUILD)/venv/ready-for-bench: tools/bench-requirements.txt $(BUILD)/venv/ready
	@echo "Installing JAX into $(@D)"
	$(VENV_PYTHON) -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(FETCHED_LANGUAGE_SERVER):
	@echo "Installing lua-language-server into $(BUILD)/language-server"
	micromamba create --quiet --yes --prefix $(abspath $(BUILD))/language-server \
	    --channel conda-forge lua-language-server

demo:
	@tools/install-packages.sh build math numpy
	@$(MAKE) $(SUBMAKE_FLAGS) all $(VENV)
	@examples/demo/run.sh $(OUTPUT)/gpuops $(GPUOPS_TEST_PYTHON)

test:
	@tools/install-packages.sh build math numpy spec lint fuzz
	@BUILD=$(BUILD) tools/test.sh

# Every build shares one kernel cache. ASan must let an allocation fail, and leave CUDA its range.
# Its guess at the size of a loaded kernel's thread-local storage can crash the leak check.
spec spec-apicheck: export GPUOPS_CACHE_DIR := $(abspath $(BUILD))/kernel-cache
spec spec-apicheck: export GPUOPS_TEST_SANITIZE := $(SANITIZE)
spec spec-apicheck: export GPUOPS_TEST_BUILD := $(BUILD)
spec spec-apicheck: export GPUOPS_TEST_LUA_CFLAGS = $(LUA_CFLAGS)
spec spec-apicheck: export GPUOPS_TEST_LUA_LIBS = $(LUA_ARCHIVE) $(LIBRARIES)
spec spec-apicheck: export ASAN_OPTIONS ?= allocator_may_return_null=1:protect_shadow_gap=0:intercept_tls_get_addr=0
spec spec-apicheck: export UBSAN_OPTIONS ?= print_stacktrace=1
spec: all $(VENV)
	@. tools/one-machine.sh && $(OUTPUT)/gpuops spec/runner/main.lua $(SPECS)

include tools/apicheck.mk
include tools/lua55.mk
include tools/models.mk

lint: $(LANGUAGE_SERVER)
	@BUILD='$(BUILD)' C_SOURCES='$(C_SOURCES)' FORMATTED='$(FORMATTED)' \
	    SOURCE_FLAGS='$(SOURCE_FLAGS)' LANGUAGE_SERVER='$(LANGUAGE_SERVER)' tools/lint.sh

reference: $(OUTPUT)/gpuops
	@$< tools/reference.lua docs/reference/reference.md $(LUA_FILES) $(filter types/%,$(COMMAND_FILES))

format:
	@clang-format -i $(FORMATTED)

bench:
	@tools/install-packages.sh build math numpy spec
	@$(MAKE) $(SUBMAKE_FLAGS) all $(OUTPUT)/bare-driver $(VENV:%=%-for-bench)
	@$(OUTPUT)/gpuops bench/main.lua $(PEERS:%=--peers=%) $(BASELINE:%=--baseline=%) \
	    $(BUDGET:%=--budget=%) $(SCALE:%=--scale=%) $(FORMS:%=--forms=%) $(ROWS)

bench-frames: all $(OUTPUT)/frames-host
	@$(OUTPUT)/gpuops bench/frames/main.lua $(OUTPUT)/frames-host

bundle:
	@tools/install-packages.sh build spec
	@$(MAKE) $(SUBMAKE_FLAGS) all $(addprefix $(OUTPUT)/,bare-driver bare-allreduce frames-host)
	@tools/bundle.sh $(OUTPUT)

clean:
	rm -rf $(BUILD)

-include $(LIBRARY_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d)
