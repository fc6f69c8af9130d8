-- For deciding whether a day's quotes call for publishing anything again.

-- name: standing_quantiles
SELECT series, basis, list([p05, p10, p20, p30, p40, p50, p60, p70, p80, p90, p95] ORDER BY horizon)
FROM forecasts JOIN standing USING (series, run_id) JOIN forecast_bases USING (series)
GROUP BY series, basis;

-- name: replace_bases
DELETE FROM forecast_bases;
INSERT INTO forecast_bases SELECT unnest($names::VARCHAR[]), unnest($bases::VARCHAR[]);

-- name: monthly_record_size
-- Grows whenever a stored value does, but for indicators' quotes, which no page shows.
SELECT
    (SELECT count(*) FROM observations JOIN feeds USING (feed_id) WHERE role = 'price' OR NOT is_reading),
    (SELECT count(*) FROM retractions),
    (SELECT count(*) FROM derived JOIN catalog USING (series) WHERE role = 'price' OR status <> 'partial');
