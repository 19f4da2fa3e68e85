-- Records what a release offers and writes, for release_spec.lua to hold later versions to. Run it
-- once, from this project's root, with the command that was built in the release's own tree:
--
--   RELEASE/build/gpuops spec/release/record.lua RELEASE
local gpu = require "gpuops"
local contents = require "spec.release.contents"
local draws = require "spec.release.draws"
local lfs = require "lfs"
local names = require "spec.release.names"
local temp = require "spec.support.temp"

local tree = assert(arg[1], "name the release's tree")
local header = temp.read(tree .. "/src/gpuops.h")
local folder = ("spec/release/%s/"):format(header:match 'GPUOPS_VERSION "(.-)"')
assert(lfs.mkdir(folder))

temp.write(folder .. "gpuops.h", header)
temp.write(folder .. "names.txt", names(tree .. "/build/gpuops", temp.read(tree .. "/docs/reference/reference.md")))
gpu.save(folder .. "draws.npz", draws(), { compressed = true })

local arrays = {}
for name, array in pairs(contents.arrays) do
    arrays[name] = gpu.array(array[1], array[2])
end
gpu.save(folder .. "stored.npz", arrays)
gpu.save(folder .. "compressed.npz", arrays, { compressed = true })
for _, name in ipairs(contents.alone) do
    gpu.save(folder .. name .. ".npy", arrays[name])
end
for name, sheet in pairs(contents.tables) do
    gpu.write_csv(folder .. name, gpu.array(sheet[1], sheet[2]), sheet[3])
end
for name, picture in pairs(contents.pictures) do
    gpu.imwrite(folder .. name, gpu.array(picture[1], picture[2]))
end
