"""Game-independent infrastructure: compilation, settings, files, hardware and progress."""
