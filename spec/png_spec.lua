local expect = require "spec.support.expect"
local gpu = require "gpuops"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

-- Pillow neither writes nor keeps 16-bit colour, so such files are put together here.
local BY_HAND = [[
import struct, zlib
def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
def write(width, height, depth, colour, lines, interlaced=0):
    header = struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced)
    open(sys.argv[1], "wb").write(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header)
        + chunk(b"gAMA", struct.pack(">I", 20000))
        + chunk(b"IDAT", zlib.compress(b"".join(b"\0" + line for line in lines))) + chunk(b"IEND", b""))
]]

local function by_hand(call)
    local path = temp.path "a.png"
    python.run(BY_HAND .. call, path)
    return path
end

local function written(array, options)
    local path = temp.path "a.png"
    gpu.imwrite(path, array, options)
    return gpu.imread(path)
end

describe("PNG files", function()
    it("go from Pillow and back", function()
        local folder = temp.folder()
        local cases = [[
from PIL import Image
rng = np.random.default_rng(1)
cases = [rng.integers(0, 256, (5, 7) + channels, "u1") for channels in [(), (2,), (3,), (4,)] ]
cases = {f"{sys.argv[1]}/{number}": case for number, case
         in enumerate(cases + [rng.integers(0, 65536, (5, 7), "u2")], 1)}
]]
        python.run(cases .. [[
for path, case in cases.items():
    Image.fromarray(case).save(path + ".png")
    np.save(path, case)]], folder)
        for number = 1, 5 do
            local path = folder .. "/" .. number
            local image, expected = gpu.imread(path .. ".png"), gpu.load(path .. ".npy")
            assert.equal(expected.dtype, image.dtype)
            assert.same(expected:totable(), image:totable())
            gpu.imwrite(path .. ".png", image:flip(1))
        end
        assert.equal(("True\n"):rep(5), python.run(cases .. [[
for path, case in cases.items():
    print(np.array_equal(Image.open(path + ".png"), case[::-1]))]], folder))
    end)

    it("give a transparent colour as alpha when asked to", function()
        local folder = temp.folder()
        python.run([[
from PIL import Image
Image.fromarray(np.array([ [5, 9] ], "u1")).save(sys.argv[1] + "/grey.png", transparency=9)
Image.fromarray(np.array([ [5, 900] ], "u2")).save(sys.argv[1] + "/deep.png", transparency=900)
Image.fromarray(np.array([ [True, False] ])).save(sys.argv[1] + "/bits.png", transparency=0)
colours = Image.fromarray(np.array([ [ [1, 2, 3], [1, 2, 4] ] ], "u1"))
colours.save(sys.argv[1] + "/rgb.png", transparency=(1, 2, 3))
colours.save(sys.argv[1] + "/opaque.png")
Image.fromarray(np.array([ [ [1, 2, 3, 4] ] ], "u1")).save(sys.argv[1] + "/rgba.png")]], folder)
        for name, row in pairs {
            grey = { { 5, 255 }, { 9, 0 } },
            deep = { { 5, 65535 }, { 900, 0 } },
            bits = { { 255, 255 }, { 0, 0 } },
            rgb = { { 1, 2, 3, 0 }, { 1, 2, 4, 255 } },
            opaque = { { 1, 2, 3, 255 }, { 1, 2, 4, 255 } },
            rgba = { { 1, 2, 3, 4 } },
        } do
            assert.same({ row }, gpu.imread(("%s/%s.png"):format(folder, name), { alpha = true }):totable())
        end
        assert.same({ { 5, 9 } }, gpu.imread(folder .. "/grey.png"):totable())
    end)

    it("have their palettes looked up", function()
        local opaque, clear = temp.path "a.png", temp.path "b.png"
        python.run([[
            from PIL import Image
            image = Image.frombytes("P", (2, 1), bytes([1, 0]))
            image.putpalette([1, 2, 3, 40, 50, 60])
            image.save(sys.argv[1])
            image.save(sys.argv[2], transparency=0)
        ]], opaque, clear)
        assert.same({ { { 40, 50, 60 }, { 1, 2, 3 } } }, gpu.imread(opaque):totable())
        assert.same({ { { 40, 50, 60, 255 }, { 1, 2, 3, 0 } } }, gpu.imread(clear):totable())
    end)

    it("keep 16-bit colour, whatever gamma they declare", function()
        local image = gpu.imread(by_hand [[write(1, 1, 16, 6, [struct.pack(">4H", 1, 258, 60000, 9)])]])
        assert.same({ { { 1, 258, 60000, 9 } } }, image:totable())
        assert.same(image:totable(), written(image):totable())
    end)

    it("may be interlaced, or have two bits a sample", function()
        local interlaced = by_hand [[write(2, 2, 8, 0, [b"\1", b"\2", b"\3\4"], 1)]]
        assert.same({ { 1, 2 }, { 3, 4 } }, gpu.imread(interlaced):totable())
        local packed = by_hand [[write(4, 1, 2, 0, [bytes([0b00011011])])]]
        assert.same({ { 0, 85, 170, 255 } }, gpu.imread(packed):totable())
    end)

    it("are refused when damaged or of another format", function()
        local good = temp.read(by_hand [[write(2, 1, 8, 0, [b"ab"])]])
        for cause, path in pairs {
            ["cannot hold 900000 by 900000"] = by_hand [[write(900000, 900000, 16, 6, [b"ab"])]],
            ["Not enough image data"] = by_hand [[write(2, 50, 8, 0, [b"ab"])]],
            truncated = temp.file(good:sub(1, -20)),
            CRC = temp.file(good:sub(1, 19) .. "\3" .. good:sub(21)),
            JPEG = temp.file "\xff\xd8\xff\xe0",
            ["not a PNG"] = temp.file "text",
            empty = temp.file "",
        } do
            expect.error(function() gpu.imread(path) end, "imread", path, cause)
        end
    end)
end)

