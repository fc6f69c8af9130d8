-- Sources, their feeds and their raw downloads.

-- name: memory
SELECT memory FROM sources WHERE source = $source;

-- name: record
INSERT INTO sources VALUES ($source, $kind, $moment, if($error IS NULL, $moment, NULL), $error, $memory)
ON CONFLICT DO UPDATE SET
    kind = excluded.kind,
    checked_at = excluded.checked_at,
    succeeded_at = coalesce(excluded.succeeded_at, succeeded_at),
    error = excluded.error,
    memory = coalesce(excluded.memory, memory);

-- name: drop_others
DELETE FROM sources WHERE NOT list_contains($names, source);

-- name: freshness
SELECT source, kind, checked_at, succeeded_at, changed_at, last_period, coalesce(series_count, 0) AS series_count, error
FROM sources
LEFT JOIN (SELECT source, max(acted_at) AS changed_at FROM loads JOIN runs USING (run_id) GROUP BY source) USING (source)
LEFT JOIN (
    SELECT feeds.source, max(last_period) AS last_period, count(DISTINCT series) AS series_count
    FROM feeds JOIN catalog USING (series) GROUP BY ALL
) USING (source)
ORDER BY source;

-- name: feeds
SELECT * FROM feeds ORDER BY feed_id;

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

-- name: expire_downloads
-- A download that added observations is their evidence, and stays for good.
DELETE FROM downloads
WHERE run_id IN (SELECT run_id FROM runs WHERE acted_at < $before)
    AND NOT EXISTS (FROM loads WHERE loads.run_id = downloads.run_id AND loads.source = downloads.source);
SELECT DISTINCT sha256 FROM downloads;
