-- Runs, and the marks that steps leave for the next run.

-- name: last_moment
SELECT max(acted_at) FROM runs WHERE status IN ('ok', 'partial') OR run_id IN (SELECT run_id FROM loads);

-- name: add_run
-- The caller holds the lock, so a run that is still marked as running was killed.
UPDATE runs SET status = 'interrupted' WHERE status = 'running';
INSERT INTO runs (run_id, command, started_at, acted_at, status, settings, version)
SELECT coalesce(max(run_id), 0) + 1, $command, $started_at, $acted_at, 'running', $settings, $version FROM runs
RETURNING run_id;

-- name: finish_run
UPDATE runs SET status = $status, message = $message, finished_at = $finished_at, fingerprint = $fingerprint
WHERE run_id = $run_id;

-- name: read_mark
SELECT mark FROM progress WHERE step = $step;

-- name: write_mark
DELETE FROM progress WHERE step = $step;
INSERT INTO progress VALUES ($step, $mark);

-- name: record_size
-- Grows whenever a stored value does.
SELECT (SELECT count(*) FROM observations) AS observations, (SELECT count(*) FROM retractions) AS retractions,
    (SELECT count(*) FROM derived) AS derived;

-- name: latest_runs
SELECT run_id, command, started_at, acted_at, finished_at, status, message FROM runs
QUALIFY row_number() OVER (PARTITION BY command IN ('run', 'retrain') ORDER BY run_id DESC) <= 3
ORDER BY run_id DESC;
