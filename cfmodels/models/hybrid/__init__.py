"""The CEEMDAN-VMD-GRU-ARIMA hybrid. `docs/models/hybrid.md` gives the method and its measured errors.

changes        the monthly changes that are decomposed, and their extension past the newest month
decomposition  CEEMDAN, sample entropy, VMD, and K by the sparsity index (`sifting` is CEEMDAN's core)
arima          the smooth components' model
gru            the rough components' model, one for all series
endings        one series taken through those steps, at its newest month or an earlier one
recombination  the weighted sum, and how its weights are fitted
account        the HP trend and cycle, and the other rows that `explain` shows
"""

from cfmodels.models.hybrid.model import Hybrid

__all__ = ["Hybrid"]
