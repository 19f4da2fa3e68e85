-- Turns lists of words into shell commands in which every word stays one literal word.
--
--   shell.quote(word), shell.join(words)
--   shell.first_line(words)    the first line that the command prints, or nil
--   shell.lines(words)         every line that it prints, as a list
local shell = {}

function shell.quote(word)
    return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

function shell.join(words)
    local quoted = {}
    for index, word in ipairs(words) do
        quoted[index] = shell.quote(word)
    end
    return table.concat(quoted, " ")
end

function shell.lines(words)
    local pipe <close> = assert(io.popen(shell.join(words)))
    local lines = {}
    for line in pipe:lines() do
        lines[#lines + 1] = line
    end
    return lines
end

function shell.first_line(words)
    return shell.lines(words)[1]
end

return shell
