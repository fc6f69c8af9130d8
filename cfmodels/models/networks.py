"""Repeatable training, for every model that uses torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import torch

_TURN = RLock()  # torch's default generator belongs to the whole process


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Run torch on one thread from a fixed seed, then put back its generator and its thread count."""
    with _TURN, torch.random.fork_rng(devices=[]):
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        torch.default_generator.manual_seed(seed)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
