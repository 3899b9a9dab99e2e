-- Takes a key and two bounds for each read. Gives a generation, a length and the bytes, or nothing.

local slices = {}
while at < #ARGV do
  local object = find(take())
  local first = tonumber(take())
  local last = tonumber(take())
  if object then
    if first < 0 then first, last = math.max(object.len - last, 0), object.len end
    last = math.min(last, object.len)
    local parts = {}
    while first < last do
      local key, start = chunk(object, first)
      parts[#parts + 1] = redis.call('GETRANGE', key, first - start, math.min(last - start, CHUNK) - 1)
      first = start + CHUNK
    end
    slices[#slices + 1] = { object.generation, object.len, table.concat(parts) }
  else
    slices[#slices + 1] = false
  end
end
return slices
