"""Bytes to grids of cells, whatever the file's format."""
