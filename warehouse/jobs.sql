-- Tracked jobs and their pricings.

-- name: tracked_jobs
SELECT job, inputs, valid_until, error FROM tracked_jobs;

-- name: track_job
DELETE FROM tracked_jobs WHERE job = $job;
INSERT INTO tracked_jobs VALUES ($job, $inputs, $valid_until, $error);

-- name: follow_settings
-- A job that leaves the settings keeps its pricings, and carries on from them if it comes back.
DELETE FROM tracked_jobs WHERE NOT list_contains($jobs::VARCHAR[], job);
DELETE FROM clauses;
INSERT INTO clauses SELECT unnest($clauses::VARCHAR[]), unnest($terms::VARCHAR[]);

-- name: newest_pricings
SELECT job, run_id, priced_at, currency, budget, p50, p80, chance_over_budget, recovered_p50, bill_sha256,
    orders_sha256, settings
FROM job_pricings SEMI JOIN tracked_jobs USING (job)
QUALIFY run_id = max(run_id) OVER (PARTITION BY job) ORDER BY job;

-- name: last_pricing
SELECT job, run_id, priced_at, currency, budget, p50, p80, chance_over_budget, recovered_p50, bill_sha256,
    orders_sha256, settings
FROM job_pricings WHERE job = $job ORDER BY run_id DESC LIMIT 1;

-- name: first_p80
SELECT p80 FROM job_pricings WHERE job = $job AND coalesce(currency = $currency, true) ORDER BY run_id LIMIT 1;

-- name: expected_prices
SELECT series, months, medians FROM job_prices WHERE job = $job;

-- name: add_pricing
INSERT INTO job_pricings BY NAME SELECT $job AS job, $run_id AS run_id, * FROM pricing;
INSERT INTO job_changes SELECT $job, $run_id, unnest($causes::VARCHAR[]), unnest($amounts::DOUBLE[]);
DELETE FROM job_lines WHERE job = $job;
INSERT INTO job_lines BY NAME SELECT $job AS job, * FROM lines;
DELETE FROM job_prices WHERE job = $job;
INSERT INTO job_prices BY NAME SELECT $job AS job, * FROM prices;

-- name: copy_jobs
CREATE OR REPLACE TABLE snapshot.data.clauses AS FROM clauses;

CREATE OR REPLACE TABLE snapshot.data.job_history AS
SELECT job, run_id, priced_at, currency, budget, base_cost, committed, p50, p80, p90, chance_over_budget,
    budget - base_cost AS allowance, budget - p50 AS allowance_left, recovered_p50, recovered_p80, net_p50, net_p80,
    net_p90, currency_p50, currency_p80, notes, bill_sha256, orders_sha256
FROM job_pricings ORDER BY job, run_id;

CREATE OR REPLACE TABLE snapshot.data.jobs AS
SELECT job, job_history.* EXCLUDE (job), error FROM tracked_jobs LEFT JOIN snapshot.data.job_history USING (job)
QUALIFY row_number() OVER (PARTITION BY job ORDER BY run_id DESC) = 1 ORDER BY job;

CREATE OR REPLACE TABLE snapshot.data.job_lines AS FROM job_lines SEMI JOIN tracked_jobs USING (job) ORDER BY job, line;

CREATE OR REPLACE TABLE snapshot.data.job_changes AS FROM job_changes ORDER BY job, run_id, rowid;

-- name: published_clauses
SELECT clause, terms FROM data.clauses;

-- name: create_job_views
CREATE VIEW jobs AS
SELECT * FROM data.jobs;
COMMENT ON VIEW jobs IS 'The newest pricing of each tracked job. One that has never been priced has only its name and error.';
COMMENT ON COLUMN jobs.job IS 'The job''s name in costcast.toml.';
COMMENT ON COLUMN jobs.run_id IS 'The run that priced it; see runs.';
COMMENT ON COLUMN jobs.priced_at IS 'The moment that the run stood for, in UTC.';
COMMENT ON COLUMN jobs.currency IS 'The currency of the figures, where the bill or the settings give one.';
COMMENT ON COLUMN jobs.budget IS 'From the settings, or else the P80 of the first pricing.';
COMMENT ON COLUMN jobs.base_cost IS 'The bill at its own prices.';
COMMENT ON COLUMN jobs.committed IS 'What the orders placed will cost.';
COMMENT ON COLUMN jobs.p50 IS 'The cost, ordered and open, that is as likely to be passed as not.';
COMMENT ON COLUMN jobs.p80 IS 'The cost that has an 80% chance of not being passed.';
COMMENT ON COLUMN jobs.p90 IS 'The cost that has a 90% chance of not being passed.';
COMMENT ON COLUMN jobs.chance_over_budget IS 'The share of joint futures in which the cost goes over the budget.';
COMMENT ON COLUMN jobs.allowance IS 'The budget less the base cost.';
COMMENT ON COLUMN jobs.allowance_left IS 'The budget less p50.';
COMMENT ON COLUMN jobs.recovered_p50 IS 'The median of what clauses recover. NULL if the bill has none.';
COMMENT ON COLUMN jobs.recovered_p80 IS 'The P80 of what clauses recover.';
COMMENT ON COLUMN jobs.net_p50 IS 'The median of cost less recovery, taken on each future.';
COMMENT ON COLUMN jobs.net_p80 IS 'The P80 of cost less recovery.';
COMMENT ON COLUMN jobs.net_p90 IS 'The P90 of cost less recovery.';
COMMENT ON COLUMN jobs.currency_p50 IS 'The median of what exchange rates add. NULL if no line is converted.';
COMMENT ON COLUMN jobs.currency_p80 IS 'The P80 of what exchange rates add.';
COMMENT ON COLUMN jobs.notes IS 'What the figures rest on, and what in the bill was passed over.';
COMMENT ON COLUMN jobs.bill_sha256 IS 'The bill''s version: a file of state/bills.';
COMMENT ON COLUMN jobs.orders_sha256 IS 'The orders'' version: a file of state/bills.';
COMMENT ON COLUMN jobs.error IS 'Why its files could not be priced since. Until they can, this pricing stands.';

