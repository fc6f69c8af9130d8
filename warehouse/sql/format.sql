-- The stored format's version: the number of migrations that have been applied.

-- name: read
CREATE TABLE IF NOT EXISTS format (version INTEGER NOT NULL);
SELECT coalesce(max(version), 0) FROM format;

-- name: write
INSERT INTO format VALUES ($version);
