-- A price for any month, today or as of a day, and the snapshot's macros that read it. DuckDB 1.1 knows this SQL.
-- Names end in _ to keep clear of a caller's own columns, which a macro's arguments may name.

-- name: create_escalation
CREATE MACRO data.period_months() AS TABLE
SELECT listed.series AS series_, unnest(range(period_months))::INTEGER AS month_in_period FROM data.series AS listed;

CREATE TABLE data.monthly_prices AS
WITH prices (series_, period_, value_, status_) AS (
    SELECT series, period, value, status FROM data.history WHERE status <> 'partial'
    UNION ALL
    SELECT series, period, p50, 'forecast' FROM data.forecasts
), months AS (
    SELECT series_, (period_ + to_months(month_in_period))::DATE AS month_, value_, status_
    FROM prices JOIN data.period_months() USING (series_)
    QUALIFY row_number() OVER (PARTITION BY series_, month_ ORDER BY status_ = 'forecast') = 1
), gaps AS (  -- too long for `history` to fill; priced on a straight line, as a basket does
    SELECT *, date_diff('month', month_, lead(month_) OVER onward) AS span_, lead(value_) OVER onward - value_ AS move_
    FROM months
    WINDOW onward AS (PARTITION BY series_ ORDER BY month_)
    QUALIFY span_ > 1 AND lead(status_) OVER onward <> 'forecast' AND status_ <> 'forecast'
)
FROM months
UNION ALL
SELECT series_, (month_ + to_months(into_::INTEGER))::DATE, value_ + move_ * into_ / span_, 'imputed'
FROM (SELECT *, unnest(range(1, span_)) AS into_ FROM gaps)
ORDER BY series_, month_;

-- Every price that a month has had, and when. Of those known at a moment, the lowest `precedence_` counts.
-- A forecast has the figures that were published, and stands until the next one or until its index is rebased.
CREATE MACRO data.price_versions() AS TABLE
WITH forecasts AS (
    SELECT record.series AS series_, record.period AS period_, p50 / rebase_factor AS value_, run_id, published_at
    FROM data.forecast_history AS record
), ends AS (
    SELECT series_, made.run_id, least(min(next_at), min(adjusted_at)) AS withdrawn_at
    FROM (
        SELECT *, lead(published_at) OVER (PARTITION BY series_ ORDER BY run_id) AS next_at
        FROM (SELECT DISTINCT series_, run_id, published_at FROM forecasts)
    ) AS made
    LEFT JOIN data.adjustments ON adjustments.series = series_ AND kind <> 'splice' AND adjusted_at > published_at
    GROUP BY series_, made.run_id
), prices (series_, period_, value_, status_, known_from_, known_until_, rank_, position_) AS (
    SELECT versions.series, versions.period, value, status, available_at, withdrawn_at, rank, position
    FROM data.versions WHERE status <> 'partial'
    UNION ALL
    SELECT series_, period_, value_, 'forecast', published_at, withdrawn_at, NULL, NULL
    FROM forecasts JOIN ends USING (series_, run_id)
)
SELECT series_, (period_ + to_months(month_in_period))::DATE AS month_, value_, status_, known_from_, known_until_,
    row_number() OVER (
        PARTITION BY series_, month_ ORDER BY status_ = 'forecast', rank_ DESC, known_from_ DESC, position_ DESC
    ) AS precedence_
FROM prices JOIN data.period_months() USING (series_);

-- Takes a date, a timestamp, or text such as '2025-03', '2025-Q2' or '2025'.
CREATE MACRO data.month_of(given) AS TRY_CAST(concat(
    nullif(regexp_extract(CAST(given AS VARCHAR), '^(\d{4})(?:$|[-/](?:\d\d?(?:$|[-/])|[Qq][1-4]$))', 1), ''),
    '-',
    CASE upper(substr(CAST(given AS VARCHAR), 6))
        WHEN '' THEN '1' WHEN 'Q1' THEN '1' WHEN 'Q2' THEN '4' WHEN 'Q3' THEN '7' WHEN 'Q4' THEN '10'
        ELSE regexp_extract(CAST(given AS VARCHAR), '^\d{4}.(\d+)', 1)
    END,
    '-1'
) AS DATE);

-- From the nearest known prices, each with its distance in months: the month's own, or a straight line through its gap.
CREATE MACRO data.price_between(before_, after_) AS CASE
    WHEN before_['away'] = 0 THEN {'price': before_['price'], 'status': before_['status']}
    WHEN before_['status'] <> 'forecast' AND after_['status'] <> 'forecast' THEN {
        'price': before_['price']
            + (after_['price'] - before_['price']) * before_['away'] / (before_['away'] + after_['away']),
        'status': 'imputed'
    }
END;

CREATE MACRO data.price_of(series, period) AS coalesce(
    (
        SELECT any_value({'price': value_, 'status': status_}) FROM data.monthly_prices
        WHERE series_ = series AND month_ = data.month_of(period)
    ),
    error(concat('There is no value or forecast of ', series, ' for ', period, '. See the views series and forecasts.'))
), (series, period, as_of) AS coalesce(
    (
        SELECT data.price_between(min(known_) FILTER (ahead_ <= 0), min(known_) FILTER (ahead_ > 0))
        FROM (
            SELECT date_diff('month', data.month_of(period), month_) AS ahead_,
                {'away': abs(ahead_), 'precedence': precedence_, 'price': value_, 'status': status_} AS known_
            FROM data.price_versions()
            WHERE series_ = series AND CAST(known_from_ AS DATE) <= CAST(as_of AS DATE)
                AND (known_until_ IS NULL OR CAST(known_until_ AS DATE) > CAST(as_of AS DATE))
        )
    ),
    error(concat('There was no value or forecast of ', series, ' for ', period, ' on ', as_of, '.'))
);

CREATE MACRO data.compare_prices(from_, to_) AS struct_pack(
    factor := to_['price'] / from_['price'], is_forecast := 'forecast' IN (from_['status'], to_['status']),
    from_price := from_['price'], from_status := from_['status'], to_price := to_['price'], to_status := to_['status']
);

CREATE MACRO price_at(series, period) AS data.price_of(series, period)['price'],
    (series, period, as_of) AS data.price_of(series, period, as_of)['price'];
COMMENT ON MACRO price_at IS 'The value of a series in a month, or else its median forecast: today, or as known at the end of the day as_of. An error outside both.';

CREATE MACRO escalation(series, from_period, to_period) AS price_at(series, to_period) / price_at(series, from_period),
    (series, from_period, to_period, as_of) AS price_at(series, to_period, as_of) / price_at(series, from_period, as_of);
COMMENT ON MACRO escalation IS 'The ratio of two months'' prices, as price_at gives them. escalation_details says whether it rests on a forecast.';

CREATE MACRO escalation_details(series, from_period, to_period) AS TABLE (
    SELECT unnest(data.compare_prices(from_, to_))
    FROM (SELECT data.price_of(series, from_period) AS from_, data.price_of(series, to_period) AS to_)
), (series, from_period, to_period, as_of) AS TABLE (
    SELECT unnest(data.compare_prices(from_, to_))
    FROM (SELECT data.price_of(series, from_period, as_of) AS from_, data.price_of(series, to_period, as_of) AS to_)
);
COMMENT ON MACRO TABLE escalation_details IS 'One row: the factor that escalation gives, whether it rests on a forecast, and both prices with their status.';
