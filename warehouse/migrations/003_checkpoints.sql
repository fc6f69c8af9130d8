-- What each step last worked from, so that it can tell whether it is due.
CREATE TABLE checkpoints (
    step VARCHAR NOT NULL,
    inputs VARCHAR NOT NULL,
    run_id INTEGER NOT NULL,
    failures INTEGER NOT NULL
);

-- Each series as it was when it was last trained.
CREATE TABLE trained_series (
    series VARCHAR NOT NULL,
    setup VARCHAR NOT NULL,  -- a hash of its settings, its base and the models' code
    last_month INTEGER NOT NULL,  -- since January 1970
    length INTEGER NOT NULL
);

-- The range that a model had seen of each input, at the newest period and at the arrival before it.
CREATE TABLE seen_ranges (
    subject VARCHAR NOT NULL,  -- JSON: the series, model, kind and term of `details`
    is_newest BOOLEAN NOT NULL,
    period DATE NOT NULL,
    low DOUBLE NOT NULL,
    high DOUBLE NOT NULL
);

-- The checks go on from where they were, so that no old event is raised again. Other steps just run once more.
INSERT INTO checkpoints SELECT 'drift', '', (mark ->> 'run_id')::INTEGER, 0 FROM progress WHERE step = 'review';

INSERT INTO seen_ranges
SELECT entry.key, place = 1, (entry.value -> place ->> 'period')::DATE,
    (entry.value -> place ->> 'low')::DOUBLE, (entry.value -> place ->> 'high')::DOUBLE
FROM (FROM progress WHERE step = 'watched inputs'), json_each(mark) AS entry, range(2) AS places (place);

DROP TABLE progress;
