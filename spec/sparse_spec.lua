-- What spec/differential does not compare of sparse matrices: refusals, files, and use in compiled functions.
local counted = require "spec.support.counted"
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

local sparse = gpu.sparse

local function laplacian(order)
    return sparse.diags({ -1, 2, -1 }, { -1, 0, 1 }, { order, order })
end

describe("a sparse matrix", function()
    it("is refused if a position is out of range, or its row starts are wrong", function()
        for message, make in pairs {
            ["entry 2 has row 3"] = function() sparse.coo({ 1, 1 }, { 1, 3 }, { 1, 1 }, { 2, 2 }) end,
            ["entry 1 has column 0"] = function() sparse.coo({ 1 }, { 1 }, { 0 }, { 2, 2 }) end,
            ["entry 1 has column -1"] = function() sparse.csr({ 1 }, { -1 }, { 1, 2 }, { 1, 2 }) end,
            ["fall, but does after row 2"] = function() sparse.csr({ 1, 1 }, { 1, 2 }, { 1, 3, 2, 3 }, { 3, 2 }) end,
            ["from 1 to 3, not from 0 to 2"] = function() sparse.csr({ 1, 1 }, { 1, 2 }, { 0, 2 }, { 1, 2 }) end,
            ["rows need one more"] = function() sparse.csr({ 1 }, { 1 }, { 1, 2 }, { 2, 2 }) end,
            ["must be integers"] = function() sparse.coo({ 1 }, { 1.5 }, { 1 }, { 2, 2 }) end,
        } do
            expect.error(make, message)
        end
    end)

    it("cannot be changed, by its own arrays or those it was made from", function()
        local values = gpu.array { 1.0, 2 }
        local matrix = sparse.csr(values, { 2, 1 }, { 1, 3 }, { 1, 2 })
        values:fill(0)
        expect.error(function() matrix.values:fill(0) end, "read-only")
        expect.error(function() matrix.nnz = 0 end, "cannot be changed")
        assert.same({ { 2, 1 } }, matrix:todense():totable())
    end)

    it("lets an infinity reach only the rows that have its column", function()
        assert.same({ 1, math.huge, 0 }, sparse.coo({ 1, 1, 1 }, { 1, 2, 2 }, { 2, 1, 2 }, { 3, 2 }):matmul { math.huge,
            1 }:totable())
    end)

    it("fuses its product, and multiplies first in a capture or a compiled function", function()
        local x, y = gpu.eval(gpu.arange(1, 6.0) ^ 2), gpu.zeros(5)
        local first, second = laplacian(5), laplacian(5)
        local replay = gpu.capture(function() y:assign(first:matmul(x)) end)
        local step = gpu.compile(function() return second:matmul(x) + y end)
        replay()
        for _ = 1, 3 do
            assert.same({ -4, -4, -4, -4, 68 }, step():totable())
        end
        assert.equal(1, counted(step).launches)
    end)
end)

describe("a solver", function()
    it("reports its steps and its residual", function()
        local b = gpu.ones(200)
        local x, info = sparse.cg(laplacian(200), b, { rtol = 1e-10 })
        -- The right side is symmetric, so it lies in half of the eigenvectors.
        assert.same({ true, 100 }, { info.converged, info.iterations })
        expect.close(5050, x[100], 1e-9)
        x, info = sparse.bicgstab(laplacian(200), b, { maxiter = 5 })
        assert.same({ false, 5 }, { info.converged, info.iterations })
        expect.close(gpu.linalg.norm(b - laplacian(200):matmul(x)) / gpu.linalg.norm(b), info.residual)
        assert.same({ converged = true, iterations = 0, residual = 0 }, select(2, sparse.cg(laplacian(200), b * 0)))
    end)

    it("stops where it breaks down, and keeps tiny right sides in range", function()
        assert.is_false(select(2, sparse.cg(laplacian(3) * 0, { 1, 2, 3 })).converged)
        expect.close({ 1.5e-200, 2e-200, 1.5e-200 }, (sparse.cg(laplacian(3), gpu.full(3, 1e-200))))
    end)

    it("has no gradient through a function", function()
        expect.error(function()
            gpu.grad(function(k) return sparse.cg(function(x) return k * x end, gpu.ones(2)):sum() end)(2)
        end, "custom_grad")
    end)
end)

