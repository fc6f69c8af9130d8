"""Addresses to bytes: the one HTTP client, its replies and its failures."""
