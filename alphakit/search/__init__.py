"""Search-tree storage, and the baseline players that need no network."""
