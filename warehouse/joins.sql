-- Series that several feeds write, through `aliases` or sources with a `priority`.

-- name: joined_feeds
-- The first of a series' feeds sets its unit: the one that bears its name, or else the oldest.
-- A factor that a person gave holds between two feeds, and follows each one's later rebases and conversions.
WITH writers AS (
    SELECT feed_id, quantile_disc(value, 0.1) AS low, quantile_disc(value, 0.9) AS high FROM live_observations
    SEMI JOIN (SELECT feed_id FROM feeds QUALIFY count(*) OVER (PARTITION BY series) > 1) USING (feed_id)
    GROUP BY feed_id
),
ranked AS (
    SELECT *, first(feed_id) OVER (PARTITION BY series ORDER BY label <> series, feed_id) AS first_id
    FROM feeds JOIN writers USING (feed_id)
),
told AS (
    SELECT feed_id, first_id, factor * coalesce((
        SELECT product(if(rebases.feed_id = given.feed_id, rebases.factor, 1 / rebases.factor)) FROM rebases
        WHERE rebases.feed_id IN (given.feed_id, given.first_id) AND rebases.run_id > given.run_id
    ), 1) AS told_factor
    FROM join_factors AS given QUALIFY row_number() OVER (PARTITION BY feed_id, first_id ORDER BY run_id DESC) = 1
)
SELECT series, feed_id, first_id, source, label, role, unit, tax_basis, low, high, told_factor
FROM ranked LEFT JOIN told USING (feed_id, first_id) ORDER BY series, label <> series, feed_id;

-- name: replace_joins
DELETE FROM joins;
INSERT INTO joins BY NAME FROM given;

-- name: record_join_factor
-- For a feed that waits for one, or else to correct the last. Other feeds that wait are asked about in turn.
INSERT INTO join_factors
SELECT feed_id, first_id, $factor, $run_id FROM joins JOIN feeds USING (feed_id)
WHERE series = $series AND question IS NOT NULL ORDER BY divisor IS NOT NULL, feed_id LIMIT 1;

SELECT series, source, frequency, period, value FROM latest_observations JOIN feeds USING (feed_id)
WHERE feed_id IN (SELECT feed_id FROM join_factors WHERE run_id = $run_id) ORDER BY period;
