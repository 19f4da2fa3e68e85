-- Installs gpuops in every way, and runs the main job from outside the checkout.
local expect = require "spec.support.expect"
local lfs = require "lfs"
local only = require "spec.support.only"
local process = require "spec.support.process"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"

local build = os.getenv "GPUOPS_TEST_BUILD"
local is_plain_build = build and os.getenv "GPUOPS_TEST_SANITIZE" == ""
local check = only.when(is_plain_build, "the source tree, built without sanitizers")

local JOB = [[
local gpu = require "gpuops"
local distance = gpu.ElementwiseKernel("T p, T q", "T d", "d = (p - q) * (p - q)")
print(distance(gpu.arange(10), 2):sum())
]]
local JOB_OUTPUT = "145\n"

local HOST = [[
#include <gpuops.h>
int status_message(void) { return 0; } /* also a name inside the library */
#ifdef __cplusplus
extern "C"
#endif
int luaL_loadstring(lua_State *L, const char *text);
int main(int count, char **words) {
    lua_State *L = gpuops_newstate();
    int failed = count != 2 || luaL_loadstring(L, words[1]) || lua_pcall(L, 0, 0, 0);
    lua_close(L);
    return failed;
}
]]

local function run(words, env, cwd)
    env = env or {}
    env.MAKEFLAGS, env.PREFIX, env.DESTDIR = env.MAKEFLAGS or false, false, false
    return process.output(process.run(words, { env = env, cwd = cwd or temp.folder() }))
end

local function make(target, ...)
    return run({ "make", target, "BUILD=" .. build, ... }, {}, process.root)
end

local function files_under(folder)
    return shell.lines { "find", folder, "!", "-type", "d" }
end

local function job_in_stock_lua(root)
    return run({ "lua5.4", "-e", JOB }, { LUA_CPATH = root .. "/lib/lua/5.4/?.so", LUA_PATH = "absent/?.lua" })
end

