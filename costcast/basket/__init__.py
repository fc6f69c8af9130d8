"""A bill of materials, from the user's file to its P50, P80 and P90."""
