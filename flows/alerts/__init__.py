"""Raising, resolving and delivering alerts."""
