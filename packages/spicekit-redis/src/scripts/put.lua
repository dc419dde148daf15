-- KEYS: versions, index, entry. ARGV: group, generation, last invalidation, value, milliseconds
-- to live, capacity.
local versions = redis.pcall('HMGET', KEYS[1], 'generation', ARGV[1])
if versions[1] ~= ARGV[2] or (versions[2] or '') ~= ARGV[3] then
  return
end
-- A full server refuses only the first write of a script, so that must be this one.
redis.call('SET', KEYS[3], ARGV[4], 'PX', ARGV[5])

if redis.call('TYPE', KEYS[2]).ok ~= 'zset' then
  redis.call('UNLINK', KEYS[2])
end
local now = redis.call('TIME')
redis.call('ZADD', KEYS[2], now[1] .. string.format('%06d', now[2]), KEYS[3])
redis.call('PEXPIRE', KEYS[2], ARGV[5])

-- A few at a time, so that a capacity that was lowered does not hold up the server.
local excess = math.min(redis.call('ZCARD', KEYS[2]) - tonumber(ARGV[6]), 16)
local stem = string.sub(KEYS[2], 1, -#'index' - 1)
for _ = 1, excess do
  local oldest = redis.call('ZPOPMIN', KEYS[2])[1]
  if string.sub(oldest, 1, #stem) == stem then
    redis.call('UNLINK', oldest)
  end
end
