-- What `explain` reads from a snapshot, beside report.sql.

-- name: series_titles
SELECT series, title FROM series;

-- name: previous_forecast
-- The forecast that was published before the standing one.
SELECT published_at, origin, last_price, period, forecast, actual FROM forecast_history
WHERE series = $series AND run_id = (
    SELECT max(run_id) FROM forecast_history
    WHERE series = $series AND run_id < (SELECT max(run_id) FROM forecasts WHERE series = $series)
)
ORDER BY horizon;

-- name: model_details
SELECT * EXCLUDE (series) FROM model_details WHERE series = $series ORDER BY model, kind, term, period, x, y;

-- name: model_skips
SELECT model, reason, is_failure FROM model_skips WHERE series = $series AND model <> 'ensemble' ORDER BY model;

-- name: series_fed_by
-- The series whose models take this one in.
SELECT DISTINCT series FROM model_details WHERE term = $series AND kind = 'input_range' ORDER BY series;

-- name: value_a_year_ago
SELECT value FROM history JOIN series USING (series)
WHERE series = $series AND role = 'price' AND period = last_period - INTERVAL 1 YEAR AND status <> 'imputed';
