"""The store step: from what the sources say to observations, and a person's corrections."""
