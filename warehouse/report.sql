-- What the report, the workbook and `explain` read from a snapshot.
-- $only is one series' name, or NULL for all. A month is counted from January 1970.

-- name: view_names
SHOW TABLES;

-- name: publication
SELECT run_id, as_of, version FROM publication;

-- name: source_rows
SELECT source, series_count, last_period, succeeded_at, changed_at, error,
    (SELECT arg_max(period_months, last_period) FROM series WHERE source = sources.source) AS step
FROM sources ORDER BY source;

-- name: series_rows
SELECT series AS name, title, role, unit, tax_basis, frequency, period_months AS step, source, last_period, is_stale,
    note, value AS last_value, origin, coalesce(base, 'nan') AS base, coalesce(is_fallback, false) AS is_fallback
FROM series
LEFT JOIN (SELECT series, period AS last_period, value FROM history) USING (series, last_period)
LEFT JOIN (SELECT series, origin, last_price AS base, is_fallback FROM forecasts WHERE horizon = 1) USING (series)
WHERE series = coalesce($only, series)
ORDER BY lower(title), series;

-- name: supplier_materials
-- The suppliers' series that follow their own material, and no index.
SELECT series, material FROM suppliers JOIN series USING (series) WHERE follows = material;

-- name: forecast_rows
SELECT series, period, horizon, p10, p50, p80, p90, has_skill, is_tested
FROM forecasts WHERE series = coalesce($only, series) ORDER BY series, horizon;

-- name: accuracy_rows
-- The published forecast's record, at the horizons that are shown.
SELECT series, kind, horizon * period_months AS months, n, mape, skill, coverage_80
FROM accuracy JOIN series USING (series)
JOIN (SELECT series, max(horizon) AS reach FROM forecasts GROUP BY series) USING (series)
WHERE model = 'ensemble' AND n > 0 AND horizon <= reach AND series = coalesce($only, series)
    AND (horizon IN (1, reach) OR months IN (3, 6) OR months % 12 = 0)
ORDER BY series, kind, horizon;

-- name: alert_rows
-- The union gives `affected` to a snapshot from before one alert could be about several series.
SELECT series, severity, kind, raised_at, message, coalesce(affected, [series]) AS affected
FROM (FROM data.alerts UNION ALL BY NAME SELECT NULL::VARCHAR[] AS affected WHERE false)
WHERE resolved_at IS NULL
ORDER BY list_position(['critical', 'warning'], severity), raised_at DESC, alert_id;

-- name: history_rows
-- A row for each series. Its lists are in step with each other, and in no order.
SELECT series, list(month) AS months, list(value) AS "values",
    coalesce(list(month) FILTER (status <> 'final'), []) AS marked_months,
    coalesce(list(status) FILTER (status <> 'final'), []) AS statuses
FROM (SELECT *, date_diff('month', DATE '1970-01-01', period) AS month FROM history) JOIN series USING (series)
WHERE series = coalesce($only, series) AND (role = 'price' OR $only IS NOT NULL)
GROUP BY series;

-- name: earlier_forecasts
-- The medians of the newest 12 forecasts that the data have since caught up with, from their origins on.
SELECT series, origin, list_prepend(any_value(last_price), list(forecast ORDER BY horizon)) AS "values"
FROM forecast_history JOIN series USING (series)
WHERE is_scored AND period <= last_period AND horizon <= 12 AND series = coalesce($only, series)
GROUP BY series, origin
QUALIFY row_number() OVER (PARTITION BY series ORDER BY origin DESC) <= 12
ORDER BY series, origin;
