"""A project: its folder, its settings, and a run with its checkpoints."""
