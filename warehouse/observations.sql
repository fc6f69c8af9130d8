-- Storing observations, holding them back and withdrawing them.

-- name: stored_values
SELECT feed_id, period, value, available_at, is_provisional
FROM latest_observations JOIN feeds USING (feed_id)
WHERE source = $source AND is_reading = (frequency = 'day')
ORDER BY feed_id, period;

-- name: retracted_values
SELECT DISTINCT feed_id, period, value
FROM observations SEMI JOIN retractions USING (observation_id) JOIN feeds USING (feed_id)
WHERE source = $source;

-- name: append_observations
-- A value is dated by its release time, or on a series' first load by its period's end and its lag, or else now.
SET VARIABLE stored = (SELECT count(*) FROM observations);
SET VARIABLE load_id = (SELECT coalesce(max(load_id), 0) + 1 FROM loads);
INSERT INTO loads VALUES (getvariable('load_id'), $run_id, $source);
INSERT INTO observations BY NAME
SELECT feed_id, period, value, is_provisional, is_rescaled, is_reading,
    getvariable('stored') + position + 1 AS observation_id, getvariable('load_id') AS load_id,
    known_at IS NULL AND is_first AS is_estimated,
    least($moment, CASE
        WHEN known_at IS NOT NULL THEN greatest(known_at, period)
        WHEN is_first THEN last_day(period + into_last_month) + lag_days
    END) AS available_at
FROM given JOIN (
    SELECT feed_id, lag_days, frequency = 'day' AS is_reading,
        CASE frequency WHEN 'year' THEN 340 WHEN 'quarter' THEN 70 ELSE 0 END AS into_last_month
    FROM feeds
) USING (feed_id);

-- name: record_rebase
INSERT INTO rebases VALUES ($feed_id, $run_id, $factor);

-- name: waiting_periods
SELECT feed_id, period FROM (SELECT feed_id, period FROM held UNION SELECT feed_id, period FROM vanished)
JOIN feeds USING (feed_id) WHERE source = $source;

-- name: settle_periods
DELETE FROM held USING given WHERE held.feed_id = given.feed_id AND held.period = given.period;
DELETE FROM vanished USING given WHERE vanished.feed_id = given.feed_id AND vanished.period = given.period;

-- name: hold_values
INSERT INTO held BY NAME SELECT * FROM given;

-- name: record_vanished
INSERT INTO vanished BY NAME SELECT * FROM given ANTI JOIN vanished USING (feed_id, period);

-- name: held_values
SELECT series, source, frequency, held.* FROM held JOIN feeds USING (feed_id) ORDER BY series, period;

-- name: vanished_rows
-- A row that its source now gives under an alias has not vanished.
SELECT series, source, frequency, period FROM vanished JOIN feeds USING (feed_id)
ANTI JOIN (
    SELECT series, source, period FROM live_observations ANTI JOIN vanished USING (feed_id, period) JOIN feeds USING (feed_id)
) USING (series, source, period)
ORDER BY series, period;

-- name: retract_stored
INSERT INTO retractions
SELECT observation_id, $run_id, $moment, $reason
FROM live_observations AS live JOIN feeds USING (feed_id)
WHERE ($series IS NULL OR series = $series)
    AND ($first IS NULL OR period BETWEEN $first AND $last)
    AND ($load_id IS NULL OR load_id = $load_id)
    AND (NOT $only_vanished OR EXISTS (FROM vanished WHERE feed_id = live.feed_id AND period = live.period));
-- A rebase that came with a retracted load is undone.
INSERT INTO rebases
SELECT feed_id, $run_id, 1 / factor FROM rebases JOIN loads USING (run_id)
WHERE load_id = $load_id AND feed_id IN (
    SELECT feed_id FROM observations JOIN retractions USING (observation_id)
    WHERE retractions.run_id = $run_id AND load_id = $load_id AND $first IS NULL
);
DELETE FROM vanished
WHERE NOT EXISTS (FROM live_observations WHERE feed_id = vanished.feed_id AND period = vanished.period);
SELECT count(*) FROM retractions WHERE run_id = $run_id;

-- name: retract_held
-- Turning a held value down keeps it out, without an alert.
UPDATE held SET kind = 'retracted', reason = 'it was retracted: ' || $reason
WHERE kind <> 'retracted' AND feed_id IN (SELECT feed_id FROM feeds WHERE series = $series)
    AND ($first IS NULL OR period BETWEEN $first AND $last);

-- name: stored_loads
SELECT load_id, run_id, source, acted_at AS loaded_at, row_count
FROM loads JOIN runs USING (run_id)
JOIN (SELECT load_id, count(*) AS row_count FROM observations GROUP BY load_id) USING (load_id)
ORDER BY load_id;
