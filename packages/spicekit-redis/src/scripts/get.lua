-- KEYS: versions, index, entry. ARGV: group, a new generation.
-- Gives the cache's generation, the group's last invalidation, and the entry.
local versions = redis.pcall('HMGET', KEYS[1], 'generation', ARGV[1])
if not versions[1] then
  redis.call('UNLINK', KEYS[1])
  redis.call('HSET', KEYS[1], 'generation', ARGV[2])
  return {ARGV[2], '', ''}
end
local entry = redis.pcall('GET', KEYS[3])
return {versions[1], versions[2] or '', type(entry) == 'string' and entry or ''}
