"""One robust regression a horizon, learned across all of a project's series. See docs/models/ensemble.md."""

from cfmodels.models.pooled.member import Pooled

__all__ = ["Pooled"]
