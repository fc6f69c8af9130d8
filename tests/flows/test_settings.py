import pytest

from flows.project.errors import UsageError
from flows.project.folder import load_project
from tests.projects import FILE_SOURCE, walks
from warehouse.observations import stored_loads


@pytest.mark.parametrize(
    ("top", "more", "message"),
    [
        ("horizn = 12", "", "unknown key 'horizn'. Did you mean 'horizon'?"),
        ("horizon = 61", "", "horizon: Input should be less than or equal to 60"),
        ('models = ["hybird"]', "", "unknown model 'hybird'. Did you mean 'hybrid'?"),
        ("", "lagdays = 3", "source 'quotes': unknown key 'lagdays'. Did you mean 'lag_days'?"),
        ("", '[[source]]\nname = "x"\nkind = "fed"', "unknown kind 'fed'. Did you mean 'fred'?"),
        ("", '[[source]]\nname = "x"\nkind = "file"', "source 'x': path: is missing"),
        ("", FILE_SOURCE, "two sources are named 'quotes'"),
        ("", '[series.a]\ninput = ["b"]', "series.a: unknown key 'input'. Did you mean 'inputs'?"),
        ("", '[series.a]\ninputs = ["a"]', "cannot be its own input"),
        ("", '[schedule]\nrefresh = "daily"', "'daily' is not a cron schedule"),
        ("", '[schedule]\ntimezone = "Mars/Base"', "schedule.timezone: invalid timezone"),
        ("", '[[alerts.destination]]\nurl = "json://x"\nseverty = "info"', "Did you mean 'severity'?"),
        ("", "[alerts", "line 7"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(project, top, more, message):
    project.configure(more + "\n", top=top)
    with pytest.raises(UsageError) as error:
        load_project(project.root)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_an_unknown_series_stores_nothing(project):
    project.write(walks("concrete", "cement"))
    project.configure('[series.concrete]\ninputs = ["cemnt"]')
    with pytest.raises(UsageError, match=r"unknown series 'cemnt'\. Did you mean 'cement'"):
        project.ingest("2025-01-20")
    with load_project(project.root).warehouse() as db:
        assert stored_loads(db) == []


def test_the_published_settings_hold_no_address(project):
    project.configure(
        '[alerts]\nurls = ["mailto://me:hunter2@127.0.0.1"]\nheartbeat_url = "http://127.0.0.1/hunter2"'
    )
    settings = load_project(project.root).settings
    assert "hunter2" not in f"{settings.public()} {settings!r}"
