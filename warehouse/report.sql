-- What the report, the workbook and `explain` read from a snapshot.
-- $only is one series' name, or NULL for all. A month is counted from January 1970.

-- name: publication
SELECT run_id, as_of, version FROM publication;

-- name: source_rows
SELECT *, (SELECT arg_max(period_months, last_period) FROM series WHERE source = sources.source) AS step
FROM sources ORDER BY source;

-- name: series_rows
SELECT series, title, role, unit, tax_basis, frequency, period_months AS step, source, last_period, is_stale, note,
    value AS last_value
FROM series LEFT JOIN (SELECT series, period AS last_period, value FROM history) USING (series, last_period)
WHERE series = coalesce($only, series)
ORDER BY lower(title), series;

-- name: forecast_rows
-- In the order of the fields of cfreport.outlook.Step.
SELECT series, origin, last_price, is_fallback, period, horizon, p10, p50, p80, p90, has_skill, is_tested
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
SELECT series, severity, kind, raised_at, message FROM alerts
WHERE resolved_at IS NULL AND ($only IS NULL OR series = $only)
ORDER BY list_position(['critical', 'warning'], severity), raised_at DESC, alert_id;

-- name: history_rows
-- The newest 120 periods, to 6 digits, on a calendar that has NULL in its gaps.
WITH spans AS (
    SELECT series, period_months AS step, max(period) AS last,
        least(120, date_diff('month', min(period), last) // step + 1) AS count
    FROM history JOIN series USING (series)
    WHERE series = coalesce($only, series) AND (role = 'price' OR $only IS NOT NULL)
    GROUP BY series, step
), calendar AS (
    SELECT series, place, (last - to_months((step * (count - 1 - place))::INTEGER))::DATE AS period
    FROM spans, range(120) AS places (place) WHERE place < count
)
SELECT series, date_diff('month', DATE '1970-01-01', min(period)) AS start,
    list(printf('%.6g', value)::DOUBLE ORDER BY place) AS "values",
    coalesce(list(place) FILTER (status = 'imputed'), []) AS imputed,
    coalesce(list(place) FILTER (status = 'provisional'), []) AS provisional
FROM calendar LEFT JOIN history USING (series, period) GROUP BY series;

-- name: member_rows
-- Each member's share and own forecast a year ahead, or as far as the forecast goes.
WITH reach AS (
    SELECT series, max(horizon) AS horizon FROM forecasts JOIN series USING (series)
    WHERE horizon * period_months <= 12 AND series = coalesce($only, series) GROUP BY series
)
SELECT series, model, weight, forecast FROM model_forecasts JOIN reach USING (series, horizon)
ORDER BY series, weight DESC, model;

-- name: earlier_forecasts
-- The medians of the newest 12 forecasts that the data have since caught up with, from their origins on.
SELECT series, date_diff('month', DATE '1970-01-01', origin) AS start,
    list_prepend(any_value(last_price), list(printf('%.6g', forecast)::DOUBLE ORDER BY horizon)) AS "values"
FROM forecast_history JOIN series USING (series)
WHERE is_scored AND period <= last_period AND horizon <= 12 AND series = coalesce($only, series)
GROUP BY series, origin
QUALIFY row_number() OVER (PARTITION BY series ORDER BY origin DESC) <= 12
ORDER BY series, origin;

-- name: outcome_rows
-- The newest actuals, each beside the last forecast that was made of it.
SELECT series, period, origin, forecast, actual,
    CASE WHEN actual > p90 * (1 + 1e-9) THEN 'above' WHEN actual < p10 * (1 - 1e-9) THEN 'below' ELSE 'inside' END AS place
FROM forecast_history WHERE is_scored AND actual > 0 AND series = coalesce($only, series)
QUALIFY horizon = min(horizon) OVER (PARTITION BY series, period)
    AND dense_rank() OVER (PARTITION BY series ORDER BY period DESC) <= 6
ORDER BY series, period DESC;
