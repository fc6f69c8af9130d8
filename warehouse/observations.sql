-- Storing observations, holding them back and withdrawing them.

-- name: stored_versions
-- A period's last row is the one that stands. To pick it here would take a second sort.
SELECT feed_id, period, value, available_at, is_provisional, quantity, is_rescaled
FROM live_observations JOIN feeds USING (feed_id)
WHERE source = $source AND is_reading = (frequency = 'day')
ORDER BY feed_id, period, available_at, observation_id;

-- name: earlier_versions
-- Every value that has stood, but for those that were accepted by mistake and then retracted.
SELECT feed_id, period, value
FROM observations JOIN feeds USING (feed_id)
WHERE source = $source AND NOT (
    observation_id IN (SELECT observation_id FROM retractions)
    AND load_id IN (SELECT load_id FROM loads JOIN runs USING (run_id) WHERE command = 'accept')
) AND observation_id NOT IN (SELECT observation_id FROM latest_observations);

-- name: unit_conversions
-- With the factor to the feed's measure and base of today.
SELECT feed_id, conversions.unit, conversions.tax_basis, factor * coalesce((
    SELECT product(factor) FROM rebases WHERE feed_id = conversions.feed_id AND run_id > conversions.run_id
), 1)
FROM conversions JOIN feeds USING (feed_id) WHERE source = $source ORDER BY run_id;

-- name: append_observations
-- A value is dated by its release time, or on a series' first load by its period's end and its lag, or else now.
SET VARIABLE stored = (SELECT count(*) FROM observations);
SET VARIABLE load_id = (SELECT coalesce(max(load_id), 0) + 1 FROM loads);
INSERT INTO loads (load_id, run_id, source) VALUES (getvariable('load_id'), $run_id, $source);
INSERT INTO observations BY NAME
SELECT feed_id, period, value, is_provisional, is_rescaled, is_reading, nullif(quantity, 0) AS quantity,
    getvariable('stored') + position + 1 AS observation_id, getvariable('load_id') AS load_id,
    known_at IS NULL AND is_first AS is_estimated,
    least($moment, CASE
        WHEN known_at IS NOT NULL THEN greatest(known_at, period)
        WHEN is_first AND is_reading THEN period + greatest(lag_days, 1)
        WHEN is_first THEN last_day(period + into_last_month) + lag_days
    END) AS available_at
FROM given JOIN (
    SELECT feed_id, lag_days, frequency = 'day' AS is_reading,
        CASE frequency WHEN 'year' THEN 340 WHEN 'quarter' THEN 70 ELSE 0 END AS into_last_month
    FROM feeds
) USING (feed_id);

-- name: retire_quotes
-- Once a feed gives a month's own value, its quotes of that month no longer count.
INSERT INTO retractions
SELECT observation_id, $run_id, $moment, 'the source now gives one value for the month'
FROM live_observations AS quote
WHERE is_reading AND list_contains($feed_ids, feed_id) AND EXISTS (
    FROM live_observations AS monthly
    WHERE NOT monthly.is_reading AND monthly.feed_id = quote.feed_id AND monthly.load_id > quote.load_id
        AND monthly.period = date_trunc('month', quote.period)
);

-- name: record_rebases
INSERT INTO rebases BY NAME SELECT *, $run_id AS run_id FROM given;

-- name: record_conversions
INSERT INTO conversions BY NAME SELECT *, $run_id AS run_id FROM given;

-- name: record_correction
UPDATE loads SET is_corrected = true WHERE source = $source AND NOT is_corrected;

-- name: held_of_source
SELECT held.*, NULL::TIMESTAMP AS known_at FROM held JOIN feeds USING (feed_id)
WHERE source = $source ORDER BY feed_id, period;

-- name: vanished_of_source
SELECT feed_id, list(period) FROM vanished JOIN feeds USING (feed_id) WHERE source = $source GROUP BY feed_id;

-- name: settle_periods
DELETE FROM held USING given WHERE held.feed_id = given.feed_id AND held.period = given.period;
DELETE FROM vanished USING given WHERE vanished.feed_id = given.feed_id AND vanished.period = given.period;

-- name: hold_values
INSERT INTO held BY NAME SELECT * EXCLUDE (known_at, is_rescaled) FROM given;

-- name: record_vanished
INSERT INTO vanished BY NAME SELECT * FROM given ANTI JOIN vanished USING (feed_id, period);

-- name: held_values
SELECT series, source, frequency, held_back.* FROM held_back JOIN feeds USING (feed_id) ORDER BY series, period;

