"""The network's account of itself: the paper's analyses, and the rows that the drift alerts read."""

from collections.abc import Iterator, Sequence

import numpy as np

from cfmodels.forecaster import Detail, Learned
from cfmodels.models.pinn.network import implied_change, to_features
from cfmodels.models.related import WATCHED_PERIODS, Link, Related, stored_links

SHUFFLES = 5
GRID_POINTS = 11


def describe(related: Related, learned: Learned) -> list[Detail]:
    links = stored_links(learned)
    return [*related.details(learned), *sensitivities(links, learned), *partings(related, links, learned)]


def sensitivities(links: Sequence[Link], learned: Learned) -> Iterator[Detail]:
    """Permutation importance, partial dependence and Pearson correlation, over the training rows."""
    arrays = learned.arrays
    features, price = arrays["features"], arrays["price"]
    inputs = len(arrays["slopes"]) // 2
    base_error = np.mean((implied_change(arrays, features) - price) ** 2)
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(price)), (SHUFFLES, 1)), axis=1)
    for index, link in enumerate(links):
        columns = [index + inputs] if link.is_indicator else [index, index + inputs]
        shuffled = np.tile(features, (SHUFFLES, 1, 1))
        shuffled[..., columns] = features[:, columns][orders]
        rise = (np.mean((implied_change(arrays, shuffled) - price) ** 2) - base_error) / price.var()
        yield Detail("importance", link.name, float(rise), note="rise in the MSE of z-scores when shuffled")

        low, high = arrays["seen"][:, index]
        grid = np.linspace(low, high, GRID_POINTS)
        fixed = np.tile(features, (GRID_POINTS, 1, 1))
        fixed[..., columns[0]] = grid[:, None]
        response = 100 * np.expm1(implied_change(arrays, fixed).mean(axis=1))
        for x, y in zip(link.readable(grid).tolist(), response.tolist(), strict=True):
            yield Detail("partial_dependence", link.name, x=x, y=y, note=link.unit.strip())

        moves = features[:, columns[0]]
        pearson = np.corrcoef(moves[np.isfinite(moves)], price[np.isfinite(moves)])[0, 1]
        yield Detail("correlation", link.name, float(np.nan_to_num(pearson)), note="of changes")


def partings(related: Related, links: Sequence[Link], learned: Learned) -> Iterator[Detail]:
    """The price's newest changes beside those that its published inputs implied, in percent."""
    target, band = related.target, learned.settings["band"]
    inputs = len(learned.arrays["slopes"]) // 2
    moves = related.moves(links, related.history(links))
    price = np.diff(np.log(target.actuals), prepend=np.nan)
    rows = np.flatnonzero(np.isfinite(price) & np.isfinite(moves[:, :inputs]).all(axis=1))[-WATCHED_PERIODS:]
    implied = implied_change(learned.arrays, to_features(moves, inputs, target.step)[rows])
    table = 100 * np.expm1([price[rows], implied, implied - band, implied + band])
    for period, (value, y, low, high) in zip(target.months[rows].tolist(), table.T.tolist(), strict=True):
        yield Detail("parting", target.name, value, period, y=y, low=low, high=high)
