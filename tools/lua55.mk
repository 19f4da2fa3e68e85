# The whole build again on Lua 5.5, from conda-forge, and the specs of spec/runner/lua55.txt on it.

LUA55 := $(abspath $(BUILD))/lua55

$(LUA55)/include/lua.h:
	@echo "Installing Lua 5.5 into $(LUA55)"
	micromamba create --quiet --yes --prefix $(LUA55) --channel conda-forge lua=5.5

# Only Lua itself may come from that folder, which also has its own C++ runtime.
$(LUA55)/only/liblua.so: $(LUA55)/include/lua.h
	@mkdir -p $(@D)
	cp -P $(LUA55)/lib/liblua.so* $(LUA55)/include/l*ua*.h $(LUA55)/include/lauxlib.h $(@D)

.PHONY: spec-lua55
ifeq ($(shell command -v micromamba),)
spec-lua55:
	@echo "skip Lua 5.5 (it is fetched with micromamba, which is not installed)"
	@echo "0 passed, 0 failed, 1 skipped"
else
spec-lua55: $(LUA55)/only/liblua.so $(VENV)
	@$(MAKE) spec OUTPUT=$(BUILD)/lua55/gpuops CFLAGS=-O0 LUA_CFLAGS=-I$(LUA55)/only \
	    LUA_ARCHIVE='-L$(LUA55)/only -Wl,-rpath,$(LUA55)/only -llua' \
	    SPECS="$(or $(SPECS),$$(cat spec/runner/lua55.txt | xargs))"
endif
