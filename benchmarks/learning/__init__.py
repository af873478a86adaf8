"""Measure playing strength against training cost. See docs/learning-speed.md."""
