"""From joint futures of prices to the cost of a bill."""
