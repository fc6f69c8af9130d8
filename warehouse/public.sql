-- The public face of published/forecasts.duckdb, in SQL that DuckDB 1.1 knows.

-- name: create_public_views
CREATE MACRO data.status_on(day, period, status) AS
CASE WHEN status = 'partial' OR last_day(period) > CAST(day AS DATE) THEN 'provisional' ELSE status END;

CREATE VIEW forecasts AS
SELECT series, period, horizon, p50 AS forecast, p05, p10, p20, p30, p40, p50, p60, p70, p80, p90, p95,
    unit, origin, last_price, run_id, has_skill, is_tested, is_fallback, is_stale, note
FROM data.forecasts JOIN (SELECT series, is_stale FROM data.series) USING (series) ORDER BY series, horizon;
COMMENT ON VIEW forecasts IS 'The forecast that stands for each price series.';
COMMENT ON COLUMN forecasts.series IS 'The series'' name.';
COMMENT ON COLUMN forecasts.period IS 'The first day of the month, quarter or year.';
COMMENT ON COLUMN forecasts.horizon IS 'Periods after the origin, counted in the series'' own periods.';
COMMENT ON COLUMN forecasts.forecast IS 'The median: as likely to be too high as too low.';
COMMENT ON COLUMN forecasts.p05 IS 'The price has a 5% chance of being at or below this.';
COMMENT ON COLUMN forecasts.p10 IS 'The price has a 10% chance of being at or below this.';
COMMENT ON COLUMN forecasts.p20 IS 'The price has a 20% chance of being at or below this.';
COMMENT ON COLUMN forecasts.p30 IS 'The price has a 30% chance of being at or below this.';
COMMENT ON COLUMN forecasts.p40 IS 'The price has a 40% chance of being at or below this.';
COMMENT ON COLUMN forecasts.p50 IS 'The price has a 50% chance of being at or below this.';
COMMENT ON COLUMN forecasts.p60 IS 'The price has a 60% chance of being at or below this.';
COMMENT ON COLUMN forecasts.p70 IS 'The price has a 70% chance of being at or below this.';
COMMENT ON COLUMN forecasts.p80 IS 'The price has an 80% chance of being at or below this.';
COMMENT ON COLUMN forecasts.p90 IS 'The price has a 90% chance of being at or below this.';
COMMENT ON COLUMN forecasts.p95 IS 'The price has a 95% chance of being at or below this.';
COMMENT ON COLUMN forecasts.unit IS 'The unit, where the source or the settings give one.';
COMMENT ON COLUMN forecasts.origin IS 'The last period that was known when the forecast was made.';
COMMENT ON COLUMN forecasts.last_price IS 'The value at the origin.';
COMMENT ON COLUMN forecasts.run_id IS 'The run that made it; see runs.';
COMMENT ON COLUMN forecasts.has_skill IS 'In backtests it beat repeating the last price at this horizon, by more than luck.';
COMMENT ON COLUMN forecasts.is_tested IS 'This horizon has a backtest record.';
COMMENT ON COLUMN forecasts.is_fallback IS 'The learned combination could not be used; note says why.';
COMMENT ON COLUMN forecasts.is_stale IS 'The series is overdue, so the first periods may already be past.';
COMMENT ON COLUMN forecasts.note IS 'What to bear in mind, in words.';

CREATE VIEW model_forecasts AS
SELECT series, period, horizon, model, forecast, weight, description FROM data.model_forecasts;
COMMENT ON VIEW model_forecasts IS 'Each member''s forecast, and its share of the published one.';
COMMENT ON COLUMN model_forecasts.series IS 'The series'' name.';
COMMENT ON COLUMN model_forecasts.period IS 'The first day of the month, quarter or year.';
COMMENT ON COLUMN model_forecasts.horizon IS 'Periods after the origin, counted in the series'' own periods.';
COMMENT ON COLUMN model_forecasts.model IS 'The member''s name.';
COMMENT ON COLUMN model_forecasts.forecast IS 'The median: as likely to be too high as too low.';
COMMENT ON COLUMN model_forecasts.weight IS 'The member''s share at this horizon. A series'' shares add up to 1.';
COMMENT ON COLUMN model_forecasts.description IS 'How the member works, in a few words.';

