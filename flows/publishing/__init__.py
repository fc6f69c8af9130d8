"""Copies of the public views in the users' own database or folder: `[[publish]]`."""
