-- A state on a thread with a small stack.
local hosts = require "spec.support.hosts"
local only = require "spec.support.only"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

-- The sanitizers make frames larger.
local STACK_KIB = only.sanitized and 512 or 128

local host
setup(function() host = hosts.program "spec/native/plain_host.c" end)

local function output_of(code, env)
    local script = temp.file("local gpu = gpuops " .. code, "script.lua")
    return process.output(process.run({ host, script, STACK_KIB }, { env = env }))
end

describe("a thread with the least stack that the manual allows", function()
    local CHAINS = [[
        local x, y, rows = gpu.ones(100), gpu.ones(100), gpu.ones { 4, 8 }
        for _ = 1, 3000 do x = x * 0.5 + 1 end
        for _ = 1, 3001 do y = -y end
        for _ = 1, 100 do rows = rows / rows:sum { axis = 2, keepdims = true } end
        print(x:sum(), y:sum(), rows:sum())
    ]]

    it("runs long chains of operations, fused", function()
        assert.equal("200.0\t-100.0\t4.0\n", output_of(CHAINS, { GPUOPS_FUSE = "always" }))
    end)

    it("runs them step by step, compiling each kernel", function()
        assert.equal("200.0\t-100.0\t4.0\n", output_of(CHAINS, { GPUOPS_CACHE_DIR = temp.path "cache" }))
    end)

    it("sorts, transposes and prints", function()
        assert.equal("0\t180000.0\ttrue\n", output_of [[
            local a = gpu.ones({ 300, 300 }, "complex128")
            print(gpu.arange(200000):flip():sort()[1], gpu.eval(a.T + a):real():sum(), #tostring(a + 1) > 0)
        ]])
    end)

    it("factors large matrices and transforms", function()
        assert.equal("200.0\t4096.0\n", output_of [[
            print(gpu.linalg.inv(2 * gpu.eye(400)):sum(), gpu.fft.fft(gpu.ones(4096)):real()[1])
        ]])
    end)

    it("writes files and reads them back", function()
        assert.equal("36.0\t36.0\t4590\n", output_of(([[
            local folder, a = %q, gpu.ones { 9, 2 }
            gpu.save(folder .. "/a.npz", { a = a + 1 })
            gpu.write_csv(folder .. "/a.csv", a + 1)
            gpu.imwrite(folder .. "/a.png", (a * 255):astype "uint8")
            print(gpu.load(folder .. "/a.npz").a:sum(), gpu.read_csv(folder .. "/a.csv"):sum(),
                gpu.imread(folder .. "/a.png"):sum())
        ]]):format(temp.folder())))
    end)
end)
