"""Builds the dated editions in `cfmodels/editions/`. See docs/models/pretraining.md."""
