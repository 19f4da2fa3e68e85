-- Builds the C files of spec/native, which need neither Lua's headers nor CUDA's.
--
--   native.library("host"[, file_name])    the path of a shared library, alone in its folder
--   native.fake_gpu([env])                 an environment in which fake_driver.c is the driver
--   native.fake_toolkit([folder_for])      a folder with stand-ins for the libraries of CUDA 12, each
--                                          in folder_for(file), or else in lib
--   native.has_nvrtc                       whether the "nvrtc" device opens
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local native = {}

local built = {}

function native.library(name, file_name)
    if not built[name] then
        local path = temp.path(file_name or name .. ".so")
        process.output(process.run { "cc", "-shared", "-fPIC", "-Isrc", "-o", path,
            "spec/native/" .. name .. ".c" })
        built[name] = path
    end
    return built[name]
end

function native.fake_gpu(env)
    env = env or {}
    local folder = native.library("fake_driver", "libcuda.so.1"):match "(.*)/"
    local inherited = os.getenv "LD_LIBRARY_PATH"
    env.LD_LIBRARY_PATH = inherited and folder .. ":" .. inherited or folder
    env.GPUOPS_DEVICE = env.GPUOPS_DEVICE or false
    return env
end

-- The stand-ins, under the names that CUDA 12 gives their files.
local STAND_INS = {
    ["libnvrtc.so.12"] = "fake_nvrtc", ["libcufft.so.11"] = "fake_cufft", ["libcusolver.so.11"] = "fake_cusolver",
}

function native.fake_toolkit(folder_for)
    local root = temp.path "tool[kit]"
    for file, name in pairs(STAND_INS) do
        local folder = root .. "/" .. (folder_for and folder_for(file) or "lib")
        process.output(process.run { "install", "-D", native.library(name), folder .. "/" .. file })
    end
    return root
end

native.has_nvrtc = process.lua 'gpuops.use "nvrtc"'.status == 0

return native
