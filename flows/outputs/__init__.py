"""The files that are published beside the snapshot, and drawn from it alone."""
