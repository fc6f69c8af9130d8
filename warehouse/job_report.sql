-- What the report's pages for jobs read from a snapshot.

-- name: job_rows
SELECT job, priced_at, currency, budget, base_cost, committed, p50, p80, p90, chance_over_budget, recovered_p50,
    net_p50, net_p80, notes, error
FROM jobs ORDER BY lower(job), job;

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
