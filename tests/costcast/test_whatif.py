import io

import pandas as pd
import pytest

from flows.pricing.options import parse_change
from flows.project.errors import UsageError
from tests.projects import Folder, walks


@pytest.mark.parametrize(
    ("text", "change"),
    [
        ("cement=+10%", ("cement", 0.1, 0)),
        ("sand=-12.5", ("sand", 0, -12.5)),
        ("a=b = −2,5 %", ("a=b", -0.025, 0)),
        ("水泥=5％", ("水泥", 0.05, 0)),
    ],
)
def test_a_change_is_a_name_and_a_percentage_or_a_signed_amount(text, change):
    assert parse_change(text, "") == change


@pytest.mark.parametrize("text", ["cement", "=5%", "a=10", "a=nan%", "a=1,000%", "a=-100%", "a=99999%"])
def test_anything_else_is_refused(text):
    with pytest.raises(UsageError, match=text):
        parse_change(text, "")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    project = Folder(tmp_path_factory.mktemp("whatif") / "project")
    project.configure(
        '[series.mix]\ninputs = ["cement", "sand"]\nmodels = ["drift", "pinn"]\n'
        '[series.output]\ndrivers = ["sand"]\nmodels = ["drift", "svr"]'
    )
    prices = walks("cement", "sand", first="2018-01")
    project.write(prices.assign(mix=0.6 * prices["cement"] + 0.4 * prices["sand"], output=3 * prices["sand"]))
    project.run("2025-01-20")
    return project.root


@pytest.fixture
def whatif(root, invoke):

    def run(command, status=0):
        return invoke("whatif", "-C", root, *command.split(), status=status)

    return run


@pytest.mark.slow
@pytest.mark.xdist_group("whatif")
class TestWhatIf:
    def test_a_dearer_input_passes_through_by_about_its_share(self, whatif):
        table = pd.read_csv(io.StringIO(whatif("mix cement=+10% --csv").out))
        assert list(table) == ["period", "baseline", "scenario", "change"]
        assert table["period"][0] == "2025-01-01" and table["change"].between(0.04, 0.08).all()

    def test_an_amount_is_a_share_of_the_newest_value_and_names_may_be_wildcards(self, whatif, root):
        newest = pd.read_csv(root / "prices.csv")["cement"].iloc[-1]
        assert "mix by the PINN, with cement +10% from" in whatif(f"m* cem*=+{newest / 10:.4f}").out

    def test_only_a_change_beyond_what_was_seen_is_called_an_extrapolation(self, whatif):
        small, large = (whatif(f"output sand={change}").out for change in ("+0.1%", "+50%"))
        assert "output by the SVR" in small and "extrapolation" not in small
        assert "extrapolation" in large

    @pytest.mark.parametrize(
        ("command", "message"),
        [
            ("mux cement=+1%", "Did you mean 'mix'"),
            ("mix cemnt=+1%", "Did you mean 'cement'"),
            ("cement sand=+1%", "basket --assume"),
            ("mix sand=+1% sand=+2%", "named twice"),
        ],
    )
    def test_a_wrong_call_exits_2_with_its_remedy(self, whatif, command, message):
        assert message in whatif(command, status=2).err
