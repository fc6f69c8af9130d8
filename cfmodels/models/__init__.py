"""The ensemble's members. Each is a `Forecaster`, listed in `cfmodels.registry`."""
