-- Format 1 of state/warehouse.duckdb. Times are UTC. A period is the date of its first day.

CREATE TABLE runs (
    run_id INTEGER NOT NULL,
    command VARCHAR NOT NULL,
    started_at TIMESTAMP NOT NULL,
    acted_at TIMESTAMP NOT NULL,  -- the moment that the run stands for: started_at, unless --as-of was given
    finished_at TIMESTAMP,
    status VARCHAR NOT NULL,
    fingerprint VARCHAR,
    settings VARCHAR NOT NULL,
    version VARCHAR NOT NULL,
    message VARCHAR
);

-- How far each step has got, as JSON. From this a step works out whether it is due.
CREATE TABLE progress (step VARCHAR NOT NULL, mark VARCHAR NOT NULL);

CREATE TABLE sources (
    source VARCHAR PRIMARY KEY,
    kind VARCHAR NOT NULL,
    checked_at TIMESTAMP NOT NULL,
    succeeded_at TIMESTAMP,
    error VARCHAR,
    memory VARCHAR  -- JSON: what the source needs to fetch only what is new
);

-- A feed is one label of one source. Aliases and priorities join several feeds into one series.
CREATE TABLE feeds (
    feed_id INTEGER NOT NULL,
    source VARCHAR NOT NULL,
    label VARCHAR NOT NULL,
    frequency VARCHAR NOT NULL,  -- day (anything finer than a month), month, quarter or year
    title VARCHAR,
    unit VARCHAR,
    tax_basis VARCHAR,
    is_cumulative BOOLEAN NOT NULL,
    -- The rest follows the settings, and is rewritten when they change.
    series VARCHAR NOT NULL,
    role VARCHAR NOT NULL,
    lag_days INTEGER NOT NULL,
    priority INTEGER NOT NULL
);

-- The record. These tables are only ever appended to.

-- Every priority that a feed has had, so that a change in the settings changes no earlier day.
CREATE TABLE priorities (feed_id INTEGER NOT NULL, priority INTEGER NOT NULL, since TIMESTAMP NOT NULL);

CREATE TABLE loads (load_id INTEGER NOT NULL, run_id INTEGER NOT NULL, source VARCHAR NOT NULL);

CREATE TABLE observations (
    observation_id BIGINT NOT NULL,
    load_id INTEGER NOT NULL,
    feed_id INTEGER NOT NULL,
    period DATE NOT NULL,
    is_reading BOOLEAN NOT NULL,  -- a quote of one day, which is averaged into its month
    value DOUBLE NOT NULL,
    is_provisional BOOLEAN NOT NULL,
    available_at TIMESTAMP NOT NULL,
    is_estimated BOOLEAN NOT NULL,  -- available_at was worked out from lag_days
    is_rescaled BOOLEAN NOT NULL  -- carried to a new base by us, as the source no longer sends this period
);

CREATE TABLE retractions (
    observation_id BIGINT NOT NULL,
    run_id INTEGER NOT NULL,
    retracted_at TIMESTAMP NOT NULL,
    reason VARCHAR NOT NULL
);

CREATE TABLE rebases (feed_id INTEGER NOT NULL, run_id INTEGER NOT NULL, factor DOUBLE NOT NULL);

-- Values worked out from observations. Each row replaces the last one of its kind, series and period.
CREATE TABLE derived (
    run_id INTEGER NOT NULL,
    kind VARCHAR NOT NULL,  -- average, splice or fill
    series VARCHAR NOT NULL,
    period DATE NOT NULL,
    value DOUBLE,  -- NULL withdraws the last one
    status VARCHAR,  -- final, provisional, partial (the month is not over) or imputed
    method VARCHAR,
    available_at TIMESTAMP NOT NULL
);

CREATE TABLE downloads (
    sha256 VARCHAR NOT NULL,
    run_id INTEGER NOT NULL,
    source VARCHAR NOT NULL,
    address VARCHAR NOT NULL
);

-- What waits for a person.

CREATE TABLE held (
    feed_id INTEGER NOT NULL,
    period DATE NOT NULL,
    value DOUBLE NOT NULL,
    is_provisional BOOLEAN NOT NULL,
    kind VARCHAR NOT NULL,  -- scale, unit, future or retracted
    reason VARCHAR NOT NULL,
    unit VARCHAR,
    tax_basis VARCHAR
);

