import pytest

from cfingest.parsing.units import Measure


@pytest.mark.parametrize(
    ("old", "new", "factor"),
    [
        ("USD/kg", "USD/t", 1000),
        ("USD per tonne", "usd/kg", 0.001),
        ("$/lb", "$/short ton", 2000),
        ("EUR/100 kg", "€/t", 10),
        ("元/吨", "yuan/t", 1),
        ("万元/吨", "元/千克", 10),
        ("亿元", "万元", 10_000),
        ("kg", "t", 1000),
        ("USD/m³", "USD/cu. yd", 0.764554857984),
        ("GBP/bag", "GBP/10 bag", 10),
        ("USD/t", "EUR/t", None),
        ("USD/t", "USD/m3", None),
        ("USD/ton", "USD/kg", None),
        ("2015=100", "2021=100", None),
    ],
)
def test_the_factor_between_two_units(old, new, factor):
    old, new = Measure(old, None), Measure(new, None)
    assert old.factor_to(new) == (factor and pytest.approx(factor))
    assert (old.change_to(new) is None) == (factor == 1)


def test_units_do_not_tell_the_rate_of_tax():
    assert Measure("USD/kg", "excluded").factor_to(Measure("USD/t", "included")) is None
