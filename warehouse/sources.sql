-- Sources, their feeds and their raw downloads.

-- name: source_memory
SELECT memory FROM sources WHERE source = $source;

-- name: record_fetch
INSERT INTO sources VALUES ($source, $kind, $moment, if($error IS NULL, $moment, NULL), $error, $memory)
ON CONFLICT DO UPDATE SET
    kind = excluded.kind,
    checked_at = excluded.checked_at,
    succeeded_at = coalesce(excluded.succeeded_at, succeeded_at),
    error = excluded.error,
    memory = coalesce(excluded.memory, memory);

-- name: forget_read
-- The next run reads the source in full, even if it has not changed.
UPDATE sources SET memory = NULL WHERE source = $source;

-- name: drop_other_sources
DELETE FROM sources WHERE NOT list_contains($names, source);

-- name: source_freshness
FROM source_freshness ORDER BY source;

-- name: stored_feeds
SELECT feed_id, source, label, frequency, title, unit, tax_basis, is_cumulative, code, specification, category,
    material, supplier, series, role, lag_days, priority
FROM feeds ORDER BY feed_id;

-- name: fed_series
SELECT DISTINCT series FROM feeds;

-- name: feed_sizes
SELECT feed_id, count(*) FROM live_observations GROUP BY feed_id;

-- name: replace_feeds
INSERT INTO priorities
SELECT feed_id, given.priority, if(feeds.priority IS NULL, '-infinity'::TIMESTAMP, $moment)
FROM given LEFT JOIN feeds USING (feed_id) WHERE given.priority IS DISTINCT FROM feeds.priority;
DELETE FROM feeds;
INSERT INTO feeds BY NAME SELECT * FROM given;

-- name: record_downloads
INSERT INTO downloads
SELECT DISTINCT sha256, $run_id, $source, address FROM given ANTI JOIN downloads USING (sha256, address);

-- name: quote_downloads
-- Each download that added nothing but quotes, with the next from its address, if that came after a run and added more.
WITH stored AS (
    SELECT run_id, source, bool_and(is_reading) AS is_quotes
    FROM loads JOIN observations USING (load_id) GROUP BY ALL
)
SELECT sha256, lead(sha256) OVER later AS successor
FROM downloads JOIN stored USING (run_id, source)
WINDOW later AS (PARTITION BY source, address ORDER BY run_id)
QUALIFY is_quotes AND lead(run_id) OVER later > greatest(run_id, $since);

-- name: forget_downloads
DELETE FROM downloads WHERE sha256 IN (SELECT unnest($names::VARCHAR[]));

-- name: expire_downloads
-- A download that added observations is their evidence, and stays for good.
DELETE FROM downloads
WHERE run_id IN (SELECT run_id FROM runs WHERE acted_at < $before)
    AND NOT EXISTS (FROM loads WHERE loads.run_id = downloads.run_id AND loads.source = downloads.source);
SELECT DISTINCT sha256 FROM downloads;

-- name: source_memories
SELECT source, memory FROM sources;
