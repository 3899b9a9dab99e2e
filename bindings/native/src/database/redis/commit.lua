-- Redis can't undo a script. It refuses one that is out of memory or read-only at its first write
-- alone, so whatever can fail comes no later than that.

local keys, times, owners, dues, fairness = unpack(KEYS, 2, 6)
local channel = take()
local announcement = take()
local fresh = take()
local adds = take() == '1'
local holder = take()
local term = take()

local present_holder = redis.call('GET', fairness)
if present_holder and present_holder ~= holder then return { {}, { 'busy', {} } } end

for _ = 1, tonumber(take()) do
  local object = find(take())
  if (object and string.format('%s %d', object.generation, object.len) or '') ~= take() then
    redis.call('SET', fairness, holder, 'PX', term)
    return { {}, { 'conflict', {} } }
  end
end

local steps = {}
while at < #ARGV do
  local step = {}
  for _, field in ipairs({ 'key', 'time', 'owner', 'due', 'action', 'from', 'keep', 'bytes' }) do step[field] = take() end
  step.keep, step.old, step.inside = tonumber(step.keep), find(step.key), {}
  if step.old then need(step.old, step.keep, step.old.len) end
  if step.action == 'remove' then
    step.inside = redis.call('ZRANGEBYLEX', keys, '(' .. step.key .. '/', '(' .. step.key .. '0')
    for _, inner in ipairs(step.inside) do
      local object = find(inner)
      if object then need(object, 0, object.len) end
    end
  elseif step.action ~= 'rename' then
    -- A replaced object keeps its ID, so that its readers go on declaring the right keys.
    step.id = step.old and step.old.id or fresh .. '.' .. (#steps + 1)
    need(step, step.keep, step.keep + #step.bytes)
  end
  steps[#steps + 1] = step
end
if #undeclared > 0 then return { undeclared, { '', {} } } end

-- This changes nothing, but a full server refuses it. It must still take a removal.
if adds then redis.call('SET', fairness, holder, 'PX', term, 'XX') end

local function cut(object, keep)
  local key, start = chunk(object, keep)
  if start < keep then
    redis.call('SET', key, redis.call('GETRANGE', key, 0, keep - start - 1))
    start = start + CHUNK
  end
  for offset = start, object.len - 1, CHUNK do
    redis.call('DEL', (chunk(object, offset)))
  end
  object.generation, object.len = fresh, keep
end

local function extend(object, bytes)
  local written = 0
  while written < #bytes do
    local key, start = chunk(object, object.len)
    local piece = string.sub(bytes, written + 1, written + start + CHUNK - object.len)
    redis.call('APPEND', key, piece)
    written, object.len = written + #piece, object.len + #piece
  end
end

local function forget(key)
  redis.call('HDEL', objects, key)
  for _, index in ipairs({ keys, times, owners, dues }) do redis.call('ZREM', index, key) end
end

local function remove(key)
  local object = find(key)
  if object then
    cut(object, 0)
    forget(key)
  end
end

local written = {}
for index, step in ipairs(steps) do
  local key, object = step.key, nil
  if step.action ~= 'extend' then remove(key) end
  if step.action == 'remove' then
    for _, inner in ipairs(step.inside) do remove(inner) end
  elseif step.action == 'rename' then
    object = find(step.from)
    object.generation = fresh
    forget(step.from)
  else
    object = step.action == 'extend' and step.old or { id = step.id, generation = fresh, len = 0 }
    if step.keep < object.len then cut(object, step.keep) end
    extend(object, step.bytes)
  end
  if object then
    local stored = string.format('%s %s %d', object.id, object.generation, object.len)
    if redis.call('HSET', objects, key, stored) == 1 then redis.call('ZADD', keys, 0, key) end
    if step.time ~= '' then redis.call('ZADD', times, step.time, key) end
    if step.owner ~= '' then redis.call('ZADD', owners, step.owner, key) end
    if step.due ~= '' then redis.call('ZADD', dues, step.due, key) end
  end
  written[index] = object and { object.id, object.generation, object.len } or false
end

if present_holder then redis.call('DEL', fairness) end
-- A user may have no right to the channel. Followers then look every second.
redis.pcall('PUBLISH', channel, announcement)
return { {}, { 'applied', written } }
