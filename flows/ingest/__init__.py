"""From what the sources say to stored observations and the values that follow from them."""
