"""Construction-material price forecasts that stay fresh unattended."""
