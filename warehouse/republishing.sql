-- The standing forecasts with their bases, for deciding which to publish again.

-- name: standing_quantiles
SELECT series, basis, list([p05, p10, p20, p30, p40, p50, p60, p70, p80, p90, p95] ORDER BY horizon)
FROM forecasts JOIN standing USING (series, run_id) JOIN forecast_bases USING (series)
GROUP BY series, basis;

-- name: replace_bases
DELETE FROM forecast_bases;
INSERT INTO forecast_bases SELECT unnest($names::VARCHAR[]), unnest($bases::VARCHAR[]);
