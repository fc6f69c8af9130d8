-- Read from the snapshot.

-- name: summary_rows
-- Each price with its forecast a year ahead, or at the horizon if that is nearer.
SELECT series.series, period_months, last_period, history.value AS last_value, origin, last_price,
    ahead.period, forecast, p10, p90, coalesce(series.note, ahead.note) AS note
FROM series
LEFT JOIN history ON history.series = series.series AND history.period = last_period
LEFT JOIN (
    SELECT * FROM forecasts WHERE period <= origin + INTERVAL 12 MONTH
    QUALIFY horizon = max(horizon) OVER (PARTITION BY series)
) AS ahead ON ahead.series = series.series
WHERE role = 'price' ORDER BY series.series;
