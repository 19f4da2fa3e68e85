# `make` builds the command and the Lua module. docs/development.md describes the other targets.

comma := ,
BUILD ?= build
# A sanitized build has a folder of its own, and shares the rest of $(BUILD).
OUTPUT := $(BUILD)$(if $(SANITIZE),/sanitize-$(subst $(comma),-,$(SANITIZE)))

CFLAGS ?= -O2 -g
LUA_CFLAGS ?= $(shell pkg-config --cflags lua5.4)
LUA_ARCHIVE ?= -l:liblua5.4.a

SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
                                    -fno-omit-frame-pointer)
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -DXXH_INLINE_ALL -Wall -Wextra -Isrc $(LUA_CFLAGS) $(CPPFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) -fPIC -fvisibility=hidden -pthread $(SANITIZER_FLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(SANITIZER_FLAGS) $(CFLAGS) $(LDFLAGS)
LIBRARIES = -ldl -lm $(LDLIBS)

# The files under the folders $(1) whose names match $(2).
files = $(sort $(shell find $(wildcard $(1)) /dev/null -type f -name '$(2)' ! -name '.*'))

SOURCES := $(call files,src,*.c)
EMBEDDED := $(call files,src/device lua,*)
COMMAND_OBJECTS := $(patsubst src/%.c,$(OUTPUT)/obj/%.o,$(filter src/cli/%,$(SOURCES)))
LIBRARY_OBJECTS := $(patsubst src/%.c,$(OUTPUT)/obj/%.o,$(filter-out src/cli/%,$(SOURCES))) \
                   $(OUTPUT)/obj/embedded.o

.PHONY: all objects clean FORCE
.DELETE_ON_ERROR:

all: $(OUTPUT)/gpuops $(OUTPUT)/gpuops.so

objects: $(LIBRARY_OBJECTS) $(COMMAND_OBJECTS)

# The whole of Lua is linked and exported, since C modules may call any part of it.
$(OUTPUT)/gpuops: $(COMMAND_OBJECTS) $(LIBRARY_OBJECTS) $(OUTPUT)/obj/inputs
	$(LINK) -o $@ $(filter %.o,$^) -Wl,-E \
	    -Wl,--whole-archive $(LUA_ARCHIVE) -Wl,--no-whole-archive $(LIBRARIES)

# Without nodelete, closing a Lua state would unload the code that worker threads are running.
$(OUTPUT)/gpuops.so: $(LIBRARY_OBJECTS) $(OUTPUT)/obj/inputs
	$(LINK) -o $@ $(filter %.o,$^) -shared -Wl,-z,nodelete $(LIBRARIES)

$(OUTPUT)/obj/%.o: src/%.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(OUTPUT)/obj/embedded.o: $(EMBEDDED) $(OUTPUT)/obj/inputs tools/embed.sh
	@tools/embed.sh $(EMBEDDED) > $(@:.o=.s)
	$(CC) -c -o $@ $(@:.o=.s)

# Touched only when a file appears or vanishes, which no timestamp would show.
$(OUTPUT)/obj/inputs: FORCE
	@mkdir -p $(@D)
	@echo $(SOURCES) $(EMBEDDED) | cmp -s - $@ || echo $(SOURCES) $(EMBEDDED) > $@

clean:
	rm -rf $(BUILD)

-include $(LIBRARY_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d)