CREATE TABLE vanished (feed_id INTEGER NOT NULL, period DATE NOT NULL);

-- Each series as the feeds and the settings describe it today.
CREATE TABLE catalog (
    series VARCHAR NOT NULL,
    title VARCHAR,
    role VARCHAR NOT NULL,
    unit VARCHAR,
    tax_basis VARCHAR,
    step INTEGER NOT NULL,  -- months in a period
    cumulative VARCHAR,  -- flow, stock or auto, for a year-to-date series
    source VARCHAR NOT NULL,
    feed_id INTEGER NOT NULL,
    lag_days INTEGER NOT NULL,
    first_period DATE NOT NULL,
    last_period DATE NOT NULL,
    missing_count INTEGER NOT NULL
);

CREATE TABLE links (
    series VARCHAR NOT NULL,
    successor VARCHAR NOT NULL,
    period DATE NOT NULL,
    factor DOUBLE NOT NULL,
    run_id INTEGER NOT NULL
);

-- Models. Arrays are in state/weights, and are rebuilt if they are lost.

CREATE TABLE trainings (
    model VARCHAR NOT NULL,
    series VARCHAR,  -- NULL for the part that all series share
    settings VARCHAR,
    skip_reason VARCHAR,
    is_failure BOOLEAN NOT NULL,
    weights_file VARCHAR NOT NULL
);

CREATE TABLE track_record (
    series VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    horizon INTEGER NOT NULL,
    n INTEGER NOT NULL,
    mape DOUBLE,
    skill DOUBLE,
    coverage_80 DOUBLE,
    has_skill BOOLEAN
);

CREATE TABLE retrain_requests (
    series VARCHAR NOT NULL,
    reason VARCHAR NOT NULL,
    requested_run_id INTEGER NOT NULL,
    done_run_id INTEGER
);

-- Every forecast ever published.
CREATE TABLE forecasts (
    run_id INTEGER NOT NULL,
    series VARCHAR NOT NULL,
    origin DATE NOT NULL,
    last_price DOUBLE NOT NULL,
    horizon INTEGER NOT NULL,
    period DATE NOT NULL,
    p05 DOUBLE NOT NULL, p10 DOUBLE NOT NULL, p20 DOUBLE NOT NULL, p30 DOUBLE NOT NULL,
    p40 DOUBLE NOT NULL, p50 DOUBLE NOT NULL, p60 DOUBLE NOT NULL, p70 DOUBLE NOT NULL,
    p80 DOUBLE NOT NULL, p90 DOUBLE NOT NULL, p95 DOUBLE NOT NULL
);

-- The forecast that stands for each series, and what went into it. These are replaced.

CREATE TABLE standing (
    series VARCHAR NOT NULL,
    run_id INTEGER NOT NULL,
    digest VARCHAR NOT NULL,
    fallback VARCHAR,
    note VARCHAR,
    remark VARCHAR  -- about a value in its history that looks like a slip
);

CREATE TABLE member_forecasts (
    series VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    horizon INTEGER NOT NULL,
    period DATE NOT NULL,
    forecast DOUBLE NOT NULL,
    weight DOUBLE NOT NULL
);

CREATE TABLE skips (
    series VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    reason VARCHAR NOT NULL,
    is_failure BOOLEAN NOT NULL
);

CREATE TABLE details (
    series VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    term VARCHAR NOT NULL,
    value DOUBLE,
    period DATE,
    x DOUBLE,
    y DOUBLE,
    low DOUBLE,
    high DOUBLE,
    note VARCHAR
);

CREATE TABLE paths (series VARCHAR NOT NULL, period DATE NOT NULL, futures DOUBLE[] NOT NULL);

-- Alerts, and one row for each destination that is owed one.

CREATE TABLE alerts (
    alert_id VARCHAR NOT NULL,
    run_id INTEGER NOT NULL,
    raised_at TIMESTAMP NOT NULL,
    kind VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,  -- what it is about: a kind and subject have one open alert at most
    series VARCHAR,
    severity VARCHAR NOT NULL,
    message VARCHAR NOT NULL,
    resolved_at TIMESTAMP
);

CREATE TABLE outbox (
    alert_id VARCHAR NOT NULL,
    destination VARCHAR NOT NULL,  -- a hash: the address may hold a password
    delivered_at TIMESTAMP
);
