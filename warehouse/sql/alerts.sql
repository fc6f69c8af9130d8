-- Alerts, their outbox, and what the checks read.

-- name: open
SELECT * FROM alerts WHERE resolved_at IS NULL
ORDER BY list_position(['critical', 'warning', 'info'], severity), run_id, kind, subject;

-- name: raise
INSERT INTO alerts BY NAME SELECT *, $run_id AS run_id, $moment AS raised_at FROM given;

-- name: resolve
UPDATE alerts SET resolved_at = $moment WHERE list_contains($alert_ids, alert_id);

-- name: enqueue
INSERT INTO outbox SELECT alert_id, destination, NULL FROM given ANTI JOIN outbox USING (alert_id, destination);

-- name: drop_destinations
DELETE FROM outbox WHERE delivered_at IS NULL AND NOT list_contains($kept::VARCHAR[], destination);

-- name: undelivered
-- What is owed to someone and has reached no one, as when a destination's address was wrong.
SELECT * FROM alerts
WHERE alert_id IN (SELECT alert_id FROM outbox GROUP BY alert_id HAVING count(delivered_at) = 0);

-- name: owed
SELECT alerts.*, title FROM outbox JOIN alerts USING (alert_id) LEFT JOIN catalog USING (series)
WHERE destination = $destination AND delivered_at IS NULL ORDER BY run_id, kind, subject;

-- name: delivered
UPDATE outbox SET delivered_at = $moment WHERE destination = $destination AND delivered_at IS NULL;

-- name: stale
SELECT series, source, step, last_period,
    is_overdue(last_period + to_months(greatest(12, 2 * step)), step, lag_days, $moment) AS is_discontinued
FROM catalog WHERE is_overdue(last_period, step, lag_days, $moment) ORDER BY series;

-- name: touched
-- Series whose stored values have changed since a run.
SELECT series FROM observations JOIN loads USING (load_id) JOIN feeds USING (feed_id) WHERE run_id > $since
UNION SELECT series FROM retractions JOIN observations USING (observation_id) JOIN feeds USING (feed_id) WHERE run_id > $since
UNION SELECT series FROM derived WHERE run_id > $since;

-- name: revisions
-- Each series' largest revision since a run. A first load's own vintages and a rebase are not revisions.
WITH recent AS (
    SELECT feed_id, period, arg_max(value, observation_id) AS value, min(load_id) AS load_id
    FROM live_observations JOIN loads USING (load_id)
    WHERE run_id > $since AND feed_id NOT IN (SELECT feed_id FROM rebases WHERE run_id > $since)
    GROUP BY ALL
),
earlier AS (
    SELECT feed_id, period, arg_max(value, observation_id) AS old
    FROM live_observations JOIN loads USING (load_id) SEMI JOIN recent USING (feed_id, period)
    WHERE run_id <= $since GROUP BY ALL
),
scales AS (
    SELECT feed_id, avg(abs(value)) AS scale, min(value) > 0 AND max(value) < 1000 * min(value) AS is_level
    FROM live_observations SEMI JOIN earlier USING (feed_id) GROUP BY feed_id
)
SELECT series, frequency, period, old, value, load_id, count(*) OVER (PARTITION BY series) AS count
FROM recent JOIN earlier USING (feed_id, period) JOIN scales USING (feed_id) JOIN feeds USING (feed_id)
WHERE abs(value - old) > $share * if(is_level AND role = 'price', abs(old), greatest(abs(old), scale))
QUALIFY row_number() OVER (PARTITION BY series ORDER BY abs(value - old) DESC, period) = 1;

-- name: rebases
SELECT series, product(factor) AS factor FROM rebases JOIN feeds USING (feed_id) WHERE run_id > $since GROUP BY series;

-- name: renames
-- A series that stopped, and one of the same source that starts there at a like level, or repeats its values.
WITH ends AS (
    SELECT series, source, step, first_period, last_period, arg_min(value, period) AS first_value,
        arg_max(value, period) AS last_value, min(load_id) AS first_load, feed_id
    FROM catalog JOIN (SELECT feed_id, period, value, load_id FROM live_observations) USING (feed_id)
    GROUP BY ALL
),
stopped AS (FROM ends QUALIFY last_period < max(last_period) OVER (PARTITION BY source, step)),
pairs AS (
    SELECT old.series, new.series AS new_name, jaro_winkler_similarity(old.series, new.series) AS likeness,
        abs(new.first_value / old.last_value - 1) AS distance
    FROM stopped AS old
    JOIN ends AS new ON new.source = old.source AND new.step = old.step
        AND new.first_period BETWEEN old.last_period AND old.last_period + to_months(2 * old.step)
        AND new.last_period > old.last_period AND new.series <> old.series
    WHERE distance < 0.25 AND (likeness > 0.7 OR new.first_load > old.first_load AND distance < 0.05)
    UNION ALL
    SELECT old.series, new.series, 2, 0
    FROM stopped AS old
    JOIN live_observations AS repeated ON repeated.period = old.last_period AND repeated.value = old.last_value
    JOIN ends AS new ON new.feed_id = repeated.feed_id AND new.source = old.source AND new.first_load > old.first_load
)
SELECT series, arg_max(new_name, likeness - distance) AS new_name FROM pairs GROUP BY series ORDER BY series;

-- name: track
-- Each actual with the first forecast from the last origin before it: what people really had in hand.
SELECT series, period, origin, horizon, actual, p10, p50, p90,
    period > coalesce(judged.origin_, period) AS is_new
FROM forecast_record
LEFT JOIN (SELECT series, max(origin) AS origin_ FROM forecasts WHERE run_id <= $since GROUP BY series) AS judged USING (series)
WHERE is_scored AND actual > 0 AND series IN (SELECT series FROM wanted)
QUALIFY row_number() OVER (PARTITION BY series, period ORDER BY horizon) = 1
ORDER BY series, period;

-- name: outlooks
-- The standing forecast a year ahead, and the one before it for the same period, or for its own last.
WITH now AS (
    SELECT series, run_id, period, p50, step FROM forecast_record JOIN standing USING (series, run_id)
    JOIN (SELECT series, step FROM catalog) USING (series)
    WHERE horizon * step <= 12
    QUALIFY row_number() OVER (PARTITION BY series ORDER BY horizon DESC) = 1
),
before AS (
    SELECT series, earlier.p50 AS was FROM now JOIN forecast_record AS earlier USING (series)
    WHERE earlier.run_id <= $since AND earlier.run_id < now.run_id AND earlier.period <= now.period
    QUALIFY row_number() OVER (PARTITION BY series ORDER BY earlier.run_id DESC, earlier.period DESC) = 1
)
SELECT series, step, period, p50, was, run_id > $since AS is_new FROM now LEFT JOIN before USING (series);

-- name: watched_details
SELECT series, model, kind, term, value, period, y, low, high, step
FROM details JOIN (SELECT series, step FROM catalog) USING (series)
WHERE kind IN ('parting', 'input_range') AND (value < low OR value > high)
ORDER BY series, period;

-- name: model_failures
SELECT model, count(*) AS count, min(series) AS series, arg_min(reason, series) AS reason
FROM skips WHERE is_failure GROUP BY model ORDER BY model;