CREATE VIEW forecast_reasons AS
SELECT series, period, horizon, reason, amount FROM data.forecast_reasons;
COMMENT ON VIEW forecast_reasons IS 'Why each forecast differs from the last price, in a few named amounts.';
COMMENT ON COLUMN forecast_reasons.series IS 'The series'' name.';
COMMENT ON COLUMN forecast_reasons.period IS 'The first day of the month, quarter or year.';
COMMENT ON COLUMN forecast_reasons.horizon IS 'Periods after the origin, counted in the series'' own periods.';
COMMENT ON COLUMN forecast_reasons.reason IS 'trend, momentum, season, inputs, markets, related prices or index. Trend is always given, and takes what the others leave.';
COMMENT ON COLUMN forecast_reasons.amount IS 'In the series'' unit. A period''s amounts add up to forecast - last_price.';

CREATE VIEW forecast_history AS
SELECT series, period, horizon, p50 AS forecast, p05, p10, p20, p30, p40, p50, p60, p70, p80, p90, p95,
    origin, last_price, run_id, published_at, actual, is_scored, rebase_factor
FROM data.forecast_history;
COMMENT ON VIEW forecast_history IS 'Every forecast ever published, with the actual once it is known.';
COMMENT ON COLUMN forecast_history.series IS 'The series'' name.';
COMMENT ON COLUMN forecast_history.period IS 'The first day of the month, quarter or year.';
COMMENT ON COLUMN forecast_history.horizon IS 'Periods after the origin, counted in the series'' own periods.';
COMMENT ON COLUMN forecast_history.forecast IS 'The median: as likely to be too high as too low.';
COMMENT ON COLUMN forecast_history.p05 IS 'The price has a 5% chance of being at or below this.';
COMMENT ON COLUMN forecast_history.p10 IS 'The price has a 10% chance of being at or below this.';
COMMENT ON COLUMN forecast_history.p20 IS 'The price has a 20% chance of being at or below this.';
COMMENT ON COLUMN forecast_history.p30 IS 'The price has a 30% chance of being at or below this.';
COMMENT ON COLUMN forecast_history.p40 IS 'The price has a 40% chance of being at or below this.';
COMMENT ON COLUMN forecast_history.p50 IS 'The price has a 50% chance of being at or below this.';
COMMENT ON COLUMN forecast_history.p60 IS 'The price has a 60% chance of being at or below this.';
COMMENT ON COLUMN forecast_history.p70 IS 'The price has a 70% chance of being at or below this.';
COMMENT ON COLUMN forecast_history.p80 IS 'The price has an 80% chance of being at or below this.';
COMMENT ON COLUMN forecast_history.p90 IS 'The price has a 90% chance of being at or below this.';
COMMENT ON COLUMN forecast_history.p95 IS 'The price has a 95% chance of being at or below this.';
COMMENT ON COLUMN forecast_history.origin IS 'The last period that was known when the forecast was made.';
COMMENT ON COLUMN forecast_history.last_price IS 'The value at the origin.';
COMMENT ON COLUMN forecast_history.run_id IS 'The run that made it; see runs.';
COMMENT ON COLUMN forecast_history.published_at IS 'When it was published, in UTC.';
COMMENT ON COLUMN forecast_history.actual IS 'The value that came, as it stands today. Never an imputed or carried one.';
COMMENT ON COLUMN forecast_history.is_scored IS 'The first forecast from its origin, which is the one that accuracy scores.';
COMMENT ON COLUMN forecast_history.rebase_factor IS 'What the published figures have been multiplied by since, to follow a rebased index.';

CREATE VIEW forecast_paths AS
SELECT series, period, unnest(range(1, len(futures) + 1)) AS path, unnest(futures) AS value FROM data.paths;
COMMENT ON VIEW forecast_paths IS 'Simulated futures of the latest run. One path number is one future of all series and periods.';
COMMENT ON COLUMN forecast_paths.series IS 'The series'' name.';
COMMENT ON COLUMN forecast_paths.period IS 'The first day of the month, quarter or year.';
COMMENT ON COLUMN forecast_paths.path IS 'The future''s number, from 1.';
COMMENT ON COLUMN forecast_paths.value IS 'The price in that future.';

CREATE VIEW history AS
SELECT series, period, value, data.status_on(as_of, period, status) AS status, method
FROM data.history, (SELECT as_of FROM data.publication);
COMMENT ON VIEW history IS 'Each series as it is known today, with short gaps filled.';
COMMENT ON COLUMN history.series IS 'The series'' name.';
COMMENT ON COLUMN history.period IS 'The first day of the month, quarter or year.';
COMMENT ON COLUMN history.value IS 'The value.';
COMMENT ON COLUMN history.status IS 'final, provisional (by the publisher, or an unfinished month), imputed, or carried by the index that the series follows.';
COMMENT ON COLUMN history.method IS 'How the value was worked out, if it is not the source''s own.';

