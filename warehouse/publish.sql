-- What the snapshot holds. The names, comments and macros that people see are in public.sql.

-- name: attach_snapshot
-- A table stays in memory until it fills a row group, and at the usual size the paths never would.
SET write_buffer_row_group_count = 1;
ATTACH {path} AS snapshot (STORAGE_VERSION 'v1.0.0', ROW_GROUP_SIZE 32768);

-- name: flush_snapshot
CHECKPOINT snapshot;

-- name: detach_snapshot
DETACH DATABASE IF EXISTS snapshot;

-- name: copy_values
-- All that a day's quotes change, if they move no forecast.
CREATE SCHEMA IF NOT EXISTS snapshot.data;

CREATE OR REPLACE TABLE snapshot.data.versions AS SELECT * FROM versions ORDER BY series, period;

CREATE OR REPLACE TABLE snapshot.data.history AS
SELECT series, period, value, status, method FROM known_at('infinity') ORDER BY series, period;

CREATE OR REPLACE TABLE snapshot.data.observations AS
SELECT series, period, value, available_at, loads.source, is_estimated, is_provisional, is_reading, load_id,
    retracted_at, reason AS retraction_reason
FROM observations JOIN feeds USING (feed_id) JOIN loads USING (load_id) LEFT JOIN retractions USING (observation_id)
UNION ALL BY NAME
SELECT series, period, value, available_at, source, status <> 'final' AS is_provisional, false AS is_reading
FROM derived JOIN (SELECT series, min(source) AS source FROM feeds WHERE frequency = 'day' GROUP BY series) USING (series)
WHERE kind = 'average' AND value IS NOT NULL
ORDER BY series, period, available_at;

-- name: copy_figures
CREATE TABLE snapshot.data.forecast_history AS SELECT * FROM forecast_record ORDER BY series, run_id, horizon;

CREATE TABLE snapshot.data.relations AS FROM relations ORDER BY series;

-- A family's member takes its leader's forecast, and with it that forecast's record.
CREATE OR REPLACE TEMP VIEW shared_record AS
SELECT standing.series, track_record.* EXCLUDE (series)
FROM standing LEFT JOIN relations USING (series) JOIN track_record ON track_record.series = coalesce(leader, standing.series);

CREATE TABLE snapshot.data.forecasts AS
SELECT record.*, unit, coalesce(has_skill, false) AS has_skill, coalesce(n > 0, false) AS is_tested,
    fallback IS NOT NULL AS is_fallback,
    nullif(concat_ws('; ', fallback, note, CASE
        WHEN coalesce(n, 0) = 0 THEN 'no track record this far ahead'
        WHEN NOT has_skill THEN 'has shown no skill over repeating the last price'
    END), '') AS note
FROM snapshot.data.forecast_history AS record
JOIN standing USING (series, run_id)
JOIN (SELECT series, unit FROM catalog) USING (series)
LEFT JOIN (SELECT * FROM shared_record WHERE model = 'ensemble') USING (series, horizon)
ORDER BY series, horizon;

CREATE TABLE snapshot.data.forecast_reasons AS
WITH explained AS (
    SELECT series, period, horizon, reason, amount * rebase_factor AS amount
    FROM reasons JOIN snapshot.data.forecasts USING (series, horizon) WHERE amount <> 0
)
SELECT * FROM explained
UNION ALL
SELECT series, period, horizon, 'trend', p50 - last_price - coalesce(total, 0)
FROM snapshot.data.forecasts
LEFT JOIN (SELECT series, horizon, sum(amount ORDER BY reason) AS total FROM explained GROUP BY ALL) USING (series, horizon)
ORDER BY series, horizon, reason;

-- As cfmodels.evaluation.scores.skill: 1 less the ratio of the percentage errors.
CREATE OR REPLACE TEMP MACRO skill(forecast, last_price, actual) AS
1 - sum(abs(forecast / actual - 1)) / if(avg(abs(last_price / actual - 1)) > 1e-9, sum(abs(last_price / actual - 1)), NULL);

CREATE TABLE snapshot.data.accuracy AS
SELECT series, model, horizon, 'backtest' AS kind, n, mape, skill, coverage_80 FROM shared_record
UNION ALL
SELECT series, 'ensemble', horizon, 'live', count(*),
    100 * avg(abs(p50 / actual - 1)),
    skill(p50, last_price, actual),
    avg((actual BETWEEN p10 * (1 - 1e-9) AND p90 * (1 + 1e-9))::INTEGER)
