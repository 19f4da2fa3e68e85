-- Builds C programs and modules that use gpuops.h, with the sanitizers of this build.
--
--   hosts.program(source[, options])   an executable; options: compiler, flags (a list), library
--   hosts.module(name)                 the table that spec/native/NAME.c opens in this process
--   hosts.module_path(name)            that module as a file, for another process
--   hosts.compile(compiler, words)     the compiler's result, with the headers on its path
--   hosts.math_libraries               the flags that link FFTW and OpenBLAS
--   hosts.has_math_libraries()         whether those are installed
--   hosts.folder                       where the libraries are
local process = require "spec.support.process"
local temp = require "spec.support.temp"

local hosts = {}

hosts.folder = process.command:match "(.*)/"

local function append_words(list, text)
    for word in text:gmatch "%S+" do
        list[#list + 1] = word
    end
    return list
end

function hosts.compile(compiler, words)
    local command = append_words({ compiler, "-Isrc" }, os.getenv "GPUOPS_TEST_LUA_CFLAGS")
    append_words(command, (os.getenv "GPUOPS_TEST_SANITIZE" or ""):gsub(".+", "-fsanitize=%0"))
    return process.run(table.move(words, 1, #words, #command + 1, command))
end

hosts.math_libraries = { "-l:libfftw3_threads.so.3", "-l:libfftw3.so.3", "-l:libopenblas.so.0" }

function hosts.has_math_libraries()
    local source = temp.file("int main(void) {}", "empty.c")
    return hosts.compile("cc", { "-o", temp.path "empty", source, table.unpack(hosts.math_libraries) }).status == 0
end

function hosts.program(source, options)
    options = options or {}
    local path = temp.path "host"
    local words = { "-o", path, source, options.library or hosts.folder .. "/libgpuops.a" }
    append_words(words, os.getenv "GPUOPS_TEST_LUA_LIBS" .. " -lpthread")
    table.move(options.flags or {}, 1, #(options.flags or {}), #words + 1, words)
    process.output(hosts.compile(options.compiler or "cc", words))
    return path
end

function hosts.module_path(name)
    local path = temp.path(name .. ".so")
    local source = "spec/native/" .. name .. ".c"
    process.output(hosts.compile("cc", { "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", path, source }))
    return path
end

function hosts.module(name)
    return assert(package.loadlib(hosts.module_path(name), "luaopen_" .. name))()
end

return hosts
