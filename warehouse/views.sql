-- Views over the stored tables. They are made anew for each connection, so they need no migration.

-- name: create_versions
CREATE TEMP VIEW live_observations AS
SELECT * FROM observations ANTI JOIN retractions USING (observation_id);

-- What each feed says today.
CREATE TEMP VIEW latest_observations AS
SELECT * FROM live_observations
QUALIFY row_number() OVER (
    PARTITION BY feed_id, period, is_reading ORDER BY available_at DESC, observation_id DESC
) = 1;

-- The observations on their series' terms, less those of a feed that waits for its factor.
CREATE TEMP VIEW joined_observations AS
SELECT observations.* REPLACE (
    value / coalesce(divisor, 1) AS value, quantity * if(is_tax_only, 1, coalesce(divisor, 1)) AS quantity
)
FROM observations LEFT JOIN joins USING (feed_id) WHERE divisor IS NOT NULL OR question IS NULL;

-- The values that are held back: those that were not stored, and those that cannot yet be joined to their series.
CREATE TEMP VIEW held_back AS
FROM held
UNION ALL BY NAME
SELECT feed_id, period, value, is_provisional, 'join' AS kind, question AS reason
FROM live_observations JOIN joins USING (feed_id) WHERE divisor IS NULL
QUALIFY row_number() OVER (PARTITION BY feed_id, period ORDER BY observation_id DESC) = 1;

CREATE TEMP VIEW derived_versions AS
SELECT *, lead(available_at) OVER (PARTITION BY kind, series, period ORDER BY run_id, available_at, rowid) AS withdrawn_at
FROM derived;

-- Every value that a series' period has had. Of those alive at a moment, the highest rank counts, and then
-- the newest. A source's value outranks a spliced one, that a carried one, and that a filled one.
-- The mean of a month's
-- quotes outranks the one value that the same source gave for it before it had several.
CREATE TEMP VIEW versions AS
SELECT
    series, period, value,
    if(is_provisional, 'provisional', 'final') AS status,
    if(is_rescaled, 'rebased', NULL) AS method,
    greatest(observations.available_at, since) AS available_at, least(retracted_at, until) AS withdrawn_at,
    2 * ranks.priority AS rank, observation_id AS position
FROM joined_observations AS observations JOIN feeds USING (feed_id) LEFT JOIN retractions USING (observation_id)
JOIN (SELECT *, lead(since) OVER (PARTITION BY feed_id ORDER BY rowid) AS until FROM priorities) AS ranks USING (feed_id)
WHERE NOT is_reading AND coalesce(greatest(observations.available_at, since) < least(retracted_at, until), true)
UNION ALL
SELECT
    series, period, value, status, method, available_at, withdrawn_at,
    CASE kind WHEN 'average' THEN 2 * priority + 1 WHEN 'material' THEN -3000000 WHEN 'splice' THEN -4000000
        WHEN 'carry' THEN -4500000 ELSE -5000000 END,
    run_id
FROM derived_versions
LEFT JOIN (SELECT series, max(priority) AS priority FROM feeds WHERE frequency = 'day' GROUP BY series) USING (series)
WHERE value IS NOT NULL;

CREATE TEMP VIEW source_freshness AS
SELECT source, kind, checked_at, succeeded_at, changed_at, last_period, coalesce(series_count, 0) AS series_count, error
FROM sources
LEFT JOIN (SELECT source, max(acted_at) AS changed_at FROM loads JOIN runs USING (run_id) GROUP BY source) USING (source)
LEFT JOIN (
    SELECT feeds.source, max(last_period) AS last_period, count(DISTINCT series) AS series_count
    FROM feeds JOIN catalog USING (series) GROUP BY ALL
) USING (source);

-- name: create_forecast_record
-- Every published forecast, carried to today's base, with the actual once there is one.
CREATE TEMP VIEW forecast_record AS
WITH factors AS (
    SELECT made.series, made.run_id, product(factor) AS factor
    FROM (SELECT DISTINCT series, run_id FROM forecasts) AS made
    JOIN catalog USING (series)
    JOIN rebases ON rebases.feed_id = catalog.feed_id AND rebases.run_id > made.run_id
    GROUP BY ALL
)
SELECT
    series, run_id, acted_at AS published_at, origin, horizon, period,
    COLUMNS('^(last_price|p\d\d)$') * coalesce(factor, 1),
    coalesce(factor, 1) AS rebase_factor,
    run_id = min(run_id) OVER (PARTITION BY series, origin) AS is_scored,
    actual
FROM forecasts
JOIN (SELECT run_id, acted_at FROM runs) USING (run_id)
LEFT JOIN factors USING (series, run_id)
LEFT JOIN (
    SELECT series, period, value AS actual FROM known_at('infinity') WHERE status IN ('final', 'provisional')
) USING (series, period);

-- A series is stale once its next period is overdue by 45 days, or by half a period if that is longer.
CREATE TEMP MACRO is_overdue(last_period, step, lag_days, moment) AS
last_period + to_months(2 * step) + to_days(lag_days + greatest(45, 15 * step)) < moment;
