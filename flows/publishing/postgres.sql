-- What Costcast runs in a PostgreSQL schema of its users, apart from each view's own table.

-- name: begin
-- The lock makes two runs take turns. Readers never wait for it.
SET LOCAL lock_timeout = '60s';
SELECT pg_advisory_xact_lock(hashtext('costcast'), hashtext({schema_name}));

-- name: look
SELECT to_regnamespace(quote_ident({schema_name})) IS NOT NULL,
    to_regclass(quote_ident({schema_name}) || '._costcast') IS NOT NULL,
    (
        SELECT min(proname::text) FROM pg_proc WHERE pronamespace = to_regnamespace(quote_ident({schema_name}))
            AND proname IN ('price_at', 'escalation', 'escalation_details', '_month_of', '_price_of')
    );

-- name: create_register
-- A regclass names one very table, so another that is made in its place is not taken for ours.
CREATE TABLE {schema}._costcast (name text PRIMARY KEY, made regclass NOT NULL, project text NOT NULL, fingerprint text);
COMMENT ON TABLE {schema}._costcast IS 'The tables that Costcast made in this schema. It touches no others.';

-- name: read_register
SELECT name, project, fingerprint FROM {schema}._costcast
WHERE made = to_regclass(quote_ident({schema_name}) || '.' || quote_ident(name));

-- name: register
INSERT INTO {schema}._costcast VALUES ({name}, CAST({table_name} AS regclass), {project}, {fingerprint})
ON CONFLICT (name) DO UPDATE SET made = excluded.made, fingerprint = excluded.fingerprint;

-- name: columns
SELECT attname FROM pg_attribute WHERE attrelid = to_regclass({table_name}) AND attnum > 0 AND NOT attisdropped;

-- name: is_referenced
SELECT EXISTS (SELECT FROM pg_constraint WHERE confrelid = to_regclass({table_name}));

-- name: stage
CREATE TEMP TABLE costcast_stage ON COMMIT DROP AS SELECT {columns} FROM {table} WITH NO DATA;

-- name: merge
DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {table} EXCEPT SELECT {key} FROM costcast_stage);
INSERT INTO {table} ({columns}) SELECT {columns} FROM costcast_stage
ON CONFLICT ({key}) DO UPDATE SET ({columns}) = ROW({new_values});
DROP TABLE costcast_stage;

-- name: create_functions
-- The twins of the snapshot's macros. Each takes its periods as text or as timestamps, which covers dates.
CREATE OR REPLACE FUNCTION {schema}._month_of(given text) RETURNS date LANGUAGE sql IMMUTABLE AS $body$
    SELECT make_date(part[1]::integer, coalesce(part[2]::integer, 3 * part[3]::integer - 2, 1), 1)
    FROM regexp_match(given, '^([1-9]\d\d\d)(?:$|[-/](?:(0?[1-9]|1[0-2])(?:$|[-/])|[Qq]([1-4])$))') AS part
$body$;

CREATE OR REPLACE FUNCTION {schema}._price_of(name text, period text, as_of date, OUT price float8, OUT status text)
LANGUAGE plpgsql STABLE SET search_path = {schema}, pg_temp AS $body$
DECLARE
    wanted date := _month_of(period);
BEGIN
    IF as_of = 'infinity' THEN
        SELECT value, known.status INTO price, status FROM _prices AS known WHERE series = name AND month = wanted;
    ELSE
        WITH known AS NOT MATERIALIZED (
            SELECT *, abs(12 * extract(year FROM age(month, wanted)) + extract(month FROM age(month, wanted))) AS away
            FROM _price_versions
            WHERE series = name AND known_from::date <= as_of AND (known_until IS NULL OR known_until::date > as_of)
        )
        SELECT
            earlier.value + coalesce((later.value - earlier.value) * earlier.away / (earlier.away + later.away), 0),
            CASE earlier.away WHEN 0 THEN earlier.status ELSE 'imputed' END
        INTO price, status
        FROM (SELECT * FROM known WHERE month <= wanted ORDER BY month DESC, precedence LIMIT 1) AS earlier
        LEFT JOIN (SELECT * FROM known WHERE month > wanted ORDER BY month, precedence LIMIT 1) AS later ON true
        WHERE earlier.away = 0 OR (earlier.status <> 'forecast' AND later.status <> 'forecast');
    END IF;
    IF price IS NULL THEN
        RAISE no_data_found USING MESSAGE = concat(
            'There is no value or forecast of ', name, ' for ', period, ' as of ' || nullif(as_of, 'infinity'),
            '. See the tables series and forecasts.'
        );
    END IF;
END
$body$;

-- name: create_overloads
CREATE OR REPLACE FUNCTION {schema}.price_at(series text, period {from_type}, as_of date DEFAULT 'infinity')
RETURNS float8 LANGUAGE sql STABLE SET search_path = {schema}, pg_temp SET DateStyle = ISO AS $body$
    SELECT price FROM _price_of(series, period::text, as_of)
$body$;
COMMENT ON FUNCTION {schema}.price_at(text, {from_type}, date) IS
'The value of a series in a month, or else its median forecast: today, or as known at the end of the day as_of. An error outside both.';

CREATE OR REPLACE FUNCTION {schema}.escalation_details(
    series text, from_period {from_type}, to_period {to_type}, as_of date DEFAULT 'infinity',
    OUT factor float8, OUT is_forecast boolean,
    OUT from_price float8, OUT from_status text, OUT to_price float8, OUT to_status text
) LANGUAGE sql STABLE SET search_path = {schema}, pg_temp SET DateStyle = ISO AS $body$
    SELECT later.price / earlier.price, 'forecast' IN (earlier.status, later.status), earlier.*, later.*
    FROM _price_of(series, from_period::text, as_of) AS earlier, _price_of(series, to_period::text, as_of) AS later
$body$;
COMMENT ON FUNCTION {schema}.escalation_details(text, {from_type}, {to_type}, date) IS
'The factor that escalation gives, whether it rests on a forecast, and both prices with their status.';

CREATE OR REPLACE FUNCTION {schema}.escalation(
    series text, from_period {from_type}, to_period {to_type}, as_of date DEFAULT 'infinity'
) RETURNS float8 LANGUAGE sql STABLE SET search_path = {schema}, pg_temp AS $body$
    SELECT factor FROM escalation_details(series, from_period, to_period, as_of)
$body$;
COMMENT ON FUNCTION {schema}.escalation(text, {from_type}, {to_type}, date) IS
'The ratio of two months'' prices, as price_at gives them. escalation_details says whether it rests on a forecast.';
