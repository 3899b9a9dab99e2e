-- The start of both scripts. An object is a field of one hash, and its bytes are strings of one size:
-- a single string ends at 512 MB. Generations stay text, since Lua's numbers have only 53 bits.
--
-- A script may touch only the keys that it was given, and the keys of chunks depend on what is stored.
-- So it first works out which it needs. If any is undeclared, it names those and does nothing else.

local CHUNK = 262144
local objects = KEYS[1]
local chunk_prefix = ARGV[1]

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
  return chunk_prefix .. object.id .. ':' .. index, index * CHUNK
end

local is_declared, undeclared = {}, {}
for _, key in ipairs(KEYS) do is_declared[key] = true end

-- Notes that the script will touch an object's bytes from `first` up to `last`.
local function need(object, first, last)
  while first < last do
    local key, start = chunk(object, first)
    if not is_declared[key] then undeclared[#undeclared + 1] = key end
    first = start + CHUNK
  end
end
