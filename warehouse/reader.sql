-- The macros, as the Python reader calls them.

-- name: history_as_of
SELECT * FROM history_as_of($day) ORDER BY series, period;

-- name: escalation
SELECT * FROM escalation_details($series, $from_period, $to_period);

-- name: escalation_as_of
SELECT * FROM escalation_details($series, $from_period, $to_period, $as_of);
