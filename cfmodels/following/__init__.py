"""A price with few quotes, carried and forecast by the indexes that it follows. See docs/quotes.md."""
