-- eigh and svd at sizes where a 32-bit count of cuSOLVER's workspace overflows. Each must be right,
-- or refused by name, and prints which. They take a large GPU, so GPUOPS_TEST_LARGE_MATRICES must be set.
local gpu = require "gpuops"
local expect = require "spec.support.expect"
local only = require "spec.support.only"

local large = only.when(only.on_gpu and os.getenv "GPUOPS_TEST_LARGE_MATRICES", "a large GPU")

-- H D H, where H reflects in the plane normal to (1, 1, ...). It is dense, and its eigenvalues and
-- singular values are D's, which rise evenly from 1 to 2.
local function known_matrix(n)
    local spectrum = gpu.eval(gpu.linspace(1, 2, n, "float32"))
    local matrix = gpu.eval(6 / n - 2 / n * (spectrum + spectrum:reshape(n, 1)))
    local diagonal = matrix:reshape(-1)[{ { 1, -1, n + 1 } }]
    diagonal:assign(diagonal + spectrum)
    return matrix, spectrum
end

local function right_or_refused(name, n, check)
    large(("%s of order %d is right, or refused #huge"):format(name, n), function()
        local matrix <close>, spectrum = known_matrix(n)
        local start = gpu.clock()
        local succeeded, message = pcall(check, matrix, spectrum)
        print(("# %s %d: %s in %.1f s"):format(name, n, succeeded and "right" or message, gpu.clock() - start))
        if not succeeded then
            expect.contains(message, "is over the limit of this cuSOLVER")
        end
    end)
end

local function check_eigh(matrix, spectrum)
    local values, vectors = gpu.linalg.eigh(matrix)
    assert((values - spectrum):abs():max() < 1e-3, "wrong eigenvalues")
    local every = { 1, -1, 997 }
    local some = vectors[{ {}, every }]
    assert((matrix:matmul(some) - some * values[{ every }]):abs():max() < 1e-3, "wrong eigenvectors")
    assert(((some * some):sum(1) - 1):abs():max() < 1e-3, "eigenvectors of the wrong length")
end

local function check_singular_values(matrix, spectrum)
    local values = gpu.linalg.svd(matrix, { compute_uv = false })
    assert((values - spectrum:flip()):abs():max() < 1e-3, "wrong singular values")
end

describe("a factorization", function()
    it("has a matrix to check it by, whose spectrum is known", function()
        check_eigh(known_matrix(60))
        check_singular_values(known_matrix(60))
    end)

    right_or_refused("eigh", 27000, check_eigh)
    right_or_refused("eigh", 33000, check_eigh)
    right_or_refused("svd", 20000, check_singular_values)
end)
