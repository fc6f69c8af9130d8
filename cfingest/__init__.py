"""Bytes to observations: fetching, sources, table layouts, periods and gap filling."""
