local expect = require "spec.support.expect"
local gpu = require "gpuops"
local process = require "spec.support.process"
local python = require "spec.support.python"
local temp = require "spec.support.temp"

local NAN = gpu.nan

local function read(text, options)
    return gpu.read_csv(temp.file(text), options)
end

local function check(text, options, rows, names)
    local matrix, found = read(text, options)
    expect.close(rows, matrix, 0)
    assert.same(names, found)
end

local function refuse(text, options, ...)
    expect.error(function() read(text, options) end, "csv_spec.lua", "read_csv", ...)
end

local function written(array, options)
    local path = temp.path "a.csv"
    gpu.write_csv(path, array, options)
    return temp.read(path)
end

-- The number of rows that the command reads, and its warnings.
local function read_in_command(text, options)
    local result = process.lua(("io.write(#gpuops.read_csv(..., %s))"):format(options), { args = { temp.file(text) } })
    return process.output(result), result.stderr
end

describe("read_csv", function()
    local rows = { { 1.5, -2 }, { 1234.25, 4 } }

    for form, text in pairs {
        commas = "a,b\n1.5,-2\n1234.25,4\n",
        ["semicolons and decimal commas"] = "a;b\n1,5;-2\n1.234,25;4\n",
        ["semicolons and points"] = "a;b\n1.5;-2\n1234.25;4",
        tabs = "a\tb\n1,5\t-2\n1 234,25\t4\n",
        ["aligned columns"] = "    a   b\n  1.5  -2 \n1234.25\t 4\n",
        ["a byte-order mark and CRLF"] = "\u{feff}a,b\r\n1.5,-2\r\n1234.25,4\r\n",
        ["CR and padding"] = "a, b\r1.5 , \u{2212}2\r1.23425D+03,\u{a0}+4.\r",
        quotes = '"a","b"\n"1.5","-2"\n"1,234.25", "4" \n',
        comments = "# by hand; twice\na,b\n1.5,-2 # cold, wet\n  # more\n1234.25,4#\n",
        ["a title"] = "Run 7, second try\n\nOperator: none\na,b\n1.5,-2\n1234.25,4\n",
        ["a spreadsheet's margins"] = ",Trial,,\n,,,\n,a,b,\n,1.5,-2,\n,,,\n,1234.25,4,\n\n",
        ["R's write.table"] = '"a" "b"\n"1" 1.5 -2\n"2" 1234.25 4\n',
        ["R's row names"] = '"a";"b"\n"Mazda RX4";1,5;-2\n"Valiant";1234,25;4\n',
        ["R's rows without quotes"] = "a\tb\n1\t1.5\t-2\n2\t1234.25\t4\n",
        ["R's rows with a comma after each cell"] = "a, b,\n1, 1.5, -2,\n2, 1234.25, 4,\n",
        units = "a,b\n[m],[s]\n1.5,-2\n1234.25,4\n",
        ["Excel's hint"] = "sep=:\na:b\n1.5:-2\n1234.25:4\n",
        ["numpy.savetxt's header"] = "# a,b\n1.5,-2\n1234.25,4\n",
        ["UTF-16"] = "\xff\xfe" .. ("a\tb\r\n1.5\t-2\r\n1234.25\t4\r\n"):gsub(".", "%0\0"),
    } do
        it("reads " .. form, function() check(text, nil, rows, { "a", "b" }) end)
    end

    it("tells R's header, which has no name over the row names, from a title", function()
        local quoted, bare = '"a" "b"\n"1" 5 NA\n"7" 6 8\n', "a b\n1 5 7\n2 6 8\n"
        check(quoted, { usecols = { "b", 1 } }, { { NAN, 1 }, { 8, 7 } }, { "b", "" })
        check('"x"\n"1" 5\n"2" 6\n', nil, { { 5 }, { 6 } }, { "x" })
        refuse(bare, nil, "line 1", "as R writes", "{header = true}", "{skip_rows = 1}")
        check(bare, { header = true }, { { 5, 7 }, { 6, 8 } }, { "a", "b" })
        check(bare, { skip_rows = 1 }, { { 1, 5, 7 }, { 2, 6, 8 } })
        check("Results\n1,5\n2,6.5\n", nil, { { 1, 5 }, { 2, 6.5 } })
        refuse("a,b\n4,5,7\n9,6,8\n", { header = true }, "line 2", "3 cells")
    end)

    it("keeps R's names beside escaped quotes, empty names and columns of text", function()
        check('"size 5\\"" "v"\n"1" 5 1\n"2" 6 2\n', nil, { { 5, 1 }, { 6, 2 } }, { 'size 5"', "v" })
        check('"" "b" ""\n"1" 1 2 3\n', nil, { { 1, 2, 3 } }, { "", "b", "" })
        check('"s" "v"\n"1" "5\\" pipe" 1\n"2" "dir\\" 2\n', { usecols = "v" }, { { 1 }, { 2 } }, { "v" })
        check('"s" "v"\n"1" "x" 1\n"2" NA 2\n"3" NA 3\n', { usecols = "v" }, { { 1 }, { 2 }, { 3 } }, { "v" })
        check('"Run","7"\n\n"id","a","b"\n"x",1,2\n', { usecols = "b" }, { { 2 } }, { "b" })
        check('"a" "b"\n', nil, {}, { "a", "b" })
    end)

    it("skips or keeps rows of blank cells, and warns unless it is told which", function()
        local text, blank = "a,b\n1,2\n,\n\n3,4\n,\n", { NAN, NAN }
        check(text, { blank_rows = "skip" }, { { 1, 2 }, { 3, 4 } }, { "a", "b" })
        check(text, { blank_rows = "keep" }, { { 1, 2 }, blank, { 3, 4 }, blank }, { "a", "b" })
        check("\t\n1\t2\n", { blank_rows = "keep" }, { blank, { 1, 2 } })
        check("a\n1\n\n2\n\n", { blank_rows = "keep" }, { { 1 }, { NAN }, { 2 } }, { "a" })
        refuse(text, { blank_rows = "keep", dtype = "int8" }, "line 3", "missing")
        refuse(text, { blank_rows = "drop" }, '"keep" or "skip"')
        local rows_read, warning = read_in_command(text)
        assert.equal("2", rows_read)
        expect.contains(warning, "warning", "read_csv", "line 3", "2 such", 'blank_rows = "keep"', '"skip"')
        assert.same({ "2", "" }, { read_in_command(text, '{ blank_rows = "skip" }') })
        assert.same({ "2", "" }, { read_in_command "a,b\n\n1,2\n\n3,4\n\n" })
        assert.same({ "3", "" }, { read_in_command(written { blank, { 1, 2 }, blank }) })
    end)

    it("converts from an encoding, and warns of names that need one", function()
        local text = "caf\xe9,\x80\n1,2\n"
        check(text, { encoding = "windows-1252" }, { { 1, 2 } }, { "café", "€" })
        check(("a,b\n1,2\n"):gsub(".", "%0\0"), { encoding = "UTF-16LE" }, { { 1, 2 } }, { "a", "b" })
        expect.contains(select(2, read_in_command(text)), "warning", "not UTF-8", "encoding =")
        assert.same({ "1", "" }, { read_in_command "café,€\n1,2\n" })
        refuse(text, { usecols = "café" }, "no column is named", "encoding =")
        refuse(text, { encoding = "UTF-8" }, "not valid UTF-8, at byte 4")
        refuse(text, { encoding = "klingon" }, "'klingon'")
        refuse(text, { encoding = "" }, "encoding must be")
    end)

    it("keeps a first name that begins as a byte-order mark does", function()
        check(written({ { 1 } }, { names = { "\u{feff}a" } }), nil, { { 1 } }, { "\u{feff}a" })
    end)

    it("reads tables with no header, one column, one row or none", function()
        check("1.5 -2\n1234.25 4\n", nil, rows, nil)
        check("Run 5 of 9\n1.5,-2\n1234.25,4\n", nil, rows, nil)
        check('Sales in 2024\nv\n1\n""\n2\n', nil, { { 1 }, { NAN }, { 2 } }, { "v" })
        check("1,2", nil, { { 1, 2 } }, nil)
        assert.equal("{0, 2}", tostring(read("a;b\n").shape))
    end)

    it("gives NaN for what is missing", function()
        check("a,b,c\n#N/A,,1\nNA,-inf,\n", nil, { { NAN, NAN, 1 }, { NAN, -gpu.inf, NAN } },
            { "a", "b", "c" })
    end)

    it("keeps awkward names", function()
        check(',"x,\n""y""",Item #\n0,1,2\n', nil, { { 0, 1, 2 } }, { "", 'x,\n"y"', "Item #" })
        check("#,a,b\n1,2,3\n", nil, { { 1, 2, 3 } }, { "", "a", "b" })
        check(written(rows, { names = { "a,b", "2" } }), nil, rows, { "a,b", "2" })
    end)

    it("picks columns beside text", function()
        local text = 'city,area,size\n"Lund, SE",1,2\nNew York,3,4\n'
        refuse(text, nil, "line 2, column 1 ('city')", "'Lund, SE'", "usecols")
        check(text, { usecols = { -1, "area" } }, { { 2, 1 }, { 4, 3 } }, { "size", "area" })
        check("x,1\ny,2\n", { usecols = 2 }, { { 1 }, { 2 } }, nil)
        refuse(text, { usecols = { "Area" } }, "'Area'", "'city', 'area', 'size'")
        refuse(text, { usecols = { 0 } }, "count from 1 to 3")
        refuse("a,a\n1,2\n", { usecols = "a" }, "several")
    end)

    it("asks for the option that settles an ambiguity", function()
        refuse("a\tb\n7\t1,234\n", nil, "line 2, column 2", "'1,234'", "decimal")
        check("7\t1,234\n", { decimal = "." }, { { 7, 1234 } })
        check("7\t1,234\n8\t0,5\n", nil, { { 7, 1.234 }, { 8, 0.5 } })
        refuse("7;1.234\n", nil, "line 1, column 2", "decimal")
        refuse("w\n1,5\n2,25\n", nil, "line 2", "decimal", "delimiter")
        check("w\n1,5\n2,25\n", { decimal = "," }, { { 1.5 }, { 2.25 } }, { "w" })
        refuse("a,b\nx,y\n1,2\n", nil, "lines 1 and 2", "skip_rows = 1")
        check("a,b\nx,y\n1,2\n", { skip_rows = 1 }, { { 1, 2 } }, { "x", "y" })
        refuse(",0,1\n0,5,6\n", nil, "line 1, column 1", "header = true")
        check(",0,1\n0,5,6\n", { header = true }, { { 0, 5, 6 } }, { "", "0", "1" })
        check(",0,15\n0,5,6\n", nil, { { NAN, 0, 15 }, { 0, 5, 6 } })
        refuse("id,2020,2021\n1,2,3\n", nil, "line 1, column 1", "header = true")
        check("id,2020\n1,2\n", { header = true }, { { 1, 2 } }, { "id", "2020" })
    end)

    it("drops no bad row in silence", function()
        refuse("a,b\n1,x\n3,4\n", nil, "line 2, column 2 ('b')", "'x'")
        refuse("a,b\r\n1,2\r\n\r\n#DIV/0!,4\r\n", nil, "line 4, column 1", "#DIV/0!")
        refuse("v\nabout 1\n2\n", nil, "lines 1 and 2")
        refuse("a,b\n1,2\n3\n", nil, "line 3, column 2", "1 cell", "line 1 has 2")
        refuse("a,b\n1,2\n3,4,5\n6,7\n", nil, "line 3, column 3")
        refuse("a;b\n1,5;2.5\n", nil, "line 2, column 2", "decimal")
        refuse('a,b\n1,2\n"3,4\n5,6\n', nil, "line 3, column 1")
        for _, cell in ipairs { "1e", "-", ".", "0x10", "1.2.3", "5%", "1 23", "--1" } do
            refuse("a,b\n1,2\n3," .. cell, nil, "line 3, column 2", cell)
        end
    end)

    it("refuses what is no table, and bad options", function()
        refuse("", nil, "empty")
        refuse("# only this\n", nil, "no table")
        refuse("PK\3\4\0\0", nil, "not a text file")
        refuse("1", { delimiter = "::" }, "one character")
        refuse("1", { dtype = "complex64" }, "complex64")
        refuse("1", { skiprows = 1 }, "skip_rows")
    end)

    it("reads integers exactly, and only those that fit", function()
        assert.same({ { math.maxinteger, math.mininteger, 1000 } },
            read("9223372036854775807,-9223372036854775808,1e3", { dtype = "int64" }):totable())
        refuse("1,300", { dtype = "uint8" }, "column 2", "300", "uint8")
        refuse("1,2.5", { dtype = "int32" }, "column 2", "2.5")
        refuse("1,,3", { dtype = "int32" }, "column 2", "missing")
    end)

    it("rounds as Python does", function()
        local path = temp.path "a.csv"
        python.run([[
            from decimal import Decimal
            rng = np.random.default_rng(1)
            numbers = rng.normal(size=20000) * 10.0 ** rng.integers(-30, 30, 20000)
            cells = [f"{x:.{digits}e}" for x, digits in zip(numbers, rng.integers(0, 24, 20000))]
            cells += [f"{(Decimal(x) + Decimal(np.nextafter(x, 0))) / 2:.18e}" for x in numbers]
            cells += "-0 5e-324 1e999 1e-999 9007199254740993 18446744073709551616".split()
            open(sys.argv[1], "w").write("\n".join(cells))
            np.save(sys.argv[1], [float(cell) for cell in cells])
        ]], path)
        assert.is_true(gpu.load(path .. ".npy"):tobytes() == gpu.read_csv(path):tobytes())
    end)
end)

