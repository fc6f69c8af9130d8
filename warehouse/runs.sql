-- Runs, and the checkpoints that steps leave for the next run.

-- name: last_moment
-- A replay may go on after a correction: see backdate_corrections.
SELECT max(acted_at) FROM runs
WHERE command NOT IN ('accept', 'retract') AND (status IN ('ok', 'partial') OR run_id IN (SELECT run_id FROM loads));

-- name: add_run
-- The caller holds the lock, so a run that is still marked as running was killed.
UPDATE runs SET status = 'interrupted' WHERE status = 'running';
INSERT INTO runs (run_id, command, started_at, acted_at, status, settings, version, fingerprint)
SELECT coalesce(max(run_id), 0) + 1, $command, $started_at, $acted_at, 'running', $settings, $version,
    arg_max(fingerprint, run_id)
FROM runs
RETURNING run_id;

-- name: finish_run
UPDATE runs SET status = $status, message = $message, finished_at = $finished_at
WHERE run_id = $run_id;

-- name: record_fingerprint
UPDATE runs SET fingerprint = $fingerprint WHERE run_id = $run_id;

-- name: read_checkpoint
SELECT inputs, run_id, failures FROM checkpoints WHERE step = $step;

-- name: write_checkpoint
DELETE FROM checkpoints WHERE step = $step;
INSERT INTO checkpoints VALUES ($step, $inputs, $run_id, $failures);

-- name: trained_series
FROM trained_series;

-- name: replace_trained_series
DELETE FROM trained_series;
INSERT INTO trained_series BY NAME FROM given;

-- name: record_size
-- Grows whenever a stored value does.
SELECT (SELECT count(*) FROM observations) AS observations, (SELECT count(*) FROM retractions) AS retractions,
    (SELECT count(*) FROM derived WHERE kind NOT IN ('material', 'carry')) + (SELECT count(*) FROM conversions) + (SELECT count(*) FROM join_factors) AS derived;

-- name: latest_runs
SELECT run_id, command, started_at, acted_at, finished_at, status, message FROM runs
QUALIFY row_number() OVER (PARTITION BY command IN ('run', 'retrain') ORDER BY run_id DESC) <= 3
ORDER BY run_id DESC;
