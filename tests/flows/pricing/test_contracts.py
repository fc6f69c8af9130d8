import pytest

from flows.project.errors import UsageError
from flows.project.folder import parse_settings
from tests.projects import FILE_SOURCE

JOB = '[[job]]\nname = "tower"\nbill = "tower.csv"\nbase = "2026-01"\n'


def test_a_form_sets_its_contracts_rules_unless_the_clause_says_otherwise():
    text = (
        '[clause]\na.form = "fidic"\nb = { form = "gb50500_index", lag_days = 0 }\nc.form = "gb50500_band"\n'
    )
    clauses = parse_settings(text + FILE_SOURCE).clause.values()
    assert [(clause.lag_days, clause.band) for clause in clauses] == [(49, None), (0, None), (0, 0.05)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[clause.a]\nfixed = 0.2\nweights = { steel = 0.5 }", "add up to 0.7, and must add up to 1"),
        ("[clause.a]\nweights = { steel = 0.9, fuel = 0.3 }", "add up to 1.2"),
        ("[clause.a]\nband = 5", 'write "5%"'),
        ('[clause.a]\nband = "5%"\ntrigger = "5%"', "not both"),
        ('[clause.a]\noption = "C"', "nec_x1"),
        ("[clause.a]\nlagdays = 3", "Did you mean 'lag_days'"),
        (JOB * 2, "two jobs are named 'tower'"),
        (JOB.replace("2026-01", "soon"), "job.base: 'soon' is not a month"),
        (JOB + "budgt = 1", "Did you mean 'budget'"),
    ],
)
def test_a_wrong_clause_or_job_is_refused(text, message):
    with pytest.raises(UsageError, match=message):
        parse_settings(f"{text}\n{FILE_SOURCE}")
