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
SELECT * FROM versions WHERE status IN ('final', 'provisional');

-- name: copy_versions
CREATE TABLE versions AS SELECT * FROM given;

-- name: values_at
SELECT series, period, value, available_at FROM known_at($moment) ORDER BY series, period;

-- name: first_available
-- When a period first came out. For a period that no series has, the next one stands in.
SELECT min(available_at) FROM versions
WHERE period >= $period AND series IN (SELECT unnest($names::VARCHAR[]))
GROUP BY period ORDER BY period LIMIT 1;
