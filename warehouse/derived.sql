-- Monthly averages, spliced values and filled gaps, and the catalog of series.

-- name: monthly_averages
-- A month is finished once it has ended, and a later quote has come or no further one was due in it.
-- Three quotes a month are due at most 11 days apart, and working days at most 3.
-- A supplier's occasional price, or one that is `tied` to an index, is no sample of its month, and counts at once.
WITH readings AS (
    SELECT series, period, value, quantity, is_provisional, available_at, date_trunc('month', period)::DATE AS month
    FROM joined_observations ANTI JOIN retractions USING (observation_id) JOIN feeds USING (feed_id)
    WHERE is_reading
    QUALIFY row_number() OVER (
        PARTITION BY series, period ORDER BY priority DESC, available_at DESC, observation_id DESC
    ) = 1
),
months AS (
    -- Purchases count by quantity. One that has none counts as the month's average purchase.
    SELECT series, month, count(*) AS n, count(quantity) > 0 AS is_weighted, bool_or(is_provisional) AS is_provisional,
        if(
            is_weighted,
            (sum(value * quantity) / avg(quantity) + coalesce(sum(value) FILTER (quantity IS NULL), 0)) / n,
            avg(value)
        ) AS value,
        max(period) AS last_day, max(available_at) AS available_at
    FROM readings GROUP BY series, month
),
ends AS (SELECT series, max(last_day) AS newest FROM months GROUP BY series),
spacings AS (
    SELECT series, quantile_disc(days, 0.9) AS spacing, count(*) < 12 AS is_occasional
    FROM (
        SELECT series, period - lag(period) OVER (PARTITION BY series ORDER BY period) AS days
        FROM readings JOIN ends USING (series) WHERE period > newest - 120
    )
    GROUP BY series
),
judged AS (
    SELECT *, coalesce(is_occasional AND is_tied, false) AS counts_at_once, last_day(month) <= $moment::DATE AND (
        counts_at_once OR newest > last_day OR last_day + coalesce(spacing, 1)::INTEGER > last_day(month)
        OR last_day(month) + 45 < $moment::DATE
    ) AS is_finished
    FROM months JOIN ends USING (series) LEFT JOIN spacings USING (series)
    LEFT JOIN (
        SELECT series, true AS is_tied FROM feeds WHERE material IS NOT NULL UNION SELECT unnest($tied::VARCHAR[]), true
    ) USING (series)
)
SELECT series, month AS period, value,
    CASE WHEN NOT (is_finished OR counts_at_once) THEN 'partial'
        WHEN is_provisional OR NOT is_finished THEN 'provisional' ELSE 'final' END AS status,
    'mean of ' || n || if(is_weighted AND n > 1, ' by quantity', '') || if(is_finished, '', ' so far') AS method,
    if(is_finished AND NOT counts_at_once, greatest(available_at, last_day(month)::TIMESTAMP), available_at) AS rests_on
FROM judged;

-- name: replace_derived
-- `given` is every value of this kind that should stand. A first version is dated by the newest value that
-- it rests on. So is a later one, unless the cause is not a newer value: a retraction, a setting, the clock.
INSERT INTO derived
SELECT $run_id, $kind, series, period, given.value, given.status, given.method,
    if(old.available_at IS NULL OR rests_on > old.available_at, rests_on, greatest($moment, old.available_at))
FROM given
FULL JOIN (SELECT * FROM derived_versions WHERE kind = $kind AND withdrawn_at IS NULL) AS old USING (series, period)
WHERE (given.value IS NULL) <> (old.value IS NULL)
    OR abs(given.value - old.value) > 1e-9 * abs(old.value)
    OR given.status <> old.status OR given.method <> old.method;

-- name: ever_filled
SELECT DISTINCT series, date_diff('month', DATE '1970-01-01', period) FROM derived WHERE kind = 'fill';

-- name: add_earlier_fills
INSERT INTO derived SELECT DISTINCT $run_id, 'fill', series, period, value, status, method, rests_on FROM given;

-- name: has_partial_month
SELECT count(*) > 0 FROM derived_versions WHERE kind = 'average' AND method LIKE '% so far' AND withdrawn_at IS NULL;

-- name: own_values
SELECT period, value, status, available_at FROM known_at('infinity')
WHERE series = $series AND status IN ('final', 'provisional') AND coalesce(method, '') NOT LIKE 'spliced%'
ORDER BY period;

-- name: record_link
INSERT INTO links
SELECT $series, $successor, $period, $factor, $run_id
WHERE NOT EXISTS (
    FROM (FROM links WHERE series = $series ORDER BY run_id DESC LIMIT 1)
    WHERE successor = $successor AND period = $period AND factor = $factor
);

-- name: series_spans
-- Each series with the feed that describes it: the one of highest priority, and then the one that ends last.
-- Periods are counted as bits, one for each 28 days, which is several times quicker than count(DISTINCT).
WITH by_feed AS (
    SELECT feed_id, is_reading, min(period) AS first_period, max(period) AS last_period,
        bitstring_agg((period - DATE '1000-01-01') // 28, 0, 16000) AS periods
    FROM joined_observations ANTI JOIN retractions USING (observation_id) GROUP BY ALL
),
by_derivation AS (
    SELECT series, min(period) AS first_period, max(period) FILTER (status <> 'partial') AS last_period,
        bitstring_agg((period - DATE '1000-01-01') // 28, 0, 16000) FILTER (status <> 'partial') AS periods
    FROM derived_versions WHERE kind IN ('average', 'splice') AND withdrawn_at IS NULL AND value IS NOT NULL GROUP BY series
),
spans AS (
    SELECT series, min(first_period) AS first_period, coalesce(max(last_period), min(first_period)) AS last_period,
        coalesce(bit_count(bit_or(periods)), 0) AS period_count
    FROM (
        SELECT series, first_period, last_period, periods FROM by_feed JOIN feeds USING (feed_id) WHERE NOT is_reading
        UNION ALL FROM by_derivation
    )
    GROUP BY series
)
SELECT * EXCLUDE (own_unit, own_tax) REPLACE (coalesce(own_unit, unit) AS unit, coalesce(own_tax, tax_basis) AS tax_basis)
FROM spans JOIN feeds USING (series)
LEFT JOIN (SELECT feed_id, unit AS own_unit, tax_basis AS own_tax FROM joins) USING (feed_id)
JOIN (SELECT feed_id, max(last_period) AS feed_end FROM by_feed GROUP BY feed_id) USING (feed_id)
QUALIFY row_number() OVER (PARTITION BY series ORDER BY priority DESC, feed_end DESC, feed_id DESC) = 1
ORDER BY series;

-- name: replace_catalog
DELETE FROM catalog;
INSERT INTO catalog BY NAME SELECT * FROM given;

-- name: read_catalog
SELECT * FROM catalog ORDER BY series;

-- name: series_with_gaps
SELECT series, period, value, available_at FROM known_at('infinity')
WHERE status IN ('final', 'provisional') AND series IN (SELECT series FROM catalog WHERE missing_count > 0)
ORDER BY series, period;

-- name: splice_links
SELECT DISTINCT series, successor FROM links;

-- name: known_values
SELECT series, period, value, available_at FROM known_at('infinity')
WHERE status IN ('final', 'provisional') ORDER BY series, period;

-- name: stored_outliers
FROM outliers;

-- name: replace_outliers
DELETE FROM outliers;
INSERT INTO outliers BY NAME FROM given;