CREATE VIEW observations AS
SELECT * EXCLUDE (is_reading) FROM data.observations WHERE NOT is_reading;
COMMENT ON VIEW observations IS 'Every version of every value. Quotes finer than a month appear as their monthly mean.';
COMMENT ON COLUMN observations.series IS 'The series'' name.';
COMMENT ON COLUMN observations.period IS 'The first day of the month, quarter or year.';
COMMENT ON COLUMN observations.source IS 'The source''s name in costcast.toml.';
COMMENT ON COLUMN observations.value IS 'The value, as the source gave it.';
COMMENT ON COLUMN observations.available_at IS 'When it became known, in UTC: the release time, or else when it was first seen.';
COMMENT ON COLUMN observations.is_estimated IS 'available_at was worked out from lag_days, at the first load.';
COMMENT ON COLUMN observations.is_provisional IS 'The publisher may still revise it, or its month is unfinished.';
COMMENT ON COLUMN observations.load_id IS 'The load that brought it, for costcast retract --load.';
COMMENT ON COLUMN observations.retracted_at IS 'When it was withdrawn, in UTC.';
COMMENT ON COLUMN observations.retraction_reason IS 'Why it was withdrawn.';

CREATE VIEW readings AS
SELECT * EXCLUDE (is_reading) FROM data.observations WHERE is_reading;
COMMENT ON VIEW readings IS 'Every version of every daily, weekly or ten-day quote.';
COMMENT ON COLUMN readings.series IS 'The series'' name.';
COMMENT ON COLUMN readings.period IS 'The day of the quote.';
COMMENT ON COLUMN readings.source IS 'The source''s name in costcast.toml.';
COMMENT ON COLUMN readings.value IS 'The value, as the source gave it.';
COMMENT ON COLUMN readings.available_at IS 'When it became known, in UTC: the release time, or else when it was first seen.';
COMMENT ON COLUMN readings.is_estimated IS 'available_at was worked out from lag_days, at the first load.';
COMMENT ON COLUMN readings.is_provisional IS 'The publisher may still revise it, or its month is unfinished.';
COMMENT ON COLUMN readings.load_id IS 'The load that brought it, for costcast retract --load.';
COMMENT ON COLUMN readings.retracted_at IS 'When it was withdrawn, in UTC.';
COMMENT ON COLUMN readings.retraction_reason IS 'Why it was withdrawn.';

CREATE VIEW series AS
SELECT * EXCLUDE (remark) FROM data.series;
COMMENT ON VIEW series IS 'One row for each series.';
COMMENT ON COLUMN series.series IS 'The series'' name.';
COMMENT ON COLUMN series.unit IS 'The unit, where the source or the settings give one.';
COMMENT ON COLUMN series.source IS 'The source''s name in costcast.toml.';
COMMENT ON COLUMN series.title IS 'A name for people.';
COMMENT ON COLUMN series.role IS 'price gets forecasts; indicator only feeds models.';
COMMENT ON COLUMN series.tax_basis IS 'Whether tax is included or excluded, where the source says.';
COMMENT ON COLUMN series.frequency IS 'monthly, quarterly or annual.';
COMMENT ON COLUMN series.period_months IS 'Months in a period: 1, 3 or 12.';
COMMENT ON COLUMN series.first_period IS 'The first period that has a value.';
COMMENT ON COLUMN series.last_period IS 'The last finished period that has a value.';
COMMENT ON COLUMN series.is_stale IS 'The next value is overdue.';
COMMENT ON COLUMN series.code IS 'The publisher''s code for the item.';
COMMENT ON COLUMN series.specification IS 'Its size or grade, as the table gives it.';
COMMENT ON COLUMN series.category IS 'The group, or the sheet, that lists it.';
COMMENT ON COLUMN series.family IS 'The prices that move as one with it have the same family.';
COMMENT ON COLUMN series.follows IS 'The index or blend that carries and forecasts it, by the settings or by the evidence.';
COMMENT ON COLUMN series.note IS 'Why it is stale, not forecast or on a fallback, and its gaps.';

