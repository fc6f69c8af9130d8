"""The CEEMDAN-VMD-GRU-ARIMA hybrid. `docs/models/hybrid.md` gives the method and its measured errors.

decomposition  CEEMDAN, sample entropy, VMD, and K by the sparsity index (`sifting` is CEEMDAN's core)
arima          the smooth components' model
inputs         what the network reads
network        the pretrained GRU and the layers that recombine the parts into quantiles, in numpy
gru            the same network in torch, to pretrain it and to adapt it to a project
details        the HP trend and cycle, and the other rows that `explain` shows
"""

from cfmodels.models.hybrid.model import Hybrid

__all__ = ["Hybrid"]
