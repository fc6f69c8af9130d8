-- The macros, as the Python reader calls them.

-- name: history_as_of
SELECT * FROM history_as_of($day) ORDER BY series, period;

-- name: escalation
SELECT * FROM escalation_details($series, $from_period, $to_period);

-- name: escalation_as_of
SELECT * FROM escalation_details($series, $from_period, $to_period, $as_of);

-- name: alerts_about
-- With those that a series shares with others. An older snapshot has no `affected`.
FROM alerts WHERE alert_id IN (
    SELECT alert_id FROM (FROM data.alerts UNION ALL BY NAME SELECT NULL::VARCHAR[] AS affected WHERE false)
    WHERE list_has_any(coalesce(affected, [series]), $names::VARCHAR[])
);
