"""Between the warehouse and the models: history goes in, weights and forecasts come out."""
