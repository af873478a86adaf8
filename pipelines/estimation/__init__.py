"""Estimates and confidence intervals from the raw counts of a study."""
