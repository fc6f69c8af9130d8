-- What pricing a bill reads from the snapshot. `wanted` has the bill's series.

-- name: published_series
-- A snapshot of an earlier version has no codes, specifications or ties.
SELECT COLUMNS('^(series|title|code|specification|role|unit|tax_basis|period_months|note|follows)$') FROM series;

-- name: monthly_values
-- As in `escalation`, a finished period's value comes before a forecast of it. An unfinished month is forecast.
WITH periods AS (
    SELECT series, period, value AS actual, status = 'imputed' AS is_imputed, status = 'carried' AS is_carried,
        status = 'provisional' AS is_provisional
    FROM data.history SEMI JOIN wanted USING (series) WHERE status <> 'partial'
    UNION ALL BY NAME
    SELECT series, period, horizon, is_stale, is_fallback, is_tested AND NOT has_skill AS has_no_skill,
        NOT is_tested AS is_untested
    FROM data.forecasts SEMI JOIN wanted USING (series) JOIN (SELECT series, is_stale FROM data.series) USING (series)
)
SELECT position, datediff('month', DATE '1970-01-01', period) + offset_ AS month,
    coalesce(actual, 'NaN'::DOUBLE) AS actual, coalesce(horizon - 1, -1) AS period,
    coalesce(COLUMNS('^(is|has)_'), false)
FROM (FROM periods QUALIFY row_number() OVER (PARTITION BY series, period ORDER BY horizon NULLS FIRST) = 1)
JOIN wanted USING (series)
JOIN (SELECT series, period_months FROM data.series) USING (series)
JOIN range(12) AS offsets (offset_) ON offset_ < period_months
ORDER BY position, month;

-- name: joint_paths
SELECT position, futures FROM data.paths JOIN wanted USING (series) ORDER BY position, period;

-- name: index_values
-- Each value as it stands, with every version that was published. A retracted one was never the publisher's.
WITH published AS (
    SELECT series, period, list([value, rank] ORDER BY available_at, rank, position) AS versions,
        list(available_at ORDER BY available_at) AS moments, list(status ORDER BY available_at, rank, position) AS statuses
    FROM data.versions SEMI JOIN wanted USING (series)
    WHERE status IN ('final', 'provisional') AND (withdrawn_at IS NULL OR coalesce(method, 'rebased') <> 'rebased')
    GROUP BY series, period
)
SELECT series, datediff('month', DATE '1970-01-01', period) + offset_ AS month, value, status, method,
    available_at AS published, coalesce(versions, []) AS versions, coalesce(moments, []) AS moments,
    coalesce(statuses, []) AS statuses,
    EXISTS (
        FROM observations AS seen WHERE seen.series = known.series AND seen.period = known.period AND is_estimated
    ) AS is_estimated
FROM (FROM data.known_at('infinity') SEMI JOIN wanted USING (series)) AS known
LEFT JOIN published USING (series, period)
JOIN (SELECT series, period_months FROM data.series) USING (series)
JOIN range(12) AS offsets (offset_) ON offset_ < period_months
WHERE status <> 'partial'
ORDER BY series, month;

-- name: rescalings
SELECT series, factor, adjusted_at FROM adjustments WHERE kind <> 'splice' ORDER BY adjusted_at;

-- name: published_run
SELECT run_id, published_at, as_of, publication.version, fingerprint, settings
FROM publication LEFT JOIN runs USING (run_id);

-- name: series_warnings
-- One alert may stand for many series and name only a few. A snapshot of an earlier version has no such list.
SELECT if(len(affected) > 1, list_min(list_intersect(affected, $names::VARCHAR[])) || ' shares this alert. ', '') || message
FROM (FROM data.alerts UNION ALL BY NAME SELECT NULL::VARCHAR[] AS affected WHERE false)
WHERE resolved_at IS NULL AND list_has_any(coalesce(affected, [series]), $names::VARCHAR[])
    AND kind IN ('shock', 'bias', 'held', 'revision', 'rename', 'vanished', 'discontinued')
UNION ALL
SELECT series || ': ' || remark FROM data.series WHERE list_contains($names::VARCHAR[], series) AND remark IS NOT NULL;
