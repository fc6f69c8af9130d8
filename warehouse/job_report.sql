-- What the report's pages for jobs read from a snapshot.

-- name: job_rows
SELECT job, priced_at, currency, budget, base_cost, committed, p50, p80, p90, chance_over_budget, recovered_p50,
    net_p50, net_p80, notes, error
FROM jobs WHERE run_id IS NOT NULL ORDER BY lower(job), job;

-- name: unpriced_jobs
SELECT job, error FROM jobs WHERE run_id IS NULL ORDER BY lower(job), job;

-- name: correction_rows
-- Values of a job's series, or of their suppliers, that were changed or withdrawn since its first pricing.
WITH versions AS (
    SELECT series, value, available_at, retracted_at,
        lag(value) OVER (PARTITION BY series, period, is_reading ORDER BY available_at, load_id) AS before
    FROM data.observations WHERE load_id IS NOT NULL
), corrections AS (
    SELECT series, coalesce(material, series) AS material, max(coalesce(retracted_at, available_at)) AS moment
    FROM versions LEFT JOIN suppliers USING (series)
    WHERE retracted_at IS NOT NULL OR abs(value - before) > 0.05 * abs(before) GROUP BY ALL
)
SELECT job, corrections.series, moment
FROM (SELECT DISTINCT job, series AS blend FROM job_lines)
JOIN (SELECT job, min(priced_at) AS first_priced FROM job_history GROUP BY job) USING (job)
JOIN corrections ON moment > first_priced
WHERE blend IN (corrections.series, material) OR contains(blend || ' + ', '% ' || material || ' + ')
GROUP BY ALL ORDER BY job, moment DESC, corrections.series;

-- name: pricing_rows
-- The last pricing of each day.
SELECT job, date_diff('day', DATE '1970-01-01', priced_at) AS day, budget, p50, p80, p90 FROM job_history
QUALIFY run_id = max(run_id) OVER (PARTITION BY job, day) ORDER BY job, day;

-- name: cause_rows
-- Each cause's part in the move of the P50 since the first pricing, and since the one before the newest.
SELECT job, cause, sum(amount) AS since_first,
    coalesce(sum(amount) FILTER (job_changes.run_id = jobs.run_id), 0) AS since_previous
FROM job_changes JOIN jobs USING (job) GROUP BY job, cause
ORDER BY job, list_position(['prices', 'forecast', 'bill', 'orders'], cause);

-- name: risk_rows
SELECT job, concat_ws(', ', item, nullif(specification, '')) AS item, coalesce(series, '') AS series,
    p50 - committed AS open_p50, p80 - committed AS open_p80, risk_share
FROM job_lines WHERE risk_share > 0
QUALIFY row_number() OVER (PARTITION BY job ORDER BY risk_share DESC, line) <= 10
ORDER BY job, risk_share DESC, line;
