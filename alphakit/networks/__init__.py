"""Exporting, storing and evaluating networks."""
