"""What the torch models share: repeatable training, and weights as plain arrays."""

from collections.abc import Iterator, Mapping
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


def load_arrays(module: torch.nn.Module, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Set a module's weights from `to_arrays`. Arrays under other names are ignored."""
    module.load_state_dict({name: torch.tensor(arrays[name]) for name in module.state_dict()})
