-- Without a GPU, a sample of the cases checks the GPU's own kernels on the emulator. It compiles
-- each kernel twice, so the sample is small; GPUOPS_TEST_SEED chooses another.
local only = require "spec.support.only"
local suite = require "spec.differential.suite"

if only.on_gpu then
    pending "agreement with NumPy on the emulator (needs no GPU)"
    return
end

for _, topic in ipairs {
    "real_operators", "integer_operators", "complex_operators", "promotion", "copies", "views", "oblong",
    "reductions", "scans", "sorting", "ordering",
} do
    suite(topic, { device = "emulator", groups = 3, cases = 3 })
end
