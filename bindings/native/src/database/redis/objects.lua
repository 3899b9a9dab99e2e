-- The start of both scripts. An object is a field of one hash, and its bytes are strings of one size:
-- a single string ends at 512 MB. Generations stay text, since Lua's numbers have only 53 bits.

local CHUNK = 262144
local prefix = ARGV[1]
local objects = prefix .. ':objects'

local at = 1
local function take()
  at = at + 1
  return ARGV[at]
end

local function find(key)
  local stored = redis.call('HGET', objects, key)
  if not stored then return nil end
  local id, generation, len = string.match(stored, '^(%S+) (%S+) (%d+)$')
  return { id = id, generation = generation, len = tonumber(len) }
end

-- The key of the chunk that holds a byte, and the offset at which that chunk starts.
local function chunk(object, offset)
  local index = math.floor(offset / CHUNK)
  return prefix .. ':chunk:' .. object.id .. ':' .. index, index * CHUNK
end
