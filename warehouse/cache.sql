-- state/cache.sqlite. This file alone is SQLite's SQL.

-- name: create
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, version TEXT, used_on INTEGER, value BLOB);

-- name: expire
DELETE FROM entries WHERE version <> :version OR used_on < :today - :days;

-- name: get
SELECT value FROM entries WHERE key = :key;

-- name: touch
UPDATE entries SET used_on = :today WHERE key = :key AND used_on < :today;

-- name: put
INSERT OR REPLACE INTO entries VALUES (:key, :version, :today, :value);

-- name: delete
DELETE FROM entries WHERE key = :key;

-- name: keys
SELECT key FROM entries;
