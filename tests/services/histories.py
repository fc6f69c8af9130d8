"""Made-up histories for the fake services."""

import random


def months(first, last):
    """`YYYY-MM` from first to last."""
    every = (
        f"{year}-{month:02}" for year in range(int(first[:4]), int(last[:4]) + 1) for month in range(1, 13)
    )
    return [month for month in every if first <= month <= last]


def walk(name, periods):
    """A positive random walk that depends only on the name."""
    generator, level, history = random.Random(name), 100.0, {}
    for period in periods:
        level *= 1 + generator.gauss(0.002, 0.01)
        history[period] = round(level, 2)
    return history
