"""Pricing a bill on a snapshot: for `basket`, for `certificate` and for tracked jobs."""