describe("write_csv", function()
    it("writes short numbers from any layout", function()
        assert.equal("a,b\n0.1,nan\n2,-inf\n",
            written(gpu.array({ { 0.1, 2 }, { NAN, -gpu.inf } }, "float32").T, { names = { "a", "b" } }))
        assert.equal("1\n0\n", written { true, false })
        assert.equal("1,5;2\n", written({ { 1.5, 2 } }, { decimal = "," }))
        check(written({ { 1.234, 2 } }, { delimiter = ";" }), nil, { { 1.234, 2 } })
    end)

    it("gives NumPy every value back", function()
        local folder, dtypes = temp.folder(), { "float16", "float32", "float64", "int64", "uint64" }
        python.run([[
            for dtype in sys.argv[2:]:
                bits = np.frombuffer(np.random.default_rng(1).bytes(168_000), dtype)
                np.save(f"{sys.argv[1]}/{dtype}", bits.reshape(-1, 3))
        ]], folder, table.unpack(dtypes))
        for _, dtype in ipairs(dtypes) do
            gpu.write_csv(folder .. "/" .. dtype, gpu.load(("%s/%s.npy"):format(folder, dtype)))
        end
        assert.equal(("True\n"):rep(#dtypes), python.run([[
            for dtype in sys.argv[2:]:
                path = f"{sys.argv[1]}/{dtype}"
                back = np.loadtxt(path, dtype, delimiter=",")
                print(np.array_equal(back, np.load(path + ".npy"), equal_nan=True))
        ]], folder, table.unpack(dtypes)))
    end)

    it("keeps names as text, and reads them back", function()
        assert.equal("\"'=SUM(A1)\",'-x\n1,2\n", written({ { 1, 2 } }, { names = { "=SUM(A1)", "-x" } }))
        for _, names in ipairs {
            { "=1+1", "'@x" }, { "a,b", 'say "c"' }, { "2020", "2021" }, { "#", "a\nb" }, { "nan", "" },
        } do
            check(written({ { 1, 2 } }, { names = names }), nil, { { 1, 2 } }, names)
        end
    end)

    it("leaves the old file after an error", function()
        local path = temp.file "old"
        expect.error(function() gpu.write_csv(path, { { 1, 2 } }, { names = { "a" } }) end, "2 columns")
        expect.error(function() gpu.write_csv(path, gpu.zeros { 2, 2, 2 }) end, "{2, 2, 2}")
        expect.error(function() gpu.write_csv(path, { gpu.complex(1, 2) }) end, "complex128")
        assert.equal("old", temp.read(path))
    end)
end)

describe("a locale with a decimal comma", function()
    it("changes neither reading nor writing", function()
        local folder = temp.folder()
        local source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
        local characters = "<code_set_name> ANSI_X3.4-1968\nCHARMAP\n<U002C> \\x2c\n<U002E> \\x2e\nEND CHARMAP\n"
        process.run { "localedef", "-c", "-i", temp.file(source), "-f", temp.file(characters),
            folder .. "/comma" }
        local result = process.lua([[
            assert(os.setlocale("comma", "numeric") and ("%.1f"):format(1 / 2) == "0,5")
            gpuops.write_csv(..., (gpuops.read_csv(...)))
        ]], { env = { LOCPATH = folder }, args = { temp.write(folder .. "/a", "1.5,2.5e-100") } })
        process.output(result)
        assert.equal("1.5,2.5e-100\n", temp.read(folder .. "/a"))
    end)
end)