describe("make install", function()
    local prefix

    local function installed()
        if not prefix then
            prefix = temp.folder()
            make("install", "PREFIX=" .. prefix)
        end
        return prefix
    end

    local function package_flags(...)
        return run({ "pkg-config", "gpuops", "--cflags", "--libs", ... },
            { PKG_CONFIG_PATH = installed() .. "/lib/pkgconfig" })
    end

    local function build_host(compiler, file_name, flags)
        local host = temp.path "host"
        local words = { compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", "-o", host, temp.file(HOST, file_name) }
        for flag in flags:gmatch "%S+" do
            words[#words + 1] = flag
        end
        run(words)
        return host
    end

    only.when(is_plain_build and only.has_mpi, "the source tree and MPI")("gives gpuops.comm", function()
        local job = 'print(require "gpuops.comm".allreduce(2))'
        assert.equal("2\n", run { installed() .. "/bin/gpuops", "-e", job })
        assert.equal("2\n", run({ "lua5.4", "-e", job }, { LUA_CPATH = installed() .. "/lib/lua/5.4/?.so" }))
    end)

    check("gives a command that runs the job, and has its help", function()
        assert.equal(JOB_OUTPUT, run { installed() .. "/bin/gpuops", temp.file(JOB) })
        expect.contains(run { installed() .. "/bin/gpuops", "-e", "help 'var'" }, "variance")
    end)

    check("gives a module for a stock lua5.4", function()
        assert.equal(JOB_OUTPUT, job_in_stock_lua(installed()))
    end)

    for compiler, file_name in pairs { cc = "host.c", ["c++"] = "host.cpp" } do
        check("gives a shared library for " .. file_name, function()
            local host = build_host(compiler, file_name, package_flags())
            expect.contains(run { "readelf", "-d", host }, "[libgpuops.so.0]")
            assert.equal(JOB_OUTPUT, run({ host, JOB }, { LD_LIBRARY_PATH = installed() .. "/lib:"
                .. (os.getenv "LD_LIBRARY_PATH" or "") }))
        end)
    end

    check("gives a static library", function()
        local host = build_host("cc", "host.c", (package_flags "--static":gsub("%-lgpuops", "-l:libgpuops.a")))
        assert.is_nil(run { "readelf", "-d", host }:find "libgpuops")
        assert.equal(JOB_OUTPUT, run { host, JOB })
    end)

    describe("gives a CMake package, with which the installed audio_effect", function()
        local program, example

        -- On a machine with no compiler. Gives the samples that come out, and the messages.
        local function filter(script, samples)
            if not program then
                local folder = temp.folder()
                example = installed() .. "/share/doc/gpuops/examples/embed/audio_effect"
                run { "cmake", "-S", example, "-B", folder, "-DCMAKE_PREFIX_PATH=" .. installed() }
                run { "cmake", "--build", folder }
                program = folder .. "/audio_effect"
            end
            local result = process.run({ program, script or example .. "/echo.lua" }, {
                stdin = ("f"):rep(#samples):pack(table.unpack(samples)),
                env = { CXX = "no-such-compiler", GPUOPS_CACHE_DIR = temp.path "cache" } })
            return table.move({ ("f"):rep(#samples):unpack(process.output(result)) }, 1, #samples, 1, {}), result.stderr
        end

        check("filters a stream as plain Lua does, to its last short block", function()
            local samples, echoed, expected = {}, {}, {}
            for k = 1, 30001 do
                samples[k] = math.sin(k * 0.01) / 2
                echoed[k] = samples[k] + 0.4 * (echoed[k - 12000] or 0)
                expected[k] = 1 - 2 / (math.exp(2 * 1.5 * echoed[k]) + 1)
            end
            expect.close(expected, filter(nil, samples), 0, 1e-6)
        end)

        check("reloads its script, and outlives one that is wrong, fails, lacks a kernel or never ends", function()
            local path = temp.path "effect.lua"
            local function effect(code, next_script)
                return ("return function(block) local f = io.open(%q, 'w'); f:write(%q); f:close(); %s end")
                    :format(path, next_script, code)
            end
            local script = effect("block:assign(block + 6)", "not Lua")
            for _, code in ipairs { -- from the last to the first
                "while true do end", "block:assign(gpuops.erf(block))", "block:assign(block * 5); error 'broken'",
                "block:assign(gpuops.abs(block - 4))", "block:assign(block * 2)",
            } do
                script = effect(code, script)
            end
            local ones = {}
            for k = 1, 7 * 1024 do
                ones[k] = 1
            end
            local samples, messages = filter(temp.write(path, script), ones)
            for block, value in ipairs { 2, 3, 1, 1, 1, 7, 7 } do
                assert.equal(value, samples[block * 1024], messages)
            end
            expect.contains(messages, "broken\nthe sound passes", "erf", "interrupted", "the effect stays as it was")
        end)
    end)

    check("stages under DESTDIR where lua5.4 looks, and is undone by make uninstall", function()
        local stage = temp.folder() .. "/with space"
        make("install", "DESTDIR=" .. stage)
        local search_path = run({ "lua5.4", "-E", "-e", "print(package.cpath)" }):gsub("%f[^;\0]/", stage .. "/")
        assert.truthy(package.searchpath("gpuops", search_path))
        expect.contains(temp.read(stage .. "/usr/local/lib/pkgconfig/gpuops.pc"), "prefix=/usr/local\n")
        expect.contains(table.concat(files_under(stage), "\n"), "share/gpuops/types/arrays.lua",
            "share/gpuops/types/gpuops/statistics/moments.lua", "share/doc/gpuops/docs/reference/command.md")
        local other = temp.write(stage .. "/usr/local/lib/libother.so", "")
        make("uninstall", "DESTDIR=" .. stage)
        assert.same({ other }, files_under(stage))
        assert.same({}, shell.lines { "find", stage, "-mindepth", "1", "-name", "*gpuops*" })
    end)
end)

describe("the libraries", function()
    local function symbols(library, ...)
        local names = {}
        for name in run { "nm", "--portability", process.command:gsub("[^/]*$", library, 1), ... }
            :gmatch "([%w_]+)%S* %a[ \n]" do
            names[#names + 1] = name
        end
        table.sort(names)
        return names
    end

    check("export the header's functions and nothing else", function()
        local declared = {}
        for name in temp.read "src/gpuops.h":gmatch "\nGPUOPS_API [^(]-([%w_]+)%(" do
            declared[#declared + 1] = name
        end
        table.sort(declared)
        expect.contains(table.concat(declared, " "), "luaopen_gpuops")
        assert.same(declared, symbols("libgpuops.so", "--dynamic", "--defined-only"))
        assert.same(declared, symbols("libgpuops.a", "--extern-only", "--defined-only"))
    end)

    -- They import sigaction only to put back the handlers that NVRTC disturbs; hosts/process_spec checks that.
    check("import nothing that exits, prints to stdout or raises a signal", function()
        local imported = " " .. table.concat(symbols("libgpuops.so", "--dynamic", "--undefined-only"), " ") .. " "
        expect.contains(imported, " dlopen ")
        for name in ([[exit _exit _Exit quick_exit abort __assert_fail err errx raise signal sigset
            __sysv_signal stdout printf __printf_chk vprintf __vprintf_chk puts putchar]]):gmatch "%S+" do
            assert.is_nil(imported:find(" " .. name .. " ", 1, true), name)
        end
        assert.equal("src/backend/cuda/nvrtc_signals.c\n",
            process.output(process.run { "grep", "-rlw", "--exclude-dir=cli", "sigaction", "src" }))
    end)
end)

describe("the rockspec", function()
    local ROCKSPEC = "gpuops-scm-1.rockspec"
    local repository

    -- The working tree as a repository, since what is under test may not be committed.
    local function committed_tree()
        if not repository then
            repository = temp.folder() .. "/gpuops"
            lfs.mkdir(repository)
            run({ "cp", "-R", ROCKSPEC, "Makefile", "LICENSE", "docs", "lua", "src", "tools", "types", repository },
                {}, process.root)
            run({ "git", "init", "-q" }, {}, repository)
            run({ "git", "add", "." }, {}, repository)
            run({ "git", "-c", "user.name=spec", "-c", "user.email=", "-c", "commit.gpgsign=false",
                "commit", "-qm", "Copy" }, {}, repository)
        end
        return repository
    end

    local function luarocks(tree, cwd, ...)
        return run({ "luarocks", "--lua-version", "5.4", "--tree", tree, ... }, { MAKEFLAGS = "-j2" }, cwd)
    end

    check("packs into a rock that installs, with the editor's types", function()
        local tree = temp.folder()
        luarocks(tree, committed_tree(), "make", "--pack-binary-rock", ROCKSPEC, "CFLAGS=-O0")
        local rock = shell.first_line { "find", committed_tree(), "-name", "gpuops-scm-1.*.rock" }
        luarocks(tree, nil, "install", rock)
        assert.equal(JOB_OUTPUT, job_in_stock_lua(tree))
        expect.contains(table.concat(files_under(tree), "\n"), "scm-1/build/rock/types/arrays.lua")
    end)

    check("builds from a local git URL", function()
        local tree = temp.folder()
        local text = temp.read(ROCKSPEC):gsub('url = "[^"]*"', 'url = "git+file://' .. committed_tree() .. '"')
        luarocks(tree, nil, "install", temp.file(text, ROCKSPEC), "CFLAGS=-O0")
        assert.equal(JOB_OUTPUT, job_in_stock_lua(tree))
    end)
end)