CREATE VIEW accuracy AS
SELECT * FROM data.accuracy;
COMMENT ON VIEW accuracy IS 'The track record, against repeating the last price.';
COMMENT ON COLUMN accuracy.series IS 'The series'' name.';
COMMENT ON COLUMN accuracy.model IS 'ensemble is the published forecast; the others are its members.';
COMMENT ON COLUMN accuracy.horizon IS 'Periods after the origin, counted in the series'' own periods.';
COMMENT ON COLUMN accuracy.kind IS 'backtest: made afterwards from what was known then. live: really published.';
COMMENT ON COLUMN accuracy.n IS 'Forecasts scored.';
COMMENT ON COLUMN accuracy.mape IS 'Mean absolute error, in percent of the actual.';
COMMENT ON COLUMN accuracy.skill IS '1 less the ratio of its mape to the last price''s. Above 0 is better than the last price.';
COMMENT ON COLUMN accuracy.coverage_80 IS 'The share of actuals between p10 and p90. It should be near 0.8.';

CREATE VIEW alerts AS
SELECT * EXCLUDE (affected) FROM data.alerts;
COMMENT ON VIEW alerts IS 'Every alert. An open one has no resolved_at.';
COMMENT ON COLUMN alerts.alert_id IS 'Stays the same if the alert is sent again.';
COMMENT ON COLUMN alerts.raised_at IS 'When it was raised, in UTC.';
COMMENT ON COLUMN alerts.kind IS 'What changed, such as shock, bias, stale, held or source.';
COMMENT ON COLUMN alerts.series IS 'The series, if it is about one.';
COMMENT ON COLUMN alerts.severity IS 'info, warning or critical.';
COMMENT ON COLUMN alerts.message IS 'The figure, what was expected and the next step.';
COMMENT ON COLUMN alerts.resolved_at IS 'When it stopped being true, in UTC.';
COMMENT ON COLUMN alerts.is_delivered IS 'Every destination that wants it has received it.';

CREATE VIEW runs AS
SELECT * FROM data.runs;
COMMENT ON VIEW runs IS 'Every run, and what went into it.';
COMMENT ON COLUMN runs.run_id IS 'The run''s number.';
COMMENT ON COLUMN runs.command IS 'What was run.';
COMMENT ON COLUMN runs.started_at IS 'When it started, in UTC.';
COMMENT ON COLUMN runs.acted_at IS 'The moment that it stood for. It differs from started_at under --as-of.';
COMMENT ON COLUMN runs.finished_at IS 'When it ended, in UTC.';
COMMENT ON COLUMN runs.status IS 'ok, partial (a source or a delivery failed), failed or interrupted.';
COMMENT ON COLUMN runs.fingerprint IS 'A hash of the data that the forecasts rest on.';
COMMENT ON COLUMN runs.settings IS 'The settings that shape forecasts, as JSON.';
COMMENT ON COLUMN runs.version IS 'The version of Costcast.';
COMMENT ON COLUMN runs.message IS 'What went wrong.';

CREATE VIEW model_details AS
SELECT * EXCLUDE (curve) FROM data.model_details WHERE curve IS NULL
UNION ALL
SELECT series, model, kind, term, value, (period - to_months(months_back::INTEGER))::DATE, x, y, low, high, note
FROM (
    SELECT * EXCLUDE (value, curve), unnest(curve) AS value, unnest(range(len(curve) - 1, -1, -1)) AS months_back
    FROM data.model_details
);
COMMENT ON VIEW model_details IS 'The members'' accounts of themselves: components, screening, importance, searches.';
COMMENT ON COLUMN model_details.series IS 'The series'' name.';
COMMENT ON COLUMN model_details.model IS 'The member''s name.';
COMMENT ON COLUMN model_details.period IS 'The first day of the month, quarter or year.';
COMMENT ON COLUMN model_details.kind IS 'What the row describes; see the model''s page in the manual.';
COMMENT ON COLUMN model_details.term IS 'The input, component or setting.';
COMMENT ON COLUMN model_details.value IS 'Its figure.';
COMMENT ON COLUMN model_details.x IS 'A position on a curve or grid.';
COMMENT ON COLUMN model_details.y IS 'A second position, or the curve''s height.';
COMMENT ON COLUMN model_details.low IS 'The low end of an interval or range.';
COMMENT ON COLUMN model_details.high IS 'Its high end.';
COMMENT ON COLUMN model_details.note IS 'A reason or remark.';

CREATE VIEW model_skips AS
SELECT * FROM data.model_skips;
COMMENT ON VIEW model_skips IS 'Why a member, or the ensemble, gave no forecast for a series.';
COMMENT ON COLUMN model_skips.series IS 'The series'' name.';
COMMENT ON COLUMN model_skips.model IS 'The member''s name.';
COMMENT ON COLUMN model_skips.reason IS 'The reason.';
COMMENT ON COLUMN model_skips.is_failure IS 'It broke, rather than did not apply.';

