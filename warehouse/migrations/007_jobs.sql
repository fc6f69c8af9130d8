-- Tracked jobs. The versions of their bills and orders are in state/bills, named by their SHA-256.

-- The clauses of the settings, as JSON, so that a copy of the snapshot can apply them.
CREATE TABLE clauses (clause VARCHAR NOT NULL, terms VARCHAR NOT NULL);

-- The jobs of the settings, and what each was last tried with. From this a run works out whether it is due.
CREATE TABLE tracked_jobs (
    job VARCHAR NOT NULL,
    inputs VARCHAR NOT NULL,  -- a hash of its files, its settings and the forecasts
    valid_until DATE,  -- the day on which its orders come to cover other months
    error VARCHAR
);

-- Every pricing. This and job_changes are only ever appended to.
CREATE TABLE job_pricings (
    job VARCHAR NOT NULL,
    run_id INTEGER NOT NULL,
    priced_at TIMESTAMP NOT NULL,
    currency VARCHAR,
    budget DOUBLE NOT NULL,
    base_cost DOUBLE NOT NULL,
    committed DOUBLE NOT NULL,
    p50 DOUBLE NOT NULL, p80 DOUBLE NOT NULL, p90 DOUBLE NOT NULL,
    chance_over_budget DOUBLE NOT NULL,
    recovered_p50 DOUBLE, recovered_p80 DOUBLE,
    net_p50 DOUBLE, net_p80 DOUBLE, net_p90 DOUBLE,
    currency_p50 DOUBLE, currency_p80 DOUBLE,
    notes VARCHAR NOT NULL,
    bill_sha256 VARCHAR NOT NULL,
    orders_sha256 VARCHAR,
    settings VARCHAR NOT NULL  -- the job's, as JSON
);

CREATE TABLE job_changes (job VARCHAR NOT NULL, run_id INTEGER NOT NULL, cause VARCHAR NOT NULL, amount DOUBLE NOT NULL);

-- Of each job's newest pricing. These are replaced.

CREATE TABLE job_lines (
    job VARCHAR NOT NULL,
    line INTEGER NOT NULL,
    item VARCHAR NOT NULL,
    specification VARCHAR,
    code VARCHAR,
    series VARCHAR,
    clause VARCHAR,
    quantity DOUBLE NOT NULL,
    ordered_quantity DOUBLE NOT NULL,
    base_cost DOUBLE NOT NULL,
    committed DOUBLE NOT NULL,
    p50 DOUBLE NOT NULL, p80 DOUBLE NOT NULL, p90 DOUBLE NOT NULL,
    recovered_p50 DOUBLE,
    net_p50 DOUBLE, net_p80 DOUBLE, net_p90 DOUBLE,
    risk_share DOUBLE NOT NULL
);

-- The actuals and median forecasts that it rested on, against which the next prices are a surprise.
CREATE TABLE job_prices (job VARCHAR NOT NULL, series VARCHAR NOT NULL, months BIGINT[] NOT NULL, medians DOUBLE[] NOT NULL);
