-- The median of what `sample(1)` to `sample(count)` return. Of two in the middle, the lower.
return function(count, sample)
    local values = {}
    for index = 1, count do
        values[index] = sample(index)
    end
    table.sort(values)
    return values[(count + 1) // 2]
end
