# The examples on two published models, which are fetched from the model hub with their reference implementations.

MODELS_PYTHON := $(abspath $(BUILD))/venv-models/bin/python

$(BUILD)/venv-models/ready: tools/requirements-models.txt
	@echo "Installing PyTorch into $(@D)"
	python3 -m venv $(@D)
	$(MODELS_PYTHON) -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

$(BUILD)/models/reference.safetensors: spec/models/reference.py $(BUILD)/venv-models/ready
	$(MODELS_PYTHON) -B $< $(@D)

.PHONY: test-models
test-models: export GPUOPS_TEST_MODELS := $(abspath $(BUILD))/models
test-models: $(BUILD)/models/reference.safetensors
	@tools/install-packages.sh build math numpy spec
	@$(MAKE) $(SUBMAKE_FLAGS) spec SPECS=spec/models/published.lua

.PHONY: bench-gpt2
bench-gpt2: all $(BUILD)/models/reference.safetensors
	@$(OUTPUT)/gpuops bench/gpt2.lua $(BUILD)/models/distilgpt2 $(MODELS_PYTHON)
