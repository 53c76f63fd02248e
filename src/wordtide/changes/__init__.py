"""Many periods: when a corpus changed."""