-- name: vanished_rows
-- A row that its source now gives under an alias has not vanished.
SELECT series, source, frequency, period FROM vanished JOIN feeds USING (feed_id)
ANTI JOIN (
    SELECT series, source, period FROM live_observations ANTI JOIN vanished USING (feed_id, period) JOIN feeds USING (feed_id)
) USING (series, source, period)
ORDER BY series, period;

-- name: retract_values
-- Withdraws every version of what is named. What the source still says of it is held, so that it stays out.
CREATE OR REPLACE TEMP TABLE withdrawn AS
WITH ranked AS (
    SELECT *, row_number() OVER (
        PARTITION BY feed_id, period, is_reading ORDER BY available_at DESC, observation_id DESC
    ) = 1 AS was_standing
    FROM live_observations JOIN feeds USING (feed_id) WHERE $series IS NULL OR series = $series
)
SELECT *, EXISTS (FROM vanished WHERE feed_id = ranked.feed_id AND period = ranked.period) AS has_vanished
FROM ranked
WHERE ($first IS NULL OR period BETWEEN $first AND $last) AND ($load_id IS NULL OR load_id = $load_id)
    AND (has_vanished OR NOT $only_vanished);

INSERT INTO retractions SELECT observation_id, $run_id, $moment, $reason FROM withdrawn;

-- A rebase or conversion that came with a retracted load is undone, unless later loads have replaced its values.
CREATE OR REPLACE TEMP TABLE undone AS
SELECT feed_id, run_id, factor
FROM (SELECT feed_id, load_id FROM withdrawn GROUP BY ALL HAVING avg(was_standing::INTEGER) > 0.5)
JOIN loads USING (load_id) LEFT JOIN rebases USING (feed_id, run_id)
WHERE load_id = $load_id AND $first IS NULL AND NOT $only_vanished;
INSERT INTO rebases SELECT feed_id, $run_id, 1 / factor FROM undone WHERE factor IS NOT NULL;
UPDATE feeds SET unit = conversions.unit, tax_basis = conversions.tax_basis
FROM conversions JOIN undone USING (feed_id, run_id) WHERE conversions.feed_id = feeds.feed_id AND was_own;

INSERT INTO held BY NAME
SELECT feed_id, period, value, is_provisional, quantity, unit, tax_basis, factor,
    'retracted' AS kind, 'it was retracted: ' || $reason AS reason, $scope AS scope
FROM withdrawn JOIN loads USING (load_id) LEFT JOIN undone USING (feed_id) ANTI JOIN held USING (feed_id, period)
WHERE was_standing AND NOT (has_vanished OR is_rescaled OR is_corrected AND $load_id IS NOT NULL)
    AND is_reading = (frequency = 'day');

DELETE FROM vanished
WHERE NOT EXISTS (FROM live_observations WHERE feed_id = vanished.feed_id AND period = vanished.period);
-- The next run reads these sources in full, and brings back the values of an old load that were right.
UPDATE sources SET memory = NULL WHERE source IN (SELECT source FROM withdrawn);
SELECT count(*) FROM withdrawn;

-- name: retract_held
-- Turning a held value down keeps it out, without an alert. If its period has a stored value too, only that one
-- may have been meant, so the held one is judged anew when the source next corrects anything.
UPDATE held SET kind = 'retracted', reason = 'it was retracted: ' || $reason, scope = if(
    $scope = 'value' AND EXISTS (FROM live_observations WHERE feed_id = held.feed_id AND period = held.period),
    'load', $scope
)
WHERE kind <> 'retracted' AND feed_id IN (SELECT feed_id FROM feeds WHERE series = $series)
    AND ($first IS NULL OR period BETWEEN $first AND $last);

-- name: backdate_corrections
-- A replay that goes on after an `accept` or `retract` takes that decision as made on its own day.
SET VARIABLE corrections = (
    SELECT list(run_id) FROM runs WHERE command IN ('accept', 'retract') AND acted_at > $moment
);
UPDATE observations SET available_at = $moment
WHERE load_id IN (SELECT load_id FROM loads WHERE run_id IN getvariable('corrections'));
UPDATE retractions SET retracted_at = $moment WHERE run_id IN getvariable('corrections');
UPDATE derived SET available_at = least(available_at, $moment) WHERE run_id IN getvariable('corrections');
UPDATE runs SET acted_at = $moment WHERE run_id IN getvariable('corrections');

-- name: stored_loads
SELECT load_id, run_id, source, acted_at AS loaded_at, row_count
FROM loads JOIN runs USING (run_id)
JOIN (SELECT load_id, count(*) AS row_count FROM observations GROUP BY load_id) USING (load_id)
ORDER BY load_id;
