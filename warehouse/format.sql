-- The stored format's version: the number of migrations that have been applied.

-- name: stored_format
CREATE TABLE IF NOT EXISTS format (version INTEGER NOT NULL);
SELECT coalesce(max(version), 0) FROM format;

-- name: record_format
INSERT INTO format VALUES ($version);
