-- The stored format's version: the number of migrations that have been applied.

-- name: stored_format
CREATE TABLE IF NOT EXISTS format (version INTEGER NOT NULL);
SELECT coalesce(max(version), 0) FROM format;

-- name: record_format
INSERT INTO format VALUES ($version);

-- name: bytes_in_use
SELECT used_blocks * block_size FROM pragma_database_size() WHERE database_name = current_database();
