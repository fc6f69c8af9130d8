-- What explanations read from a snapshot, beside report.sql. $only is one series' name, or NULL for all.
-- The headline horizon is a year ahead, or as far as the forecast goes.

-- name: reason_rows
WITH headline AS (
    SELECT series, max(horizon) AS horizon FROM forecasts JOIN series USING (series)
    WHERE horizon * period_months <= 12 AND series = coalesce($only, series) GROUP BY series
)
SELECT series, reason, amount FROM forecast_reasons JOIN headline USING (series, horizon)
ORDER BY series, abs(amount) DESC, reason;

-- name: market_rows
-- The markets that move each forecast, the strongest first.
SELECT series, term AS market FROM model_details WHERE kind = 'market' AND series = coalesce($only, series)
GROUP BY series, term ORDER BY series, max(abs(value)) DESC, term;

-- name: member_rows
-- The union gives `description` to a snapshot from before it had one.
WITH headline AS (
    SELECT series, max(horizon) AS horizon FROM forecasts JOIN series USING (series)
    WHERE horizon * period_months <= 12 AND series = coalesce($only, series) GROUP BY series
)
SELECT series, model, weight, forecast, coalesce(description, '') AS description
FROM (FROM model_forecasts UNION ALL BY NAME SELECT NULL::VARCHAR AS description WHERE false)
JOIN headline USING (series, horizon)
ORDER BY series, weight DESC, model;

-- name: previous_forecasts
-- The forecast that was published before the standing one: its newest period that has an actual, and its
-- last period within the standing one's first year.
WITH standing AS (
    SELECT series, run_id AS standing_run, origin AS standing_origin FROM forecasts
    WHERE horizon = 1 AND series = coalesce($only, series)
), previous AS (
    SELECT series, standing_origin, max(run_id) AS run_id FROM forecast_history JOIN standing USING (series)
    WHERE run_id < standing_run GROUP BY ALL
)
SELECT series, any_value(published_at) AS published_at, any_value(origin) AS origin,
    any_value(last_price) AS last_price,
    max(period) FILTER (actual > 0) AS known_period,
    arg_max(forecast, period) FILTER (actual > 0) AS expected,
    arg_max(actual, period) FILTER (actual > 0) AS actual,
    max(period) FILTER (period <= standing_origin + INTERVAL 1 YEAR) AS period,
    arg_max(forecast, period) FILTER (period <= standing_origin + INTERVAL 1 YEAR) AS forecast
FROM forecast_history JOIN previous USING (series, run_id) GROUP BY series;

-- name: outcome_rows
-- The newest actuals, each beside the last forecast that was made of it.
SELECT series, period, origin, forecast, actual,
    CASE WHEN actual > p90 * (1 + 1e-9) THEN 'above' WHEN actual < p10 * (1 - 1e-9) THEN 'below' ELSE 'inside' END AS place
FROM forecast_history WHERE is_scored AND actual > 0 AND series = coalesce($only, series)
QUALIFY horizon = min(horizon) OVER (PARTITION BY series, period)
    AND dense_rank() OVER (PARTITION BY series ORDER BY period DESC) <= 6
ORDER BY series, period DESC;

-- name: detail_rows
SELECT series, model, kind, term, period, value, x, y, low, high, note FROM model_details
WHERE series = coalesce($only, series) ORDER BY series, model, kind, term, period, x, y;

-- name: skip_rows
SELECT series, model, reason, is_failure FROM model_skips
WHERE series = coalesce($only, series) AND model <> 'ensemble' ORDER BY series, model;

-- name: input_rows
-- Each series that a model takes in, with the series that the model forecasts.
SELECT DISTINCT term AS series, series AS feeds FROM model_details
WHERE kind = 'input_range' AND term = coalesce($only, term) ORDER BY ALL;
