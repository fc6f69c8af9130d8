"""Walking forward through the past, and scoring what was forecast."""