FROM snapshot.data.forecast_history WHERE is_scored AND actual > 0 GROUP BY series, horizon
UNION ALL
SELECT series, 'last_price', horizon, 'live', count(*), 100 * avg(abs(last_price / actual - 1)),
    skill(last_price, last_price, actual), NULL
FROM snapshot.data.forecast_history WHERE is_scored AND actual > 0 GROUP BY series, horizon
ORDER BY series, kind, model, horizon;

CREATE TABLE snapshot.data.paths AS SELECT * FROM paths;
CREATE TABLE snapshot.data.model_forecasts AS SELECT * FROM member_forecasts;
CREATE TABLE snapshot.data.model_details AS SELECT * FROM details;
CREATE TABLE snapshot.data.model_skips AS SELECT * FROM skips;

CREATE TABLE snapshot.data.adjustments AS
SELECT series, kind, factor, successor, period, acted_at AS adjusted_at
FROM (
    SELECT series, 'rebase' AS kind, factor, run_id FROM rebases JOIN feeds USING (feed_id)
    UNION ALL BY NAME
    SELECT *, 'splice' AS kind FROM links
) JOIN runs USING (run_id)
ORDER BY series, run_id;

-- name: copy_state
-- The small tables that change at every run, also when no figure does.
CREATE OR REPLACE TABLE snapshot.data.series AS
SELECT series, coalesce(title, series) AS title, role, unit, tax_basis,
    CASE step WHEN 1 THEN 'monthly' WHEN 3 THEN 'quarterly' ELSE 'annual' END AS frequency,
    step AS period_months, source, first_period, last_period,
    -- A price that is carried by its index is as fresh as that index.
    is_overdue(last_period, step, lag_days, $moment) AND (follows IS NULL OR has_stale_index IS NOT NULL) AS is_stale,
    nullif(concat_ws('; ',
        if(is_stale, 'stale: the last value is for ' || left(last_period::VARCHAR, if(step = 12, 4, 7)), NULL),
        if(standing.series IS NULL, 'not forecast: ', 'the last good forecast stands: ') || reason,
        fallback,
        remark,
        caution,
        if(missing_count > 0 AND follows IS NULL, 'periods missing at the source: ' || missing_count, NULL)
    ), '') AS note,
    code, specification, category, family, follows,
    remark
FROM catalog
LEFT JOIN (SELECT feed_id, code, specification, category FROM feeds) USING (feed_id)
LEFT JOIN standing USING (series)
LEFT JOIN relations USING (series)
LEFT JOIN (
    SELECT DISTINCT series, true AS has_stale_index FROM (SELECT series, unnest(roots) AS root FROM relations)
    WHERE root IN (SELECT series FROM catalog WHERE is_overdue(last_period, step, lag_days, $moment))
) USING (series)
LEFT JOIN (SELECT series, arg_max(remark, period) AS remark FROM outliers GROUP BY series) USING (series)
LEFT JOIN (SELECT series, reason FROM skips WHERE model = 'ensemble') USING (series)
ORDER BY series;

CREATE OR REPLACE TABLE snapshot.data.alerts AS
SELECT alert_id, raised_at, kind, series, severity, message, resolved_at, coalesce(is_delivered, false) AS is_delivered,
    affected
FROM alerts
LEFT JOIN (SELECT alert_id, bool_and(delivered_at IS NOT NULL) AS is_delivered FROM outbox GROUP BY alert_id) USING (alert_id)
ORDER BY run_id, kind, subject;

CREATE OR REPLACE TABLE snapshot.data.held_values AS
SELECT series, period, value, source, kind, reason FROM held_back JOIN feeds USING (feed_id) ORDER BY series, period;

CREATE OR REPLACE TABLE snapshot.data.outliers AS
SELECT series, period, value, kind, kind IN ('spike', 'quote') AS is_left_out, remark AS reason
FROM outliers ORDER BY series, period;

CREATE OR REPLACE TABLE snapshot.data.retrains AS
SELECT series, reason, requested.acted_at AS requested_at, done.acted_at AS retrained_at
FROM retrain_requests
JOIN runs AS requested ON requested.run_id = requested_run_id
LEFT JOIN runs AS done ON done.run_id = done_run_id;

CREATE OR REPLACE TABLE snapshot.data.runs AS SELECT * FROM runs ORDER BY run_id;

CREATE OR REPLACE TABLE snapshot.data.sources AS SELECT * FROM source_freshness ORDER BY source;

CREATE OR REPLACE TABLE snapshot.data.publication AS
SELECT run_id, finished_at AS published_at, acted_at AS as_of, version FROM runs WHERE run_id = $run_id;
