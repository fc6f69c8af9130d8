"""The one table reader: bytes to grids of cells, grids to layouts, layouts to observations."""
