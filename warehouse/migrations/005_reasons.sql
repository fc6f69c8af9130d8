-- Why each standing forecast differs from the last price. Whatever these leave unexplained is trend.
CREATE TABLE reasons (
    series VARCHAR NOT NULL,
    horizon INTEGER NOT NULL,
    reason VARCHAR NOT NULL,
    amount DOUBLE NOT NULL
);

ALTER TABLE member_forecasts ADD COLUMN description VARCHAR;
