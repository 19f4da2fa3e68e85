-- GPT-2's tokenizer. Text is cut into words, each word into bytes, and neighbours are then merged in the
-- order that merges.txt lists. Token ids count from 1 here, so each is the published one plus 1.

-- The files spell each byte as a printable character: itself, or else the next free one from 256.
local spellings, bytes, unprintable = {}, {}, 0
for byte = 0, 255 do
    local is_printable = byte > 32 and byte < 127 or byte > 160 and byte ~= 173
    local spelling = utf8.char(is_printable and byte or 256 + unprintable)
    spellings[string.char(byte)], bytes[spelling] = spelling, string.char(byte)
    unprintable = unprintable + (is_printable and 0 or 1)
end

-- Lua has no tables of Unicode, so beyond ASCII all but these ranges count as letters: "s" for spaces, "n" for
-- numbers and "p" for the rest. The first range that holds a character decides. A rare character in a wrong
-- class changes only where its neighbours may merge.
local RANGES = {
    { "s", 0x85 }, { "s", 0xA0 }, { "s", 0x2000, 0x200A }, { "s", 0x2028, 0x2029 }, { "s", 0x202F }, { "s", 0x3000 },
    { "l", 0xAA }, { "l", 0xB5 }, { "l", 0xBA }, { "l", 0x3005, 0x3006 },
    { "n", 0xB2, 0xB3 }, { "n", 0xB9 }, { "n", 0xBC, 0xBE }, { "n", 0x660, 0x669 }, { "n", 0x966, 0x96F },
    { "n", 0x2070, 0x2079 }, { "n", 0x2080, 0x2089 }, { "n", 0x2150, 0x2189 }, { "n", 0x2460, 0x249B },
    { "n", 0xFF10, 0xFF19 },
    { "p", 0x80, 0xBF }, { "p", 0xD7 }, { "p", 0xF7 }, { "p", 0x300, 0x36F }, { "p", 0x591, 0x5C7 },
    { "p", 0x600, 0x61F }, { "p", 0x64B, 0x66D }, { "p", 0x93A, 0x94F }, { "p", 0x964, 0x965 },
    { "p", 0x2000, 0x2BFF }, { "p", 0x3000, 0x303F }, { "p", 0x30FB }, { "p", 0xE000, 0xF8FF },
    { "p", 0xFE00, 0xFE6F }, { "p", 0xFEFF, 0xFF20 }, { "p", 0xFFE0, 0xFFFF }, { "p", 0x1F000, 0x1FAFF },
}

local function class_of(code)
    if code < 128 then
        local character = string.char(code)
        return character:find "%a" and "l" or character:find "%d" and "n" or character:find "%s" and "s" or "p"
    end
    for _, range in ipairs(RANGES) do
        if code >= range[2] and code <= range[#range] then
            return range[1]
        end
    end
    return "l"
end

-- A letter for each byte: the class of its character, or "_" for a plain space.
local function classes_of(text)
    return (text:gsub(utf8.charpattern, function(character)
        return character == " " and "_" or class_of(utf8.codepoint(character)):rep(#character)
    end))
end

local ENDINGS = { "^'[stmd]", "^'[rv]e", "^'ll" }

-- Where the word that starts at `first` ends. A word takes the one space before it.
local function word_end(text, classes, first)
    for _, ending in ipairs(ENDINGS) do
        local _, last = text:find(ending, first)
        if last then
            return last
        end
    end
    local class = classes:match("^_?([lnp])", first)
    local _, last = classes:find(class and "^_?" .. class .. "+" or "^[s_]+", first)
    if class or last == #text then
        return last
    end
    local last_space = utf8.offset(text, 0, last)
    return last_space > first and last_space - 1 or last
end

local function merged(word, ranks)
    local pieces = {}
    for character in word:gmatch "." do
        pieces[#pieces + 1] = spellings[character]
    end
    while true do
        local best, at = math.huge, nil
        for k = 1, #pieces - 1 do
            local rank = ranks[pieces[k] .. " " .. pieces[k + 1]] or math.huge
            best, at = math.min(rank, best), rank < best and k or at
        end
        if not at then
            return pieces
        end
        pieces[at] = pieces[at] .. table.remove(pieces, at + 1)
    end
end

local function read(path)
    local file <close> = assert(io.open(path, "rb"))
    return file:read "a"
end

-- vocab.json is one object of strings and integers. Escaped quotes are set aside while the strings are found.
local function read_vocabulary(path)
    local ids, tokens = {}, {}
    for token, id in read(path):gsub("\\([\\\"])", { ["\\"] = "\1", ['"'] = "\2" }):gmatch '"([^"]*)":%s*(%d+)' do
        if token:find "[\\\1\2]" then
            token = token:gsub("\\u(%x%x%x%x)", function(digits) return utf8.char(tonumber(digits, 16)) end)
                :gsub(".", { ["\1"] = "\\", ["\2"] = '"' })
        end
        ids[token], tokens[id + 1] = id + 1, token
    end
    return ids, tokens
end

---Gives `encode`, from UTF-8 text to a list of ids, and `decode`, from one id to its bytes.
---@param folder string
---@return fun(text: string): integer[]
---@return fun(id: integer): string
return function(folder)
    local ids, tokens = read_vocabulary(folder .. "/vocab.json")
    local ranks, count = {}, 0
    for pair in read(folder .. "/merges.txt"):gmatch "[^\r\n]+" do
        count, ranks[pair] = count + 1, count
    end
    local function encode(text)
        assert(utf8.len(text), "the text is not UTF-8")
        local classes, list, first = classes_of(text), {}, 1
        while first <= #text do
            local last = word_end(text, classes, first)
            for _, piece in ipairs(merged(text:sub(first, last), ranks)) do
                list[#list + 1] = ids[piece]
            end
            first = last + 1
        end
        return list
    end
    return encode, function(id) return ((tokens[id] or ""):gsub(utf8.charpattern, bytes)) end
end
