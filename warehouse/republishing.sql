-- For deciding whether a day's quotes call for publishing anything again.

-- name: standing_quantiles
SELECT series, basis, list([p05, p10, p20, p30, p40, p50, p60, p70, p80, p90, p95] ORDER BY horizon)
FROM forecasts JOIN standing USING (series, run_id) JOIN forecast_bases USING (series)
GROUP BY series, basis;

-- name: replace_bases
DELETE FROM forecast_bases;
INSERT INTO forecast_bases SELECT unnest($names::VARCHAR[]), unnest($bases::VARCHAR[]);

-- name: monthly_state
-- Changes with the stored values, series, forecasts and trainings, but not with indicators' quotes, which no page shows.
SELECT
    (SELECT count(*) FROM observations JOIN feeds USING (feed_id) WHERE role = 'price' OR NOT is_reading),
    (SELECT count(*) FROM retractions) + (SELECT count(*) FROM rebases),
    (SELECT count(*) FROM conversions) + (SELECT count(*) FROM join_factors),
    (SELECT count(*) FROM derived JOIN catalog USING (series) WHERE role = 'price' OR status <> 'partial'),
    (SELECT sum(hash(catalog)) FROM catalog),
    (SELECT sum(hash(standing)) FROM standing),
    (SELECT sum(DISTINCT hash(weights_file)) FROM trainings);
