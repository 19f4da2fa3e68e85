-- Rewrites an entry's outermost `local` declarations as assignments to globals, so that they last
-- beyond the entry. Those that are to be closed stay as they are.

-- Only there is the text so far a whole chunk; and in a comment, anything could follow.
local function is_outermost(before)
    return load(before) and not load(before .. " =")
end

-- Returns what replaces the declaration that follows `local`, and the text after that.
local function rewrite(text)
    if text:find "^%s*function%f[^%w_]" then
        return ";", text
    end
    local names, rest = "", text
    repeat
        local name, comma
        name, rest = rest:match "^(%s*[%w_]*)(.*)"
        comma, rest = rest:gsub("^%s*<%s*const%s*>", ""):match "^(%s*,?)(.*)"
        names = names .. name .. comma
    until not comma:find ","
    if rest:find "^<" or names:find "%f[%w_]_ENV%f[^%w_]" then
        return "local", text
    end
    return ";" .. names .. (rest:find "^=" and "" or "= nil;"), rest
end

return function(entry)
    local done, rest = "", entry
    for _ in entry:gmatch "%f[%w_]local%f[^%w_]" do
        local before, after = rest:match "^(.-)%f[%w_]local%f[^%w_](.*)"
        local replacement = "local"
        done, rest = done .. before, after
        if is_outermost(done) then
            replacement, rest = rewrite(after)
        end
        done = done .. replacement
    end
    return load(done .. rest) and done .. rest or entry
end
