"""Bills of materials and their orders, from a file's bytes to checked columns."""

MAX_BYTES = 50 << 20
