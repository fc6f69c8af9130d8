"""What the torch models share: repeatable training, and weights as plain arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

import torch
from numpy.typing import NDArray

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


def to_arrays(module: torch.nn.Module) -> dict[str, NDArray[Any]]:
    """A copy of a module's weights, fit for `Learned.arrays`."""
    return {name: tensor.numpy().copy() for name, tensor in module.state_dict().items()}
