"""The CEEMDAN-VMD-GRU-ARIMA hybrid. `docs/models/hybrid.md` gives the method and its measured errors.

decomposition  CEEMDAN, sample entropy, VMD, and K by the sparsity index (`sifting` is CEEMDAN's core)
arima          the smooth components' model
inputs         what the network reads (`context` has the signals that are its own)
network        the pretrained GRU and the layers that recombine the parts into quantiles, in numpy
adaptation     how a project's own past shifts the network
details        the HP trend and cycle, and the other rows that `explain` shows
"""

from cfmodels.models.hybrid.model import Hybrid

__all__ = ["Hybrid"]
