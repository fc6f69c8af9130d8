"""History to forecasts. Nothing in this package reads a file, a database or a clock."""
