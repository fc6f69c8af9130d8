"""Whatever was loaded, accepted or retracted before, the right file gives the history of a fresh project.

For a long search: STORE_SEQUENCES=200 pytest tests/flows/store/test_any_sequence.py
"""

import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from flows.project.errors import UsageError
from flows.steps.store.corrections import accept, retract
from tests.flows.store.loading import held, load, long, stored
from tests.projects import Folder, walks

TRUTH = walks("cement", "rebar", "sand", first="2022-01", last="2024-12") * [1, 7, 0.0144]
TRUTH = TRUTH.round(2).assign(bricks=np.repeat([80, 90, 95, 100], 9), nails=2).astype(float)
HISTORY = "select series, period, value, status, method from known_at('infinity') order by all"
OBSERVED = "select series, strftime(period, '%Y-%m'), value from known_at('infinity') where status = 'final'"

names = st.sampled_from(list(TRUTH))
factors = st.sampled_from([0, 0.001, 0.1, 1 / 3, 0.8, 1.002, 1.1, 1.2, 3, 10, 1000])
places = st.floats(0, 0.99)
slips = st.tuples(st.just("scale"), names, factors, places, st.sampled_from([1, 1, 2, 3]))
mistakes = st.one_of(
    slips,
    st.tuples(st.just("scale"), names, factors, st.just(0) | places, st.just(99)),
    st.tuples(st.just("swap"), names, names, st.just(0) | places),
    st.tuples(st.just("round"), st.integers(0, 1)),
    st.tuples(st.just("window"), st.integers(1, 12)),
    st.tuples(st.just("shift"), names),
    st.tuples(st.just("drop"), names, places),
    st.tuples(st.just("unit"), st.just(0) | places, st.sampled_from([1, 1000])),
    st.tuples(st.just("capitals"), names),
)


def spoil(table, mistakes):
    """The table with these mistakes, its unit for each month, and how its labels are spelt."""
    table, spellings = table.assign(unit="USD/kg"), {}
    for mistake in mistakes:
        months = table.index
        match mistake:
            case "scale", name, factor, place, count:
                table.loc[months[int(place * len(months)) :][:count], name] *= factor
            case "swap", first, second, place if first != second:
                rows = months[int(place * len(months)) :]
                table.loc[rows, [first, second]] = table.loc[rows, [second, first]].to_numpy()
            case "round", decimals:
                table = table.round(decimals)
            case "window", count:
                table = table.tail(count).copy()
            case "shift", name:
                table[name] = table[name].shift(1)
            case "drop", name, place:
                table.loc[months[int(place * (len(months) - 1))], name] = np.nan
            case "unit", place, factor:
                rows = months[int(place * len(months)) :]
                table.loc[rows, list(TRUTH)] *= factor
                table.loc[rows, "unit"] = "USD/t"
            case "capitals", name:
                spellings[name] = name.upper()
    return table[list(TRUTH)].round(6), table["unit"], spellings


@cache
def fresh_history(months):
    with tempfile.TemporaryDirectory() as folder:
        project = Folder(Path(folder))
        load(project, long(TRUTH[:months], unit="USD/kg"))
        return stored(project, HISTORY)


class Project(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.project, self.months, self.bad_loads = Folder(Path(tempfile.mkdtemp())), 0, []

    def loads(self):
        return {number for (number,) in stored(self.project, "select load_id from loads")}

    @initialize(
        months=st.sampled_from([8, 24]), mistakes=st.lists(slips, max_size=1) | st.lists(mistakes, max_size=2)
    )
    def start(self, months, mistakes):
        """A first file that is wrong throughout looks like a right one, so its correction may be held."""
        self.months, mistakes = months, [m for m in mistakes if m[0] != "capitals"]  # a first name stays
        self.may_ask = len(mistakes) > 1 or any(m[0] != "scale" or m[-1] > 3 for m in mistakes)
        self.load_file(0, mistakes)

    @rule(added=st.sampled_from([0, 1, 6]), mistakes=st.lists(mistakes, min_size=1, max_size=3))
    def load_file(self, added, mistakes):
        self.months = min(self.months + added, len(TRUTH))
        if len(stored(self.project, "select distinct feed_id from live_observations")) < len(TRUTH.columns):
            self.may_ask |= any(mistake[0] == "unit" for mistake in mistakes)  # it is a first file's
        table, units, spellings = spoil(TRUTH[: self.months], mistakes)
        before = self.loads()
        self.project.write(long(table.rename(columns=spellings), unit=units))
        self.project.ingest()
        if not table.equals(TRUTH[: self.months]):
            self.bad_loads += sorted(self.loads() - before)

    @rule(name=st.none() | names, factor=st.sampled_from([None, None, 1.13, 1000]))
    def accept_held(self, name, factor):
        before = self.loads()
        with suppress(UsageError):
            accept(self.project.root, name, factor=name and factor)
        self.bad_loads += sorted(self.loads() - before)

    @rule(place=places, is_whole=st.booleans())
    def retract_wrong_value(self, place, is_whole):
        rows = stored(self.project, OBSERVED)
        wrong = sorted((name, month) for name, month, value in rows if value != TRUTH.loc[month, name])
        if wrong:
            name, month = wrong[int(place * len(wrong))]
            retract(self.project.root, "wrong", series=name, period=None if is_whole else month)

    @precondition(lambda self: self.bad_loads)
    @rule(place=places)
    def retract_bad_load(self, place):
        with suppress(UsageError):
            retract(self.project.root, "wrong", load=self.bad_loads.pop(int(place * len(self.bad_loads))))

    @rule()
    def load_right_file(self):
        load(self.project, long(TRUTH[: self.months], unit="USD/kg"))
        if self.may_ask and held(self.project):
            accept(self.project.root)
        assert stored(self.project, HISTORY) == fresh_history(self.months)
        assert not held(self.project)
        assert stored(self.project, "select distinct unit from catalog") == [("USD/kg",)]

    def teardown(self):
        try:
            if self.months:
                self.load_right_file()
        finally:
            shutil.rmtree(self.project.root)


@pytest.mark.slow
def test_the_right_file_ends_any_sequence_with_a_fresh_history():
    count = int(os.environ.get("STORE_SEQUENCES", 4))
    limits = settings(
        max_examples=count,
        stateful_step_count=7,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(count)(Project), settings=limits)
