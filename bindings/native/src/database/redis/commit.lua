-- Redis can't undo a script. It refuses one that is out of memory or read-only at its first write
-- alone, so whatever can fail comes no later than that.

local keys, times = prefix .. ':keys', prefix .. ':times'
local channel = take()
local announcement = take()
local fresh = take()
local adds = take() == '1'
local turn = take()
local holder = take()
local term = take()

local turns_holder = redis.call('GET', turn)
if turns_holder and turns_holder ~= holder then return { 'busy', false } end

for _ = 1, tonumber(take()) do
  local object = find(take())
  if (object and string.format('%s %d', object.generation, object.len) or '') ~= take() then
    redis.call('SET', turn, holder, 'PX', term)
    return { 'conflict', false }
  end
end

-- A full server refuses this, and must still take a removal.
if adds then redis.call('SET', prefix .. ':schema', 1, 'NX') end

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
  redis.call('ZREM', keys, key)
  redis.call('ZREM', times, key)
end

local function remove(key)
  local object = find(key)
  if object then
    cut(object, 0)
    forget(key)
  end
end

local object
while at < #ARGV do
  local key = take()
  local time = take()
  local action = take()
  local from = take()
  local keep = tonumber(take())
  local bytes = take()

  if action ~= 'extend' then remove(key) end
  if action == 'remove' then
    for _, inner in ipairs(redis.call('ZRANGEBYLEX', keys, '(' .. key .. '/', '(' .. key .. '0')) do
      remove(inner)
    end
    object = nil
  elseif action == 'rename' then
    object = find(from)
    object.generation = fresh
    forget(from)
  else
    object = find(key) or { id = fresh .. '.' .. at, generation = fresh, len = 0 }
    if keep < object.len then cut(object, keep) end
    extend(object, bytes)
  end
  if object then
    local stored = string.format('%s %s %d', object.id, object.generation, object.len)
    if redis.call('HSET', objects, key, stored) == 1 then redis.call('ZADD', keys, 0, key) end
    if time ~= '' then redis.call('ZADD', times, time, key) end
  end
end

if turns_holder then redis.call('DEL', turn) end
-- A user may have no right to the channel. Followers then look every second.
redis.pcall('PUBLISH', channel, announcement)
return { 'applied', object and { object.generation, object.len } or false }
