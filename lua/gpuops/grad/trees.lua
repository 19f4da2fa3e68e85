-- Nested tables of arrays and numbers, as the functions of this folder take and give them.
local core = require "gpuops.core"
local values = require "gpuops.values"

local trees = {}

---Whether a value can have a gradient: a number, or an array or a typed scalar of floats or complex numbers.
---@param value any
---@return boolean
function trees.is_differentiable(value)
    if core.is_array(value) or core.is_scalar(value) then
        return values.is_inexact(value.dtype)
    end
    return type(value) == "number" or core.is_complex(value)
end

-- A shape is a table too.
local function is_branch(value)
    local metatable = type(value) == "table" and getmetatable(value)
    return type(value) == "table" and not (type(metatable) == "table" and rawget(metatable, "__name") == "gpuops.list")
end

local function precedes(a, b)
    if type(a) ~= type(b) then
        return type(a) < type(b)
    end
    return (type(a) == "number" or type(a) == "string") and a < b
end

---Where a tree's leaves are.
---@class gpuops.Outline
---@field leaf? integer Its number, if the tree is one leaf
---@field keys? any[] Otherwise, those of its branches that have leaves, in order
---@field branches? table<any, gpuops.Outline>

local function outline_of(tree, is_leaf, leaves, above)
    if is_leaf(tree) then
        leaves[#leaves + 1] = tree
        return { leaf = #leaves }
    elseif not is_branch(tree) then
        return nil
    elseif above[tree] then
        core.raise("a table of values holds itself")
    end
    local all_keys, keys, branches = {}, {}, {}
    for key in next, tree do
        all_keys[#all_keys + 1] = key
    end
    table.sort(all_keys, precedes)
    above[tree] = true
    for _, key in ipairs(all_keys) do
        branches[key] = outline_of(rawget(tree, key), is_leaf, leaves, above)
        keys[#keys + 1] = branches[key] and key or nil
    end
    above[tree] = nil
    return next(branches) and { keys = keys, branches = branches } or nil
end

---The leaves of a tree, in an order that depends on its keys alone, and where they are.
---@param tree any
---@param is_leaf? fun(value: any): boolean by default, `is_differentiable`
---@return any[]
---@return gpuops.Outline?
function trees.flatten(tree, is_leaf)
    local leaves = {}
    return leaves, outline_of(tree, is_leaf or trees.is_differentiable, leaves, {})
end

---A tree of other leaves. Given the original, its other values and its metatables are carried over.
---@param outline? gpuops.Outline
---@param leaves any[]
---@param original? any
---@return any
function trees.build(outline, leaves, original)
    if not outline then
        return original
    elseif outline.leaf then
        return leaves[outline.leaf]
    end
    local tree = {}
    for key, value in next, original or {} do
        tree[key] = value
    end
    for key, branch in pairs(outline.branches) do
        tree[key] = trees.build(branch, leaves, tree[key])
    end
    local metatable = getmetatable(original)
    return type(metatable) == "table" and setmetatable(tree, metatable) or tree
end

local function gather(outline, tree, leaves, what)
    if outline.leaf then
        leaves[outline.leaf] = tree
    elseif type(tree) == "table" then
        for key, branch in pairs(outline.branches) do
            gather(branch, rawget(tree, key), leaves, what)
        end
    elseif tree ~= nil then
        core.raise("%s must be nested as its value is, but has %s in place of a table", what, core.describe(tree))
    end
    return leaves
end

---What another tree has in the places of the leaves; nil where it has nothing.
---@param outline? gpuops.Outline
---@param tree any
---@param what string
---@return any[]
function trees.leaves_at(outline, tree, what)
    return outline and gather(outline, tree, {}, what) or {}
end

return trees