CREATE VIEW held_values AS
SELECT * FROM data.held_values;
COMMENT ON VIEW held_values IS 'Values that were read but not stored. costcast accept releases them.';
COMMENT ON COLUMN held_values.series IS 'The series'' name.';
COMMENT ON COLUMN held_values.period IS 'The first day of the month, quarter or year.';
COMMENT ON COLUMN held_values.source IS 'The source''s name in costcast.toml.';
COMMENT ON COLUMN held_values.value IS 'The value that was read.';
COMMENT ON COLUMN held_values.kind IS 'scale, unit, join, future or retracted.';
COMMENT ON COLUMN held_values.reason IS 'Why it is held back.';

CREATE VIEW outliers AS
SELECT * FROM data.outliers;
COMMENT ON VIEW outliers IS 'Stored values that look like mistakes.';
COMMENT ON COLUMN outliers.series IS 'The series'' name.';
COMMENT ON COLUMN outliers.period IS 'The first day of the month, quarter or year, or the day of a quote.';
COMMENT ON COLUMN outliers.value IS 'The value, as it stands in history or readings.';
COMMENT ON COLUMN outliers.kind IS 'spike or quote (it came straight back), jump (the last value) or stray (years from the rest).';
COMMENT ON COLUMN outliers.is_left_out IS 'Forecasts and scores do without it.';
COMMENT ON COLUMN outliers.reason IS 'What is odd about it.';

CREATE VIEW adjustments AS
SELECT * FROM data.adjustments;
COMMENT ON VIEW adjustments IS 'Rebased indexes, converted units and spliced series.';
COMMENT ON COLUMN adjustments.series IS 'The series'' name.';
COMMENT ON COLUMN adjustments.kind IS 'rebase, which includes a change of unit or tax basis, or splice.';
COMMENT ON COLUMN adjustments.factor IS 'New base over old, or what the successor is multiplied by.';
COMMENT ON COLUMN adjustments.successor IS 'The series that continues it.';
COMMENT ON COLUMN adjustments.period IS 'The period in which the two are linked.';
COMMENT ON COLUMN adjustments.adjusted_at IS 'When it was recorded, in UTC.';

CREATE VIEW retrains AS
SELECT * FROM data.retrains;
COMMENT ON VIEW retrains IS 'Retrains that drift has called for.';
COMMENT ON COLUMN retrains.series IS 'The series'' name.';
COMMENT ON COLUMN retrains.reason IS 'The kind of alert that called for it.';
COMMENT ON COLUMN retrains.requested_at IS 'When, in UTC.';
COMMENT ON COLUMN retrains.retrained_at IS 'When it was done, in UTC.';

CREATE VIEW sources AS
SELECT * FROM data.sources;
COMMENT ON VIEW sources IS 'How fresh each source is.';
COMMENT ON COLUMN sources.source IS 'The source''s name in costcast.toml.';
COMMENT ON COLUMN sources.kind IS 'Its kind in costcast.toml, such as file, sql or web.';
COMMENT ON COLUMN sources.checked_at IS 'The last attempt, in UTC.';
COMMENT ON COLUMN sources.succeeded_at IS 'The last attempt that worked.';
COMMENT ON COLUMN sources.changed_at IS 'The last attempt that brought something new.';
COMMENT ON COLUMN sources.last_period IS 'The newest period of its series.';
COMMENT ON COLUMN sources.series_count IS 'Its series.';
COMMENT ON COLUMN sources.error IS 'Why the last attempt failed.';

CREATE VIEW publication AS
SELECT * FROM data.publication;
COMMENT ON VIEW publication IS 'One row: when this file was made.';
COMMENT ON COLUMN publication.run_id IS 'The run that made it; see runs.';
COMMENT ON COLUMN publication.published_at IS 'When it was written, in UTC.';
COMMENT ON COLUMN publication.as_of IS 'The moment that its run stood for.';
COMMENT ON COLUMN publication.version IS 'The version of Costcast.';

CREATE MACRO history_as_of(date) AS TABLE
SELECT series, period, value, data.status_on(date, period, status) AS status, method
FROM data.known_at(CAST(date AS DATE) + INTERVAL 1 DAY - INTERVAL 1 MICROSECOND);
COMMENT ON MACRO TABLE history_as_of IS 'history as it was known at the end of a day, in UTC.';
