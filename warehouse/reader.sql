-- The macros, as the Python reader calls them.

-- name: history_as_of
SELECT * FROM history_as_of($day) ORDER BY series, period;

-- name: escalation
SELECT escalation($series, $from_period, $to_period);