CREATE VIEW job_history AS
SELECT * FROM data.job_history;
COMMENT ON VIEW job_history IS 'Every pricing of every job.';
COMMENT ON COLUMN job_history.job IS 'The job''s name in costcast.toml.';
COMMENT ON COLUMN job_history.run_id IS 'The run that priced it; see runs.';
COMMENT ON COLUMN job_history.priced_at IS 'The moment that the run stood for, in UTC.';
COMMENT ON COLUMN job_history.currency IS 'The currency of the figures, where the bill or the settings give one.';
COMMENT ON COLUMN job_history.budget IS 'From the settings, or else the P80 of the first pricing.';
COMMENT ON COLUMN job_history.base_cost IS 'The bill at its own prices.';
COMMENT ON COLUMN job_history.committed IS 'What the orders placed will cost.';
COMMENT ON COLUMN job_history.p50 IS 'The cost, ordered and open, that is as likely to be passed as not.';
COMMENT ON COLUMN job_history.p80 IS 'The cost that has an 80% chance of not being passed.';
COMMENT ON COLUMN job_history.p90 IS 'The cost that has a 90% chance of not being passed.';
COMMENT ON COLUMN job_history.chance_over_budget IS 'The share of joint futures in which the cost goes over the budget.';
COMMENT ON COLUMN job_history.allowance IS 'The budget less the base cost.';
COMMENT ON COLUMN job_history.allowance_left IS 'The budget less p50.';
COMMENT ON COLUMN job_history.recovered_p50 IS 'The median of what clauses recover. NULL if the bill has none.';
COMMENT ON COLUMN job_history.recovered_p80 IS 'The P80 of what clauses recover.';
COMMENT ON COLUMN job_history.net_p50 IS 'The median of cost less recovery, taken on each future.';
COMMENT ON COLUMN job_history.net_p80 IS 'The P80 of cost less recovery.';
COMMENT ON COLUMN job_history.net_p90 IS 'The P90 of cost less recovery.';
COMMENT ON COLUMN job_history.currency_p50 IS 'The median of what exchange rates add. NULL if no line is converted.';
COMMENT ON COLUMN job_history.currency_p80 IS 'The P80 of what exchange rates add.';
COMMENT ON COLUMN job_history.notes IS 'What the figures rest on, and what in the bill was passed over.';
COMMENT ON COLUMN job_history.bill_sha256 IS 'The bill''s version: a file of state/bills.';
COMMENT ON COLUMN job_history.orders_sha256 IS 'The orders'' version: a file of state/bills.';

CREATE VIEW job_lines AS
SELECT * FROM data.job_lines;
COMMENT ON VIEW job_lines IS 'The lines of each job''s newest pricing.';
COMMENT ON COLUMN job_lines.job IS 'The job''s name in costcast.toml.';
COMMENT ON COLUMN job_lines.line IS 'The row in the bill''s file.';
COMMENT ON COLUMN job_lines.item IS 'The line''s name.';
COMMENT ON COLUMN job_lines.specification IS 'Its size or grade.';
COMMENT ON COLUMN job_lines.code IS 'Its cost code.';
COMMENT ON COLUMN job_lines.series IS 'The series, or the blend, that moves its price.';
COMMENT ON COLUMN job_lines.clause IS 'The clause that adjusts it.';
COMMENT ON COLUMN job_lines.quantity IS 'The bill''s quantity; 1 for a lump sum.';
COMMENT ON COLUMN job_lines.ordered_quantity IS 'The quantity that orders have fixed.';
COMMENT ON COLUMN job_lines.base_cost IS 'The line at its own price.';
COMMENT ON COLUMN job_lines.committed IS 'What the orders placed will cost.';
COMMENT ON COLUMN job_lines.p50 IS 'The cost, ordered and open, that is as likely to be passed as not.';
COMMENT ON COLUMN job_lines.p80 IS 'The cost that has an 80% chance of not being passed.';
COMMENT ON COLUMN job_lines.p90 IS 'The cost that has a 90% chance of not being passed.';
COMMENT ON COLUMN job_lines.recovered_p50 IS 'The median of what clauses recover. NULL if the bill has none.';
COMMENT ON COLUMN job_lines.net_p50 IS 'The median of cost less recovery, taken on each future.';
COMMENT ON COLUMN job_lines.net_p80 IS 'The P80 of cost less recovery.';
COMMENT ON COLUMN job_lines.net_p90 IS 'The P90 of cost less recovery.';
COMMENT ON COLUMN job_lines.risk_share IS 'Its share of the variance of the job''s cost. A job''s shares add up to 1.';

CREATE VIEW job_changes AS
SELECT * FROM data.job_changes;
COMMENT ON VIEW job_changes IS 'Why each pricing''s p50 differs from the one before. The amounts add up to the difference.';
COMMENT ON COLUMN job_changes.job IS 'The job''s name in costcast.toml.';
COMMENT ON COLUMN job_changes.run_id IS 'The run that priced it; see runs.';
COMMENT ON COLUMN job_changes.cause IS 'prices (that came in), forecast, bill or orders.';
COMMENT ON COLUMN job_changes.amount IS 'Its part of the change in p50.';
