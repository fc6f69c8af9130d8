-- Alerts, their outbox, and what the checks read.

-- name: open_alerts
SELECT * FROM alerts WHERE resolved_at IS NULL
ORDER BY list_position(['critical', 'warning', 'info'], severity), run_id, kind, subject;

-- name: add_alerts
INSERT INTO alerts BY NAME SELECT *, $run_id AS run_id, $moment AS raised_at FROM given;

-- name: resolve_alerts
UPDATE alerts SET resolved_at = $moment WHERE list_contains($alert_ids, alert_id);

-- name: reword_alert
UPDATE alerts SET message = $message, affected = $affected WHERE alert_id = $alert_id;

-- name: add_deliveries
INSERT INTO outbox SELECT alert_id, destination, NULL FROM given ANTI JOIN outbox USING (alert_id, destination);

-- name: drop_destinations
DELETE FROM outbox WHERE delivered_at IS NULL AND NOT list_contains($kept::VARCHAR[], destination);

-- name: undelivered_alerts
-- What is still owed to someone, so that a destination whose address is corrected inherits it.
SELECT * FROM alerts WHERE alert_id IN (SELECT alert_id FROM outbox WHERE delivered_at IS NULL);

-- name: owed_alerts
SELECT alerts.*, title FROM outbox JOIN alerts USING (alert_id) LEFT JOIN catalog USING (series)
WHERE destination = $destination AND delivered_at IS NULL ORDER BY run_id, kind, subject;

-- name: record_delivery
UPDATE outbox SET delivered_at = $moment WHERE destination = $destination AND delivered_at IS NULL;

-- name: stale_series
SELECT series, source, step, last_period,
    is_overdue(last_period + to_months(greatest(12, 2 * step)), step, lag_days, $moment) AS is_discontinued,
    feed_id IN (
        SELECT feed_id FROM feeds WHERE supplier IS NOT NULL
        UNION SELECT feed_id FROM observations WHERE quantity > 0
    ) AS is_purchase
FROM catalog ANTI JOIN (FROM relations WHERE follows IS NOT NULL) USING (series)
WHERE is_overdue(last_period, step, lag_days, $moment) ORDER BY series;

-- name: changed_series
-- Series whose stored values have changed since a run.
SELECT series FROM observations JOIN loads USING (load_id) JOIN feeds USING (feed_id) WHERE run_id > $since
UNION SELECT series FROM retractions JOIN observations USING (observation_id) JOIN feeds USING (feed_id) WHERE run_id > $since
UNION SELECT series FROM derived WHERE run_id > $since;

-- name: large_revisions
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

-- name: recent_rebases
SELECT series, product(factor) AS factor FROM rebases JOIN feeds USING (feed_id) WHERE run_id > $since GROUP BY series;

-- name: likely_renames
-- A series that stopped, and one of the same source that starts there at a like level, or repeats its values.
WITH ends AS (
    SELECT series, source, step, unit, tax_basis, first_period, last_period, arg_min(value, period) AS first_value,
        arg_max(value, period) AS last_value, min(load_id) AS first_load, feed_id
    FROM catalog JOIN (SELECT feed_id, period, value, load_id FROM live_observations) USING (feed_id)
    WHERE feed_id NOT IN (SELECT feed_id FROM catalog WHERE material IS NOT NULL)  -- suppliers come and go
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
    UNION ALL
    -- The same name with another unit or tax basis in its brackets.
    SELECT old.series, new.series, 3, 0
    FROM stopped AS old
    JOIN ends AS new ON new.source = old.source AND split_part(new.series, '(', 1) = split_part(old.series, '(', 1)
    WHERE new.first_load > old.first_load AND (new.unit <> old.unit OR new.tax_basis <> old.tax_basis)
)
SELECT series, arg_max(new_name, likeness - distance) AS new_name FROM pairs GROUP BY series ORDER BY series;

-- name: actuals_with_forecasts
-- Each actual, with the last forecast that was published before it, if there was one. A forecast is read as a
-- change from its origin, so that a revised or corrected origin does not count against it. A spike that came
-- straight back is no actual, and a forecast that started from it says nothing about the next value.
WITH actuals AS (
    SELECT series, period, value AS actual FROM known_at('infinity')
    ANTI JOIN (FROM outliers WHERE kind = 'spike') USING (series, period)
    WHERE status IN ('final', 'provisional') AND value > 0 AND series IN (SELECT series FROM wanted)
),
in_hand AS (
    SELECT series, period, origin, horizon, last_price, p10, p50, p90
    FROM forecasts SEMI JOIN actuals USING (series, period)
    QUALIFY row_number() OVER (PARTITION BY series, period ORDER BY run_id DESC) = 1
),
restated AS (
    SELECT series, period, origin, horizon, COLUMNS('^p\d\d$') * start / last_price
    FROM in_hand JOIN (SELECT series, period AS origin, actual AS start FROM actuals) USING (series, origin)
)
SELECT series, period, epoch(restated.origin) AS origin, horizon::DOUBLE AS horizon, actual, p10, p50, p90,
    -- The newest arrival, and any other that no check has seen yet.
    coalesce(restated.origin >= least(judged, max(restated.origin) OVER (PARTITION BY series)), false) AS is_fresh
FROM actuals
LEFT JOIN restated USING (series, period)
LEFT JOIN (SELECT series, max(origin) AS judged FROM forecasts WHERE run_id <= $since GROUP BY series) USING (series)
WHERE series IN (SELECT series FROM restated)
ORDER BY series, period;

-- name: year_ahead_forecasts
-- The standing forecast a year ahead, or as far as it goes.
SELECT series, step, period, p50 FROM forecasts JOIN standing USING (series, run_id)
JOIN (SELECT series, step FROM catalog) USING (series)
WHERE horizon * step <= 12
QUALIFY row_number() OVER (PARTITION BY series ORDER BY horizon DESC) = 1;

-- name: forecast_moves
-- Beside it, the last forecast from an earlier origin, or else the first of all, for a period that both cover.
SELECT series, step, period, now.p50, earlier.p50 AS was
FROM (FROM forecast_record SEMI JOIN standing USING (series, run_id)) AS now
JOIN forecast_record AS earlier USING (series, period)
JOIN (SELECT series, step FROM catalog) USING (series)
WHERE now.horizon * step <= 12 AND earlier.run_id < now.run_id AND earlier.origin <= now.origin
QUALIFY row_number() OVER (
    PARTITION BY series ORDER BY if(earlier.origin < now.origin, earlier.run_id, -earlier.run_id) DESC, period DESC
) = 1;

-- name: watched_inputs
SELECT series, model, kind, term, value, period, y, low, high, note, step
FROM details JOIN (SELECT series, step FROM catalog) USING (series)
WHERE kind IN ('parting', 'input_range') ORDER BY series, model, kind, term, period;

-- name: model_failures
SELECT model, count(*) AS count, min(series) AS series, arg_min(reason, series) AS reason
FROM skips WHERE is_failure GROUP BY model ORDER BY model;

-- name: seen_ranges
FROM seen_ranges;

-- name: replace_seen_ranges
DELETE FROM seen_ranges;
INSERT INTO seen_ranges BY NAME FROM given;
