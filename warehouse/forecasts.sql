-- Trainings and forecasts.

-- name: stored_trainings
SELECT * FROM trainings;

-- name: replace_trainings
DELETE FROM trainings;
INSERT INTO trainings BY NAME SELECT * FROM given;

-- name: weights_files
SELECT DISTINCT weights_file FROM trainings;

-- name: replace_track_record
DELETE FROM track_record;
INSERT INTO track_record SELECT series, model, horizon, n, mape, skill, coverage_80, has_skill FROM given;

-- name: rebase_counts
SELECT series, count(*) FROM rebases JOIN catalog USING (feed_id) GROUP BY series;

-- name: request_retrain
INSERT INTO retrain_requests
SELECT $series, $reason, $run_id, NULL
WHERE NOT EXISTS (FROM retrain_requests WHERE series = $series AND done_run_id IS NULL);

-- name: requested_retrains
SELECT series FROM retrain_requests WHERE done_run_id IS NULL ORDER BY series;

-- name: close_retrain_requests
-- A request for a series that is no longer forecast ends too.
UPDATE retrain_requests SET done_run_id = $run_id
WHERE done_run_id IS NULL AND series NOT IN (SELECT unnest($untouched::VARCHAR[]));

-- name: standing_forecasts
SELECT * FROM standing;

-- name: clear_standing
-- `kept` lists the series whose last good forecast stands, because the new one failed.
DELETE FROM standing WHERE series NOT IN (SELECT unnest($kept::VARCHAR[]));
DELETE FROM member_forecasts WHERE series NOT IN (SELECT unnest($kept::VARCHAR[]));
DELETE FROM reasons WHERE series NOT IN (SELECT unnest($kept::VARCHAR[]));
DELETE FROM details WHERE series NOT IN (SELECT unnest($kept::VARCHAR[]));
DELETE FROM paths WHERE series NOT IN (SELECT unnest($kept::VARCHAR[]));
DELETE FROM skips;

-- name: add_forecasts
INSERT INTO forecasts BY NAME SELECT * FROM given;

-- name: add_standing
INSERT INTO standing BY NAME SELECT * FROM given;

-- name: add_members
INSERT INTO member_forecasts BY NAME SELECT * FROM given;

-- name: add_reasons
INSERT INTO reasons BY NAME SELECT * FROM given;

-- name: add_skips
INSERT INTO skips BY NAME SELECT * FROM given;

-- name: add_details
INSERT INTO details BY NAME SELECT * REPLACE (if(len(curve) = 0, NULL, curve) AS curve) FROM given;

-- name: add_paths
INSERT INTO paths BY NAME SELECT * FROM given;
