-- Gives the key of each object that has a label or may have, with its time or -1. It gives nothing while the
-- labels can't be believed, or if an owner has too many sessions.

local schema, rebuilding, objects, times, owners, dues = unpack(KEYS)
local kind, value, most = unpack(ARGV)
if redis.call('GET', schema) or redis.call('GET', rebuilding) then return false end

local matches = {}
local function add(key, time)
  if redis.call('HGET', objects, key) then
    matches[#matches + 1] = { key, time }
  else
    -- Version 1.0 leaves the labels of what it removes. A user who may only read leaves them too.
    redis.pcall('ZREM', owners, key)
    redis.pcall('ZREM', dues, key)
  end
end

if kind == 'owner' then
  local owned = redis.call('ZRANGEBYSCORE', owners, value, value, 'LIMIT', 0, most)
  if #owned == tonumber(most) then return false end
  for _, info in ipairs(owned) do
    for _, key in ipairs({ info, (string.gsub(info, '[^/]+$', 'events.jsonl')) }) do
      local time = redis.call('ZSCORE', times, key)
      if time or key == info then add(key, time or 0) end
    end
  end
else
  for _, key in ipairs(redis.call('ZRANGEBYSCORE', dues, 0, value)) do add(key, -1) end
end
for _, info in ipairs(redis.call('ZRANGEBYSCORE', owners, -1, -1)) do add(info, -1) end
return matches
