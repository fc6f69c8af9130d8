-- Quantities, unit conversions, outliers, and retractions that last only while the source has the same values.

ALTER TABLE observations ADD COLUMN quantity DOUBLE;  -- bought at that price: its weight in the month's mean

-- The source has since changed or removed a value, so retracting this load keeps nothing of it out.
ALTER TABLE loads ADD COLUMN is_corrected BOOLEAN DEFAULT false;

-- Other units and tax bases that a feed's rows have come in, with the factor from each to the feed's own then.
CREATE TABLE conversions (
    feed_id INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    unit VARCHAR,
    tax_basis VARCHAR,
    factor DOUBLE NOT NULL,
    was_own BOOLEAN NOT NULL  -- the feed's history was in this measure until that run
);

-- What a person said that the prices of a series' first feed are multiplied by to be on another feed's terms.
CREATE TABLE join_factors (feed_id INTEGER NOT NULL, first_id INTEGER NOT NULL, factor DOUBLE NOT NULL, run_id INTEGER NOT NULL);

-- The feeds that write a series on other terms than its own. They are worked out anew whenever the data changes.
CREATE TABLE joins (
    feed_id INTEGER NOT NULL,
    first_id INTEGER,
    unit VARCHAR,  -- the series' own, as is the tax basis
    tax_basis VARCHAR,
    divisor DOUBLE,  -- brings the feed's values to the series' terms; they are held back while it is not known
    is_tax_only BOOLEAN,
    question VARCHAR  -- why only a person can tell the divisor
);

-- Stored values that look like mistakes. They are worked out anew whenever the data changes.
CREATE TABLE outliers (
    series VARCHAR NOT NULL,
    period DATE NOT NULL,
    value DOUBLE NOT NULL,
    kind VARCHAR NOT NULL,  -- spike or quote, which models leave out; jump or stray
    remark VARCHAR NOT NULL
);

ALTER TABLE standing DROP COLUMN remark;

-- The series that an alert is about: one, none, or the many that have one cause.
ALTER TABLE alerts ADD COLUMN affected VARCHAR[];
UPDATE alerts SET affected = if(series IS NULL, [], [series]);

-- A held row is judged anew at each read, unless it has a scope. Then it stays out until the source changes
-- that `value`, or any value of its `series`, or any value at all if its `load` was retracted.
ALTER TABLE held ADD COLUMN scope VARCHAR;
ALTER TABLE held ADD COLUMN quantity DOUBLE;
ALTER TABLE held ADD COLUMN factor DOUBLE;  -- accepting the row multiplies the stored history by this

UPDATE held SET scope = 'value', reason = 'it was in the future when it was read, as a budget figure is'
WHERE kind = 'future' AND date_trunc('month', period) > (SELECT max(acted_at) FROM runs) + INTERVAL 1 DAY;

-- Format 1 kept every retracted version out for good. Only the last one is what the source still says.
CREATE TEMP TABLE last_retracted AS
WITH whole_loads AS (
    SELECT load_id FROM observations LEFT JOIN retractions USING (observation_id)
    GROUP BY load_id HAVING count(*) = count(run_id) AND count(DISTINCT run_id) = 1 AND count(*) > 1
),
live_feeds AS (SELECT feed_id FROM observations ANTI JOIN retractions USING (observation_id))
SELECT feed_id, period, value, is_provisional, 'retracted' AS kind, 'it was retracted: ' || reason AS reason,
    CASE
        WHEN load_id IN (FROM whole_loads) THEN 'load'
        WHEN feed_id NOT IN (FROM live_feeds) THEN 'series'
        ELSE 'value'
    END AS scope
FROM observations LEFT JOIN retractions USING (observation_id)
QUALIFY row_number() OVER (PARTITION BY feed_id, period ORDER BY observation_id DESC) = 1
    AND retracted_at IS NOT NULL AND NOT is_rescaled;

UPDATE loads SET is_corrected = true WHERE load_id NOT IN (SELECT max(load_id) FROM loads GROUP BY source);
UPDATE held SET scope = coalesce(
    (SELECT scope FROM last_retracted AS last WHERE (last.feed_id, last.period, last.value) = (held.feed_id, held.period, held.value)),
    CASE WHEN reason = 'its series was retracted' THEN 'series' WHEN reason LIKE 'it was retracted: %' THEN 'value' END
)
WHERE kind = 'retracted';
INSERT INTO held BY NAME FROM last_retracted ANTI JOIN held USING (feed_id, period);
DROP TABLE last_retracted;

UPDATE sources SET memory = NULL;  -- so that each source is read in full once, under the new rules
