"""Cells to numbers, periods and units."""