describe("imwrite", function()
    it("scales other dtypes to 8 bits", function()
        expect.close({ { 0, 51, 128, 0 } }, written { { 0, 0.2, 0.5, gpu.nan } })
        expect.close({ { 0, 85, 255, 255 } }, written { { -1, 0, 2, gpu.inf } })
        expect.close({ { 7, 200 } }, written { { 7, 200 } })
        expect.close({ { 255, 0 } }, written { { true, false } })
        expect.close({ { 0, 51, 255 } }, written({ { 5.0, 12, 30 } }, { vmin = 10, vmax = 20 }))
    end)

    it("spreads a colour map over the finite values", function()
        expect.close({ { { 68, 1, 84 }, { 253, 231, 37 }, { 0, 0, 0 } } },
            written({ { 5, 9, gpu.nan } }, { colormap = "viridis" }))
        local stops = { { 0, 0, 0 }, { 100, 0, 200 }, { 100, 50, 0 } }
        expect.close({ { stops[1], { 50, 0, 100 }, { 100, 25, 100 }, stops[3] } },
            written({ { 0.0, 1, 3, 4 } }, { colormap = stops }))
        expect.close({ { stops[2] } }, written({ { 3.0 } }, { colormap = stops }))
    end)

    it("says what it cannot write", function()
        expect.error(function() written { 1, 2 } end, "png_spec.lua", "imwrite", "{2}")
        expect.error(function() written(gpu.zeros { 3, 8, 8 }) end, "channels", "{3, 8, 8}")
        expect.error(function() written(gpu.zeros({ 0, 2 }, "uint8")) end, "{0, 2}")
        expect.error(function() written(gpu.zeros({ 2, 2 }, "complex64")) end, "complex64")
        expect.error(function() written({ { 1 } }, { colormap = "virdis" }) end, "viridis")
        expect.error(function() written({ { 1 } }, { vmin = 2, vmax = 1 }) end, "vmin")
        expect.error(function() gpu.imwrite(temp.path "a.JPG", { { 1 } }) end, "a.JPG", "only PNG")
        expect.error(function() gpu.imwrite("/dev/full", { { 1 } }) end, "No space left")
    end)
end)
