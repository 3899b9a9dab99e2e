-- Takes a key and two bounds for each read. Gives each object's ID, generation, length and bytes, or nothing.

local reads = {}
while at < #ARGV do
  local object = find(take())
  local first = tonumber(take())
  local last = tonumber(take())
  if object then
    if first < 0 then first, last = math.max(object.len - last, 0), object.len end
    last = math.min(last, object.len)
    need(object, first, last)
  end
  reads[#reads + 1] = { object = object, first = first, last = last }
end
if #undeclared > 0 then return { undeclared, {} } end

local slices = {}
for index, read in ipairs(reads) do
  local object, first, parts = read.object, read.first, {}
  while object and first < read.last do
    local key, start = chunk(object, first)
    parts[#parts + 1] = redis.call('GETRANGE', key, first - start, math.min(read.last - start, CHUNK) - 1)
    first = start + CHUNK
  end
  slices[index] = object and { object.id, object.generation, object.len, table.concat(parts) } or false
end
return { {}, slices }
