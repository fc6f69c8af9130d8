"""Loading tables into a project, and reading what it stored, without the cost of forecasts."""

import pandas as pd

from flows.project.folder import load_project


def monthly(first="2020-01", **columns):
    table = pd.DataFrame({name: pd.Series(values, dtype=float) for name, values in columns.items()})
    return table.set_axis(pd.period_range(first, periods=len(table), freq="M").astype(str).rename("month"))


def long(table, **labels):
    """One row for each value. A label is a column, with one text or one for each month."""
    rows = table.assign(**labels).reset_index().melt(["month", *labels], var_name="item", value_name="price")
    return rows.dropna().to_csv(index=False)


def load(project, table, day=None):
    project.write(table)
    done = project.ingest(day)
    assert not done.problems
    return done


def stored(project, query):
    with load_project(project.root).warehouse() as db:
        return db.connection.execute(query).fetchall()


def history(project):
    rows = stored(project, "select series, list(value order by period) from known_at('infinity') group by 1")
    return dict(rows)


def held(project):
    return dict(stored(project, "select series, count(*) from held join feeds using (feed_id) group by 1"))


def as_lists(table):
    return {name: column.dropna().tolist() for name, column in table.items()}
