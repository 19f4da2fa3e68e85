-- Variants of Busted's `it` for tests that cannot run everywhere. Elsewhere they count as skipped.
--
--   only.gpu(name, fn), only.cpu(name, fn)     by the device that the suite runs on
--   only.unsanitized(name, fn)                 not under ASan and UBSan
--   only.when(condition, reason)(name, fn)     `reason` says what the test needs
--   only.able_to_run(code)(name, fn)           code that requires gpuops.comm needs MPI
--   only.has_mpi                               whether gpuops.comm has been built
--   only.sanitized                             whether the suite runs under sanitizers
--   only.on_gpu                                whether the suite runs on a GPU
local busted = require "busted"
local gpu = require "gpuops"

local only = {}

function only.when(condition, reason)
    if condition then
        return busted.it
    end
    return function(name)
        busted.pending(("%s (needs %s)"):format(name, reason))
    end
end

only.on_gpu = tostring(gpu.device()):find "^cuda" ~= nil
only.gpu = only.when(only.on_gpu, "a GPU")
only.cpu = only.when(tostring(gpu.device()) == "cpu", "the CPU device")
only.sanitized = (os.getenv "GPUOPS_TEST_SANITIZE" or "") ~= ""
only.unsanitized = only.when(not only.sanitized, "no sanitizers")

only.has_mpi = io.open((os.getenv "GPUOPS_TEST_COMMAND":gsub("[^/]*$", "libgpuops-comm.so", 1))) ~= nil

function only.able_to_run(code)
    return only.when(only.has_mpi or not code:find 'require "gpuops.comm"', "MPI")
end

return only
