-- As-of reads. The warehouse, its in-memory copy and the snapshot each have a `versions` for these to read.

-- name: define_known_at
CREATE MACRO known_at(moment) AS TABLE
SELECT series, period, value, status, method, available_at
FROM versions
WHERE available_at <= CAST(moment AS TIMESTAMP)
    AND (withdrawn_at IS NULL OR withdrawn_at > CAST(moment AS TIMESTAMP))
QUALIFY row_number() OVER (
    PARTITION BY series, period ORDER BY rank DESC, available_at DESC, position DESC
) = 1;

-- name: versions_for_models
-- Models fill gaps for themselves at each moment, and never see an unfinished month.
-- Where a person accepted other values for most of a series, the old ones were a mistake and not an early edition.
-- Such a series is seen as a first load is: with today's values, each from the day that its period was first out.
WITH accepted AS (
    SELECT feed_id, load_id, period FROM live_observations
    WHERE NOT is_rescaled AND load_id IN (SELECT load_id FROM loads JOIN runs USING (run_id) WHERE command = 'accept')
),
replaced AS (
    SELECT feed_id
    FROM (SELECT DISTINCT feed_id, load_id FROM accepted)
    JOIN (SELECT feed_id, period, load_id AS earlier FROM observations) USING (feed_id)
    LEFT JOIN accepted USING (feed_id, load_id, period)
    WHERE earlier < load_id GROUP BY feed_id, load_id HAVING count(accepted.period) > count(*) / 2
),
today AS (
    SELECT series, period, arg_max(value, (rank, available_at, position)) AS corrected
    FROM versions SEMI JOIN (SELECT series FROM replaced JOIN feeds USING (feed_id)) USING (series)
    WHERE withdrawn_at IS NULL GROUP BY ALL
)
SELECT versions.* REPLACE (coalesce(corrected, value) AS value)
FROM versions LEFT JOIN today USING (series, period) WHERE status IN ('final', 'provisional');

-- name: copy_versions
CREATE TABLE versions AS SELECT * FROM given;

-- name: values_at
SELECT series, period, value, available_at FROM known_at($moment) ORDER BY series, period;

-- name: first_available
-- When a period first came out. For a period that no series has, the next one stands in.
SELECT min(available_at) FROM versions
WHERE period >= $period AND series IN (SELECT unnest($names::VARCHAR[]))
GROUP BY period ORDER BY period LIMIT 1;

-- name: quote_versions
-- Every version of every quote. Of a day's versions that are alive at a moment, the last in this order counts.
-- Format 1 dated a first load's quotes from the end of their month, so those dates are worked out anew.
-- A ten-day price is named by its first day, and cannot be known before its last.
SELECT
    series, period, value,
    CASE
        WHEN NOT is_estimated THEN available_at
        WHEN bool_and(day(period) IN (1, 11, 21)) OVER (PARTITION BY feed_id)
            THEN greatest(least(available_at, period + lag_days), if(day(period) = 21, last_day(period) + 1, period + 10))
        ELSE least(available_at, period + greatest(lag_days, 1))
    END AS available_at,
    retracted_at AS withdrawn_at
FROM joined_observations AS observations JOIN feeds USING (feed_id) LEFT JOIN retractions USING (observation_id)
WHERE is_reading
ORDER BY series, period, priority, observations.available_at, observation_id;
