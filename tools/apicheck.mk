# The command again, from the same objects, but with a Lua that aborts on any misuse of its C API.

APICHECK := $(OUTPUT)/apicheck
LUA_SOURCE ?= $(BUILD)/lua-source

$(BUILD)/lua-source/lapi.c:
	@tools/install-packages.sh apicheck
	@echo "Fetching Lua's source into $(@D)"
	@tools/lua-source.sh $(@D)

$(APICHECK)/liblua.a: $(LUA_SOURCE)/lapi.c
	@mkdir -p $(@D)/obj
	cd $(@D)/obj && $(CC) -c -O1 -g -DLUA_USE_APICHECK -DLUA_USE_LINUX -DLUA_COMPAT_5_3 \
	    $(abspath $(filter-out %/lua.c %/luac.c,$(call files,$(LUA_SOURCE),*.c)))
	$(AR) rcs $@ $(@D)/obj/*.o

$(APICHECK)/gpuops spec-apicheck: private override LUA_ARCHIVE = $(abspath $(APICHECK))/liblua.a
$(APICHECK)/gpuops: $(APICHECK)/liblua.a

# The specs look for the libraries beside the command.
.PHONY: spec-apicheck
spec-apicheck: all $(APICHECK)/gpuops $(VENV)
	@ln -sfr $(OUTPUT)/gpuops.so $(OUTPUT)/libgpuops* $(APICHECK)
	@. tools/one-machine.sh && \
	    $(APICHECK)/gpuops spec/runner/main.lua $(or $(SPECS),$$(cat spec/runner/apicheck.txt))
