local hosts = require "spec.support.hosts"
local process = require "spec.support.process"
local temp = require "spec.support.temp"

describe("a damaged binary from the kernel cache", function()
    it("is never read beyond its end", function()
        local program = temp.path "damaged_binary"
        process.output(hosts.compile("cc", { "-D_GNU_SOURCE", "-o", program, "spec/native/damaged_binary.c",
            "src/backend/elf.c", "src/backend/cuda/image.c", "src/base/status.c", "src/base/text.c" }))
        assert.equal([[
header.e_type: 'table' holds bytes
header.e_shoff:
header.e_shstrndx:
sections[SYMBOLS].sh_offset:
sections[SYMBOLS].sh_size: 'table' holds bytes
sections[SYMBOLS].sh_link: '' holds bytes
symbol.st_name: '' holds bytes
symbol.st_value: 'table' holds nothing
symbol.st_size: 'table' holds nothing
empty: the compiler gave it no symbol
]], process.output(process.run { program }))
    end)
end)