describe("sparse files", function()
    local function read(text)
        return sparse.load(temp.file("%%MatrixMarket matrix " .. text, "a.mtx")):todense():totable()
    end

    it("of Matrix Market have each symmetry, field and format", function()
        assert.same({ { 0, 1, 0 }, { 1, 0, 0 }, { 0, 0, 1 } },
            read "coordinate Pattern symmetric\r\n%----\r\n% kind: graph\r\n\r\n  3 3  2\r\n2\t1\r\n3 3")
        assert.same({ { 0, -7 }, { 7, 0 } }, read "coordinate integer skew-symmetric\n2 2 1\n2 1 7\n\n")
        expect.close({ { { re = 1, im = 0 }, { re = 2, im = -3 } }, { { re = 2, im = 3 }, { re = 0, im = 0 } } },
            read "coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 2. .3E+01\n")
        assert.same({ { 1, 3, 5 }, { 2, 0, 60 } }, read "array real general\n2 3\n1\n2\n3\n0\n5\n6.0D+01\n")
        assert.same({ { 1, 2 }, { 2, 3 } }, read "array real symmetric\n2 2\n1\n2\n3\n")
    end)

    it("of Matrix Market name the line that is wrong", function()
        for message, text in pairs {
            ["line 3: the row must be an integer from 1 to 2"] = "coordinate real general\n2 2 1\n0 1 1\n",
            ["ends after 1 of its 2 entries"] = "coordinate real general\n2 2 2\n1 1 1\n",
            ["line 4: there are more entries"] = "coordinate real general\n2 2 1\n1 1 1\n2 2 1\n",
            ['line 3: the value is "1,500"'] = "coordinate real general\n2 2 1\n1 1 1,500\n",
            ["line 3: the value is missing"] = "coordinate real general\n2 2 1\n1 1\n",
            ["line 3: it has more numbers"] = "coordinate real general\n2 2 1\n1 1 1 2\n",
            ["only a square"] = "coordinate real symmetric\n2 3 0\n", ['"quaternion"'] =
                "coordinate quaternion general\n",
        } do
            expect.error(function() read(text) end, "a.mtx", message)
        end
    end)

    it("are exchanged with SciPy, in each of its formats", function()
        local folder, dense = temp.folder(), { { 1 / 3, 0, 0, 4 }, { 0, 0, -2e-300, 0 } }
        sparse.save(folder .. "/ours.npz", sparse.from_dense(dense), { compressed = true })
        sparse.save(folder .. "/ours.mtx", sparse.from_dense(dense))
        python.run([[
            import gzip, scipy.io, scipy.sparse
            folder = sys.argv[1] + "/"
            matrix = scipy.sparse.load_npz(folder + "ours.npz")
            assert (matrix != scipy.io.mmread(folder + "ours.mtx")).nnz == 0
            for name in "csr", "csc", "coo", "dia":
                scipy.sparse.save_npz(folder + name + ".npz", scipy.sparse.csr_array(matrix).asformat(name))
            scipy.sparse.save_npz(folder + "bsr.npz", matrix.tobsr((2, 2)))
            with gzip.open(folder + "theirs.mtx.gz", "wb") as file:
                scipy.io.mmwrite(file, matrix)
            np.savez(folder + "dense.npz", x=[1])
        ]], folder)
        for name in ("ours.npz ours.mtx csr.npz csc.npz coo.npz dia.npz bsr.npz theirs.mtx.gz"):gmatch "%S+" do
            assert.same(dense, sparse.load(folder .. "/" .. name):todense():totable(), name)
        end
        expect.error(function() sparse.load(folder .. "/dense.npz") end, "dense.npz", "no member 'format'")
        expect.error(function() sparse.load(temp.file(temp.read(folder .. "/theirs.mtx.gz"):sub(1, -9), "cut.gz")) end,
            "truncated")
    end)
end)
