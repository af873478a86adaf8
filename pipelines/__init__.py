"""Entry points: the command line, the DVC stages, presets and reports."""
