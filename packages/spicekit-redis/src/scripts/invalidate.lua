-- KEYS: versions, index, entry. ARGV: group, a new token.
-- A full server refuses only the first write of a script, and never refuses this one.
redis.call('UNLINK', KEYS[3])
-- These fail on a key of another type, from which nothing is served or stored.
redis.pcall('ZREM', KEYS[2], KEYS[3])
redis.pcall('HSET', KEYS[1], ARGV[1], ARGV[2])
